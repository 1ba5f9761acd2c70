"""Which assets a run has to launch, read off Dagster's graph."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.staleness import Staleness
from fairvalue_assets.store.records import Record
from fairvalue_assets.store.run import Run


class Node(NamedTuple):
    name: str
    group: str
    parents: list[str]
    partitioned: bool


def nodes_of(graph: Any) -> list[Node]:
    """Of Dagster's asset graph, in an order that data can flow in."""
    return [
        Node(
            node.key.to_user_string(),
            node.group_name,
            sorted(key.to_user_string() for key in node.parent_keys),
            node.is_partitioned,
        )
        for node in map(graph.get, graph.toposorted_asset_keys)
        if node.is_materializable
    ]


def with_ancestors(nodes: Sequence[Node], selection: Iterable[str]) -> list[Node]:
    """Everything, if nothing is selected."""
    names = [node.name for node in nodes]
    wanted = set(selection) or set(names)
    for name in sorted(wanted.difference(names)):
        close = get_close_matches(name, names)
        raise UserError(f"There is no asset {name!r}." + (f" Try: {', '.join(close)}." if close else ""))
    for node in reversed(nodes):
        wanted.update(node.parents if node.name in wanted else ())
    return [node for node in nodes if node.name in wanted]


def pending_assets(nodes: Iterable[Node], run: Run) -> tuple[list[Node], dict[str, Record]]:
    """The assets to launch, and the others' records. One whose inputs then come out unchanged is reused."""
    staleness = Staleness(run.ledger, run)
    pending: dict[str, Node] = {}
    current = {}
    for node in nodes:
        waits = run.force or not pending.keys().isdisjoint(node.parents)
        latest = None if waits else staleness.latest(node.name, run.snapshot if node.partitioned else None)
        if latest and run.ledger.kept(latest) and not staleness.reason(latest):
            current[node.name] = latest
        else:
            pending[node.name] = node
    return list(pending.values()), current
