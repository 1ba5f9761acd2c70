"""Building snapshots from the command line."""

from collections.abc import Sequence
from datetime import date
from importlib import import_module
from typing import Any

from fairvalue_assets.cli.output import note
from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.defaults import Archived
from fairvalue_assets.lineage.stable_tables import publish
from fairvalue_assets.lineage.staleness import Staleness
from fairvalue_assets.orchestration.code import OWN_CODE, Code
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Record
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.orchestration.runs.inputs import describe_run
from fairvalue_assets.orchestration.runs.plan import Node, nodes_of, pending_assets
from fairvalue_assets.settings import Settings
from fairvalue_assets.sources.releases import load_release


def all_nodes(home: Home) -> list[Node]:
    """Return the asset graph's nodes. The home caches them, as importing the definitions is slow."""

    def of_the_definitions() -> list[Node]:
        from fairvalue_assets.definitions import defs
        from fairvalue_assets.orchestration.dagster_internals import graph_of

        return nodes_of(graph_of(defs))

    return [Node(*node) for node in home.memoised("nodes", of_the_definitions)]


def _load_code_versions(home: Home) -> None:
    """Fill `OWN_CODE` from the home's cache.

    Working out every asset's code version would be a third of the time before a run's first step.
    """

    def of_the_definitions() -> dict[str, Any]:
        import_module("fairvalue_assets.definitions")
        return {name: code.model_dump() for name, code in OWN_CODE.items()}

    for name, code in home.memoised("code", of_the_definitions).items():
        OWN_CODE[name] = Code(**code)


def build_snapshot(
    home: Home,
    inputs: Archived,
    settings: Settings,
    snapshot: date | None,
    nodes: Sequence[Node],
    *,
    force: bool = False,
    experiment: str | None = None,
) -> dict[str, Record]:
    """Bring the assets up to date, by default at the release's last valuation, and return their records."""
    snapshot = snapshot or load_release(home, inputs.release or "").last_valuation
    run = describe_run(home, inputs, settings, snapshot, force=force, experiment=experiment)
    pending, records = pending_assets(nodes, run)
    if pending:
        _load_code_versions(home)
        from fairvalue_assets.cli.execution import execute  # it imports every stage

        try:
            execute(run, pending)
        except UserError:
            _warn(_built_so_far(run, nodes))  # it may say why the rest was not
            raise
    if not experiment:
        publish(home)
    made = [record for node in pending for record in run.find(node.name, partitioned=node.partitioned)]
    if pending:
        computed = len(pending) - sum(record.reused for record in made)
        note(f"{snapshot}: {computed} assets computed, {len(nodes) - computed} unchanged.")
    else:
        note(f"{snapshot}: everything is current; nothing to compute.")
    records |= {record.asset: record for record in made}
    _warn(records)
    return records


def _built_so_far(run: Run, nodes: Sequence[Node]) -> dict[str, Record]:
    staleness = Staleness(run.ledger, run)
    found = (record for node in nodes for record in run.find(node.name, partitioned=node.partitioned))
    return {record.asset: record for record in found if not staleness.reason(record)}


def _warn(records: dict[str, Record]) -> None:
    for record in records.values():
        for verdict in record.checks.values():
            if not verdict.passed:
                note(f"Warning, {record.asset}: {verdict.message}")
