"""`fairvalue predict`."""

from datetime import date
from pathlib import Path

import click

from fairvalue_assets.cli.options import experiment_option, format_option, snapshot_option
from fairvalue_assets.cli.output import note, note_results, print_table
from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.ledgers import open_ledger
from fairvalue_assets.serving.profile_file import predict_file
from fairvalue_assets.serving.served_snapshot import ServedSnapshot
from fairvalue_assets.settings import MODEL_NAMES

_PROBLEMS_SHOWN = 20


@click.command("predict")
@click.argument("path", metavar="FILE", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@snapshot_option
@click.option("--model", type=click.Choice(MODEL_NAMES), help="Default: context, if it was built.")
@format_option("table", "csv", "json")
@experiment_option
def command(
    path: Path, snapshot: date | None, model: str | None, format_: str, experiment: str | None
) -> None:
    """Estimate each profile in a file. A bad row is reported, and the rest are scored.

    The file needs age, position and minutes, and may give goals, assists, starts, a label or name, and any
    column of player_features.
    """
    served = ServedSnapshot.open(open_ledger(experiment), snapshot)
    note_results(served.results, served.origin.stale)
    table = predict_file(served, path, model)
    refused = table.drop_nulls("problem").select("row", "problem")
    for row, problem in refused.head(_PROBLEMS_SHOWN).rows():
        note(f"{path.name}, row {row}: {problem}")
    if refused.height == table.height:
        raise UserError(f"No row of {path.name} could be scored.")
    if format_ == "table":
        print_table(table.drop_nulls("model").drop("log_value", "problem", "snapshot", "simulated", "use"))
    else:
        print_table(table, format_)
    if refused.height:
        note(f"{refused.height:,} of {table.height:,} rows were not scored. In CSV, `problem` says why.")
    note(served.origin.use)
