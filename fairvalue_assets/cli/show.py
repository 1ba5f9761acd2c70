"""`fairvalue show`."""

from datetime import date

import click
import polars as pl

from fairvalue_assets.cli.launch import all_nodes
from fairvalue_assets.cli.options import experiment_option, format_option, snapshot_option
from fairvalue_assets.cli.output import note, note_record, print_table, say
from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.ledgers import experiment_names, open_ledger
from fairvalue_assets.lineage.lookup import (
    find_record,
    format_settings,
    label,
    newest_record,
    newest_snapshot,
    non_default_settings,
)
from fairvalue_assets.lineage.staleness import Staleness
from fairvalue_assets.orchestration.objects import TABLE
from fairvalue_assets.orchestration.records import Ledger, Record


@click.command("show")
@click.argument("asset", required=False)
@snapshot_option
@click.option("--run", metavar="ID", help="The version that this run made; see `fairvalue history`.")
@format_option("table", "csv", "json")
@experiment_option
def command(
    experiment: str | None, asset: str | None, snapshot: date | None, run: str | None, format_: str
) -> None:
    """Print ASSET's latest table, or with no ASSET the state of every asset."""
    ledger = open_ledger(experiment)
    if asset is None:
        if run:
            raise UserError("--run needs an asset: fairvalue show ASSET --run ID.")
        print_table(_states(ledger, snapshot), format_)
        if others := [name for name in experiment_names(ledger.home) if name != experiment]:
            note(f"Experiments, for --experiment: {', '.join(others)}.")
        return
    if run:
        record, built_later = find_record(ledger, asset, snapshot, run), None
    else:
        record, built_later = newest_record(ledger, asset, snapshot)
    latest = ledger.latest(asset, record.partition_key)
    if latest and latest.version != record.version:
        note(f"{asset}: {label(record)}", f"An EARLIER version. The latest is: {label(latest)}")
    else:
        note_record(ledger, record, built_later)
    lacks_big_five = "big_five" in record.choices and record.choices["big_five"] is None
    if lacks_big_five and not record.snapshot:
        note("The pricing study has no FBref tables. `fairvalue run --big-five DIR` gives it them.")
    if record.suffix == TABLE:
        print_table(ledger.table(record), format_)
    else:
        ledger.home.objects.read(record.version, record.suffix)  # a damaged one is refused
        say(str(ledger.path(record)))


def _states(ledger: Ledger, snapshot: date | None) -> pl.DataFrame:
    """Return one row for each asset: results first, then what they were built from, and last the settings."""
    last_tried = ledger.latest("population_settings")
    snapshot = snapshot or newest_snapshot(ledger) or (last_tried.snapshot if last_tried else None)
    staleness = Staleness(ledger)
    models = _models_at(ledger, snapshot)
    rows = []
    results_first = all_nodes(ledger.home)[::-1]
    for node in sorted(results_first, key=lambda node: node.group == "settings"):
        day = snapshot if node.partitioned else None
        row = {"asset": node.name, "group": node.group, "snapshot": str(day) if day else None}
        if node.is_left_out_by(models):
            rows.append(row | {"state": "left out"})
        else:
            rows.append(row | _state_of(ledger, staleness, staleness.finished.latest(node.name, day)))
    columns = ["asset", "group", "state", "snapshot", "release", "data", "settings", "reason"]
    return pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String))


def _models_at(ledger: Ledger, snapshot: date | None) -> list[str]:
    """Return the models that the snapshot's last run was given, or else the home's."""
    predictions = ledger.latest("oof_predictions", snapshot)
    if predictions and "models" in predictions.overrides:
        return predictions.choices["models"]
    return ledger.home.settings().models


def _state_of(ledger: Ledger, staleness: Staleness, record: Record | None) -> dict[str, str | None]:
    if record is None or not ledger.path(record).exists():
        return {"state": "missing"}
    reason = staleness.reason(record) if ledger.kept(record) else "its file is damaged"
    if not (reason or staleness.finished.includes(record)):
        reason = "its run has not finished"
    return {
        "state": "stale" if reason else "current",
        "release": record.choices.get("release"),
        "data": "simulated" if record.simulated else None,
        "settings": format_settings(non_default_settings(record)),
        "reason": reason,
    }
