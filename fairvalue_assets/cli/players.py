"""`fairvalue players`."""

from collections.abc import Iterator
from datetime import date

import click
import polars as pl

from fairvalue_assets.cli.options import experiment_option, format_option, snapshot_option
from fairvalue_assets.cli.output import note, note_results, print_table, say
from fairvalue_assets.cli.player_text import BLIND, TRACKER, columns
from fairvalue_assets.formatting import euros, whole_percent
from fairvalue_assets.lineage.ledgers import open_ledger
from fairvalue_assets.serving.answers import Origin
from fairvalue_assets.serving.served_snapshot import ServedSnapshot
from fairvalue_assets.serving.squads import list_players

_SHOWN = 50
_HEADINGS = (
    "Player",
    "Club",
    "League",
    "Valued on",
    "Value",
    "Blind",
    "80% range",
    "Tracker",
    "80% range",
    "Move",
)


@click.command("players")
@click.option("--club", metavar="NAME|ID", help="One club's squad.")
@click.option("--league", metavar="NAME", help="As 'Serie A', Italy or IT1.")
@click.option("--movers", is_flag=True, help="Rank by the rise or fall that the tracker expects, in euros.")
@click.option(
    "--top", type=click.IntRange(1, 10**6), help=f"Default: {_SHOWN} in a table, all in CSV and JSON."
)
@snapshot_option
@format_option("table", "csv", "json")
@experiment_option
def command(
    experiment: str | None,
    club: str | None,
    league: str | None,
    movers: bool,
    top: int | None,
    snapshot: date | None,
    format_: str,
) -> None:
    """List everyone now playing, the dearest first, with both estimates as of the snapshot."""
    served = ServedSnapshot.open(open_ledger(experiment), snapshot)
    note_results(served.results, served.origin.stale)
    found = list_players(served.directory, club, league, movers=movers)
    listed = found.slice(0, top or (_SHOWN if format_ == "table" else None))
    if format_ != "table":
        print_table(served.with_caveats(listed), format_)
        if served.origin.release_age:
            note(served.origin.release_age)
    elif listed.height:
        say(*_at_a_glance(listed, served.origin))
    if found.is_empty():
        note("No player passes these filters.")
    elif listed.height < found.height:
        note(f"The first {listed.height} of {found.height:,}; `--top` gives more.")


def _at_a_glance(players: pl.DataFrame, origin: Origin) -> Iterator[str]:
    rows = [
        (
            one["name"] or str(one["player_id"]),
            one["club"] or "",
            one["league_name"],
            str(one["last_valued_on"] or "never"),
            euros(one["last_value_eur"]),
            euros(one["blind_eur"]),
            _range(one["blind_low_80_eur"], one["blind_high_80_eur"]),
            euros(one["tracker_eur"]),
            _range(one["tracker_low_80_eur"], one["tracker_high_80_eur"]),
            whole_percent(one["move_percent"]),
        )
        for one in players.to_dicts()
    ]
    simulated = ". SIMULATED DATA: these players and values are invented." if origin.simulated else ""
    yield f"As of {origin.snapshot}{simulated}"
    if origin.release_age:
        yield origin.release_age
    yield from columns([_HEADINGS, *rows], right=range(4, len(_HEADINGS)))
    yield from ("", BLIND, TRACKER, "Move: from his last value to the tracker's estimate.", origin.use)


def _range(low: int | None, high: int | None) -> str:
    return "" if low is None else f"{euros(low)}–{euros(high).removeprefix('€')}"
