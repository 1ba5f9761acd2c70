"""`fairvalue why`."""

import re
from datetime import date

import click

from fairvalue_assets.cli.options import (
    IsoDate,
    experiment_option,
    format_option,
    parse_pairs,
)
from fairvalue_assets.cli.output import note, note_record, print_json, say
from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.finished import FinishedRuns
from fairvalue_assets.lineage.ledgers import MAIN, experiment_names, open_ledger
from fairvalue_assets.lineage.lookup import find_record
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.lineage.why import explain, of_the_snapshot_before
from fairvalue_assets.lineage.why_json import as_json
from fairvalue_assets.lineage.wording import as_text
from fairvalue_assets.orchestration.objects import TABLE
from fairvalue_assets.orchestration.records import Ledger, Record


@click.command("why")
@click.argument("asset")
@click.option("--snapshot", type=IsoDate(), help="Its date. Default: the one built last.")
@experiment_option
@click.option(
    "--against",
    metavar="DATE|RUN|EXPERIMENT",
    help="Default: the previous different version, else the snapshot before.",
)
@click.option("--where", multiple=True, metavar="COLUMN=VALUE", help="Only these rows.")
@click.option(
    "--player", metavar="NAME|ID", help="Split his estimate's move between his inputs and the refit."
)
@click.option("--isolate", is_flag=True, help="Build each combination of causes, and give each its share.")
@format_option("table", "json")
def command(
    asset: str,
    snapshot: date | None,
    experiment: str | None,
    against: str | None,
    where: tuple[str, ...],
    player: str | None,
    isolate: bool,
    format_: str,
) -> None:
    """Say which of ASSET's numbers moved, and trace them to their root causes."""
    ledger = open_ledger(experiment)
    after = find_record(ledger, asset, snapshot)
    before = _version_against(ledger, after, against) if against else _version_before(ledger, after)
    finished = FinishedRuns(ledger)
    note_record(ledger, after, finished=finished)
    if before.event == after.event:
        note("`--against` names that very version." if against else f"{asset} has had no other version here.")
    rows = parse_pairs(where)
    if len(rows) < len(where):
        raise UserError("--where takes one value for each column.")
    if player:
        rows["player_id"] = _player_id(Results(ledger, after, finished), player)
    explanation = explain(ledger, before, after, rows, finished)
    if isolate and not explanation.moved:
        explanation.shares = []
    elif isolate:
        from fairvalue_assets.lineage.experiments import isolate as exact

        explanation.shares = exact.isolate(ledger, before, after, explanation.causes, rows)
    if format_ == "json":
        print_json(as_json(explanation))
    else:
        say(*as_text(explanation).splitlines())


def _version_before(ledger: Ledger, record: Record) -> Record:
    """Return the last different version of its date, else the main results', else the snapshot's before.

    Failing all three, it is the record itself.
    """
    if previous := ledger.previous(record):
        return previous
    if ledger.experiment and (main := Ledger(ledger.home).latest(record.asset, record.snapshot)):
        return main
    if earlier := of_the_snapshot_before(ledger, record):
        note(f"{record.snapshot} has had no other {record.asset}, so it is set against {earlier.snapshot}.")
        return earlier
    return record


def _version_against(ledger: Ledger, record: Record, against: str) -> Record:
    """Return the same asset's version in the experiment, on the date or from the run that is named."""
    if against in (MAIN, *experiment_names(ledger.home)):
        return find_record(open_ledger(against, ledger.home), record.asset, record.snapshot)
    if re.match(r"\d{4}[-/.]", against):  # meant as a date, since no run's id has a separator there
        if record.snapshot is None:
            raise UserError(f"{record.asset} is the same for every snapshot. Give --against a run's id.")
        return find_record(ledger, record.asset, IsoDate().convert(against, None, None))
    return find_record(ledger, record.asset, run=against)


def _player_id(results: Results, words: str) -> str:
    from fairvalue_assets.serving.directory import PlayerDirectory

    record = results.record
    if record.suffix != TABLE or "player_id" not in results.ledger.table(record):
        raise UserError(f"{record.asset} has no row for a player. Ask --player of player_estimates.")
    return str(PlayerDirectory(results).identify(words)[0])
