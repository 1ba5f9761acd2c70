"""`fairvalue players`."""

from collections.abc import Iterator
from datetime import date

import click
import polars as pl

from fairvalue_assets.cli.figures_text import NEXT, RECORD, columns, move_text
from fairvalue_assets.cli.options import experiment_option, format_option, snapshot_option
from fairvalue_assets.cli.output import note, note_results, print_table, say
from fairvalue_assets.formatting import euros
from fairvalue_assets.lineage.ledgers import open_ledger
from fairvalue_assets.serving.answers import Origin
from fairvalue_assets.serving.squads import list_players
from fairvalue_assets.serving.stored_snapshot import StoredSnapshot
from fairvalue_assets.settings import MODEL_NAMES

_SHOWN = 50
_HEADINGS = (
    "Player",
    "Valued on",
    "Value",
    "Next value",
    "80% range",
    "Move",
    "Record alone",
    "80% range",
    "League",
    "Club",
)


@click.command("players")
@click.option("--club", metavar="NAME|ID", help="One club's squad.")
@click.option("--league", metavar="NAME", help="As 'Serie A', Italy or IT1.")
@click.option("--movers", is_flag=True, help="Rank by the rise or fall that the tracker expects, in euros.")
@click.option(
    "--top", type=click.IntRange(1, 10**6), help=f"Default: {_SHOWN} in a table, all in CSV and JSON."
)
@click.option("--model", type=click.Choice(MODEL_NAMES), help="Default: enriched, if it was built.")
@snapshot_option
@format_option("table", "csv", "json")
@experiment_option
def command(
    experiment: str | None,
    club: str | None,
    league: str | None,
    movers: bool,
    top: int | None,
    model: str | None,
    snapshot: date | None,
    format_: str,
) -> None:
    """List everyone now playing, the dearest first, with both estimates as of the snapshot."""
    stored = StoredSnapshot.open(open_ledger(experiment), snapshot)
    note_results(stored.results, stored.origin.stale)
    found = list_players(stored.directory, club, league, movers=movers)
    listed = found.slice(0, top or (_SHOWN if format_ == "table" else None))
    if model:
        from fairvalue_assets.serving.served_snapshot import ServedSnapshot

        listed = ServedSnapshot(stored.results).with_blind_estimates(listed, model)
    if format_ != "table":
        print_table(stored.with_caveats(listed), format_)
        if stored.origin.release_age:
            note(stored.origin.release_age)
    elif listed.height:
        say(*_at_a_glance(listed, stored.origin))
    if found.is_empty():
        note("No player passes these filters.")
    elif listed.height < found.height:
        note(f"The first {listed.height} of {found.height:,}; `--top` gives more.")


def _at_a_glance(players: pl.DataFrame, origin: Origin) -> Iterator[str]:
    rows = [
        (
            one["name"] or str(one["player_id"]),
            str(one["last_valued_on"] or "never"),
            euros(one["last_value_eur"]),
            euros(one["tracker_eur"]),
            _range(one["tracker_low_80_eur"], one["tracker_high_80_eur"]),
            move_text(one["move_eur"], one["last_value_eur"]),
            euros(one["blind_eur"]),
            _range(one["blind_low_80_eur"], one["blind_high_80_eur"]),
            one["league_name"],
            one["whereabouts"] or "",
        )
        for one in players.to_dicts()
    ]
    simulated = ". SIMULATED DATA: these players and values are invented." if origin.simulated else ""
    yield f"As of {origin.snapshot}{simulated}"
    if origin.release_age:
        yield origin.release_age
    yield from columns([_HEADINGS, *rows], right=range(2, 8))
    model = players["blind_model"][0]
    yield from ("", NEXT, "Move: from his last value to that guess.", f"{RECORD} Model: {model}.", origin.use)


def _range(low: int | None, high: int | None) -> str:
    return "" if low is None else f"{euros(low)}–{euros(high).removeprefix('€')}"
