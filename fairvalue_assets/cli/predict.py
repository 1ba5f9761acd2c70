"""`fairvalue predict`."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

import click
import polars as pl

from fairvalue_assets.cli.options import experiment_option, format_option, snapshot_option
from fairvalue_assets.cli.output import note, note_results, print_table
from fairvalue_assets.errors import UserError
from fairvalue_assets.league_names import in_words
from fairvalue_assets.lineage.ledgers import open_ledger
from fairvalue_assets.serving.profile_file import SEASONS, predict_file
from fairvalue_assets.serving.served_snapshot import ServedSnapshot
from fairvalue_assets.settings import MODEL_NAMES

_PROBLEMS_SHOWN = 20
_NOT_SHOWN = ("log_value", "problem", "snapshot", "simulated", "use", "league_assumed")


@click.command("predict")
@click.argument("path", metavar="FILE", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--seasons",
    type=click.IntRange(1, SEASONS),
    default=SEASONS,
    show_default=True,
    help="How many the totals cover. A `seasons` column says so for a row.",
)
@snapshot_option
@click.option("--model", type=click.Choice(MODEL_NAMES), help="Default: context, if it was built.")
@format_option("table", "csv", "json")
@experiment_option
def command(
    path: Path, seasons: int, snapshot: date | None, model: str | None, format_: str, experiment: str | None
) -> None:
    """Estimate each profile in a file. A bad row is reported, and the rest are scored.

    The file needs age, position and minutes, and may give goals, assists, starts, a label or name, and any
    column of player_features.
    """
    served = ServedSnapshot.open(open_ledger(experiment), snapshot)
    note_results(served.results, served.origin.stale)
    table = predict_file(served, path, model, seasons)
    refused = table.drop_nulls("problem").select("row", "problem")
    for row, problem in refused.head(_PROBLEMS_SHOWN).rows():
        note(f"{path.name}, row {row}: {problem}")
    if refused.height == table.height:
        raise UserError(f"No row of {path.name} could be scored.")
    if format_ == "table":
        print_table(table.drop_nulls("model").drop(_NOT_SHOWN))
    else:
        print_table(table, format_)
    note(*_assumptions(table.drop_nulls("model")))
    if refused.height:
        note(f"{refused.height:,} of {table.height:,} rows were not scored. In CSV, `problem` says why.")
    note(served.origin.use)


def _assumptions(scored: pl.DataFrame) -> Iterator[str]:
    """Yield what period the totals were taken to cover, and which league stood in for a missing one."""
    if (scored["seasons"] == 1).any():
        yield "One season's totals were doubled, as the models read two: the one before is taken as alike."
    else:
        yield "The totals were read as two seasons'. If they cover one, give --seasons 1."
    if leagues := scored.filter("league_assumed")["league"].to_list():
        league = in_words("league", leagues[0])
        yield f"Rows without a league ({len(leagues):,}) are taken to be in a middling one: {league}."
