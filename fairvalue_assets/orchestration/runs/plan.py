"""Which assets a run has to launch, read off Dagster's graph."""

from collections.abc import Collection, Iterable, Sequence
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
    models: list[str] | None  # those that need it, if it is built only for them

    def is_left_out_by(self, models: Collection[str]) -> bool:
        return self.models is not None and not any(model in models for model in self.models)


def nodes_of(graph: Sequence["GraphNode"]) -> list[Node]:
    """Return the assets that a snapshot's run builds, in an order that data can flow in."""
    from fairvalue_assets.orchestration.calculation import models_needing

    keys = assets_of_a_snapshot(graph)
    needing = {asset: sorted(models) for asset, models in models_needing().items()}
    return [
        Node(
            node.key.to_user_string(),
            node.group,
            sorted(key.to_user_string() for key in node.parents),
            node.partitions is not None,
            needing.get(node.key.to_user_string()),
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


def nodes_to_build(nodes: Sequence[Node], selection: Collection[str], models: Collection[str]) -> list[Node]:
    """Return the selected assets and their ancestors, or every asset, less those that no model needs."""
    by_name = {node.name: node for node in nodes}
    if unknown := set(selection) - by_name.keys():
        raise UserError(no_such("asset", min(unknown), list(by_name), or_list_all=False))
    if left_out := [by_name[name] for name in selection if by_name[name].is_left_out_by(models)]:
        name, needing = left_out[0].name, " or ".join(left_out[0].models or ())
        raise UserError(f"{name} is built only if the `models` setting has {needing}.")
    needed = [node for node in nodes if not node.is_left_out_by(models)]
    return with_ancestors(needed, selection) if selection else needed


def with_ancestors(nodes: Sequence[Node], selection: Iterable[str]) -> list[Node]:
    wanted = set(selection)
    for node in reversed(nodes):
        if node.name in wanted:
            wanted.update(node.parents)
    return [node for node in nodes if node.name in wanted]


def pending_assets(nodes: Iterable[Node], run: Run) -> tuple[list[Node], dict[str, Record]]:
    """Return the assets to launch, and the others' records. One whose inputs come out the same is reused."""
    staleness = Staleness(run.ledger, run)

    def is_current(record: Record) -> bool:
        # A stopped run's steps are launched again, and reused, so that a run which finished vouches for them.
        return (
            staleness.finished.includes(record) and run.ledger.kept(record) and not staleness.reason(record)
        )

    pending: dict[str, Node] = {}
    current = {}
    for node in nodes:
        latest = None
        if not run.force and pending.keys().isdisjoint(node.parents):
            latest = staleness.finished.latest(node.name, run.snapshot if node.partitioned else None)
        if latest and is_current(latest):
            current[node.name] = latest
        else:
            pending[node.name] = node
    return list(pending.values()), current
