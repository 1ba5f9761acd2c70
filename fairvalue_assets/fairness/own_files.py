"""Counting who is in both a user's file and the audit, and who is in only one."""

import logging
from pathlib import Path

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.sources.player_file import players_in

log = logging.getLogger("fairvalue")


def count_matches(
    name: str, given: pl.DataFrame, rows: pl.DataFrame, fewest: int, *, path: Path | None = None
) -> None:
    """Say how many of a file's players are among the audited `rows`, and refuse it if hardly any are.

    `given` is what was read from the file. With its `path`, players without an entry are counted too.
    """
    with_entry, audited = set(given["player_id"]), set(rows["player_id"])
    listed = players_in(path) if path else with_entry
    matched = listed & audited
    its_players = f"its {len(listed):,} players" if path else f"its {len(listed):,} players with an entry"
    counts = f"{name}: {len(matched):,} of {its_players} are among the {len(audited):,} audited"
    if len(matched) < fewest:
        raise UserError(
            f"{counts}, and {fewest:,} are needed. "
            "player_id must be Transfermarkt's id, as in `fairvalue show population`."
        )
    left_out = {
        "not audited": listed - audited,
        "audited, but not in the file": audited - listed,
        "in both, but with no entry to use": matched - with_entry,
    }
    notes = [f" Players {reason}: {len(players):,}." for reason, players in left_out.items() if players]
    # A notebook shows only warnings.
    log.log(logging.WARNING if notes else logging.INFO, "%s.%s", counts, "".join(notes))
