"""`fairvalue history`."""

from datetime import date

import click
import polars as pl

from fairvalue_assets.cli.options import experiment_option, format_option, snapshot_option
from fairvalue_assets.cli.output import note_record, print_table
from fairvalue_assets.lineage.ledgers import open_ledger
from fairvalue_assets.lineage.lookup import SHORT_RUN, newest_record, settings_of, versions


@click.command("history")
@click.argument("asset")
@snapshot_option
@format_option("table", "csv", "json")
@experiment_option
def command(experiment: str | None, asset: str, snapshot: date | None, format_: str) -> None:
    """List ASSET's kept versions, newest first. `fairvalue show ASSET --run ID` opens one."""
    ledger = open_ledger(experiment)
    latest, built_later = newest_record(ledger, asset, snapshot)
    note_record(ledger, latest, built_later)
    rows = [
        {
            "run": record.run_id[:SHORT_RUN],
            "time": f"{record.time:%Y-%m-%d %H:%M:%S} UTC",
            "version": record.version,
            "release": record.choices.get("release"),
            "simulated": record.simulated,
            "settings": settings_of(record),
            **record.numbers,
        }
        for record in versions(ledger, asset, latest.partition_key)
        if ledger.kept(record)
    ]
    print_table(pl.DataFrame(rows, infer_schema_length=None), format_)
