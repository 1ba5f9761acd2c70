"""Which assets a run has to launch, read off Dagster's graph."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from fairvalue_assets.errors import UserError
from fairvalue_assets.formatting import no_such
from fairvalue_assets.lineage.staleness import Staleness
from fairvalue_assets.orchestration.records import Record
from fairvalue_assets.orchestration.run import Run

if TYPE_CHECKING:
    import dagster as dg

    from fairvalue_assets.orchestration.dagster_internals import GraphNode


class Node(NamedTuple):
    name: str
    group: str
    parents: list[str]
    partitioned: bool


def nodes_of(graph: Sequence["GraphNode"]) -> list[Node]:
    """Return the assets that a snapshot's run builds, in an order that data can flow in."""
    keys = assets_of_a_snapshot(graph)
    return [
        Node(
            node.key.to_user_string(),
            node.group,
            sorted(key.to_user_string() for key in node.parents),
            node.partitions is not None,
        )
        for node in graph
        if node.key in keys
    ]


def assets_of_a_snapshot(graph: Sequence["GraphNode"]) -> set["dg.AssetKey"]:
    """Return the key of every asset, less a user's that have other partitions, and their descendants."""
    from fairvalue_assets.orchestration.partitions import are_snapshots

    left_out: set[dg.AssetKey] = set()
    for node in graph:
        has_other_partitions = node.partitions and not are_snapshots(node.partitions)
        if has_other_partitions or node.parents & left_out:
            left_out.add(node.key)
    return {node.key for node in graph if node.materializable} - left_out


def with_ancestors(nodes: Sequence[Node], selection: Iterable[str]) -> list[Node]:
    """Everything, if nothing is selected."""
    names = [node.name for node in nodes]
    wanted = set(selection) or set(names)
    if unknown := wanted.difference(names):
        raise UserError(no_such("asset", min(unknown), names, or_list_all=False))
    for node in reversed(nodes):
        wanted.update(node.parents if node.name in wanted else ())
    return [node for node in nodes if node.name in wanted]


def pending_assets(nodes: Iterable[Node], run: Run) -> tuple[list[Node], dict[str, Record]]:
    """The assets to launch, and the others' records. One whose inputs then come out unchanged is reused."""
    staleness = Staleness(run.ledger, run)

    def is_current(record: Record) -> bool:
        # A stopped run's steps are launched again, and reused, so that a run which finished vouches for them.
        return staleness.finished.made(record) and run.ledger.kept(record) and not staleness.reason(record)

    pending: dict[str, Node] = {}
    current = {}
    for node in nodes:
        waits = run.force or not pending.keys().isdisjoint(node.parents)
        latest = (
            None
            if waits
            else staleness.finished.latest(node.name, run.snapshot if node.partitioned else None)
        )
        if latest and is_current(latest):
            current[node.name] = latest
        else:
            pending[node.name] = node
    return list(pending.values()), current
