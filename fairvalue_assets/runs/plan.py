"""Which assets a run has to launch, read off Dagster's graph."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

import dagster as dg

from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.staleness import Staleness
from fairvalue_assets.store.records import Record
from fairvalue_assets.store.run import Run

Node = Any  # of Dagster's asset graph; the class has no public name


def name_of(node: Node) -> str:
    return node.key.to_user_string()


def with_ancestors(graph: Any, selection: Iterable[str] = ()) -> list[Node]:
    """In an order that data can flow in; everything if nothing is selected."""
    nodes = {
        name_of(node): node for node in map(graph.get, graph.toposorted_asset_keys) if node.is_materializable
    }
    names = list(selection) or list(nodes)
    for name in names:
        if name not in nodes:
            close = get_close_matches(name, nodes)
            raise UserError(f"There is no asset {name!r}." + (f" Try: {', '.join(close)}." if close else ""))
    keys = dg.AssetSelection.assets(*names).upstream().resolve(graph)
    return [node for node in nodes.values() if node.key in keys]


def pending_assets(nodes: Iterable[Node], run: Run) -> tuple[list[Node], dict[str, Record]]:
    """The assets to launch, and the others' records. One whose inputs then come out unchanged is reused."""
    staleness = Staleness(run.ledger, run)
    pending: dict[dg.AssetKey, Node] = {}
    current = {}
    for node in nodes:
        waits = run.force or not node.parent_keys.isdisjoint(pending)
        latest = (
            None if waits else staleness.latest(name_of(node), run.snapshot if node.is_partitioned else None)
        )
        if latest and run.ledger.kept(latest) and not staleness.reason(latest):
            current[latest.asset] = latest
        else:
            pending[node.key] = node
    return list(pending.values()), current
