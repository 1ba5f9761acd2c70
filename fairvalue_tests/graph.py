"""The product's asset graph, by name."""

from fairvalue_assets.definitions import defs
from fairvalue_assets.orchestration.dagster_internals import graph_of
from fairvalue_assets.orchestration.runs.plan import nodes_of, with_ancestors

GRAPH = defs.resolve_asset_graph()
NODES = {node.name: node for node in nodes_of(graph_of(defs))}


def in_group(*groups):
    return [name for name, node in NODES.items() if node.group in groups]


def ancestors(asset):
    return {node.name for node in with_ancestors([*NODES.values()], [asset])} - {asset}
