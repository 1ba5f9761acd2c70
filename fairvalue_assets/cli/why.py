"""`fairvalue why`."""

from datetime import date

import click

from fairvalue_assets.cli.options import IsoDate, format_option, parse_pairs, snapshot_option
from fairvalue_assets.cli.output import note, note_origin, print_json, say
from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.lookup import find_record
from fairvalue_assets.lineage.why import explain
from fairvalue_assets.lineage.wording import as_text
from fairvalue_assets.store.home import Home
from fairvalue_assets.store.records import Ledger, Record


@click.command("why")
@click.argument("asset")
@snapshot_option
@click.option("--against", metavar="DATE|RUN", help="Default: the previous different version.")
@click.option("--where", multiple=True, metavar="COLUMN=VALUE", help="Only these rows.")
@format_option("table", "json")
def command(
    asset: str, snapshot: date | None, against: str | None, where: tuple[str, ...], format_: str
) -> None:
    """Say which of ASSET's numbers moved, and trace them to their root causes."""
    ledger = Ledger(Home.open())
    after = find_record(ledger, asset, snapshot)
    before = _other(ledger, after, against) if against else ledger.previous(after)
    note_origin(ledger, after)
    if before is None:
        advice = " `--against DATE` compares it with another snapshot." if after.snapshot else ""
        note(f"{asset} has had no other version here.{advice}")
    explanation = explain(ledger, before or after, after, parse_pairs(where))
    if format_ == "json":
        print_json(explanation.model_dump())
    else:
        say(*as_text(explanation).splitlines())


def _other(ledger: Ledger, record: Record, against: str) -> Record:
    if against[4:5] in ("-", "/", "."):  # no run's id has a separator there
        if record.snapshot is None:
            raise UserError(f"{record.asset} is the same for every snapshot. Give --against a run's id.")
        return find_record(ledger, record.asset, IsoDate().convert(against, None, None))
    return find_record(ledger, record.asset, run=against)
