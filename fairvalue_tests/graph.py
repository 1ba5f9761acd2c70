"""The product's asset graph, by name."""

from fairvalue_assets.definitions import defs
from fairvalue_assets.runs.plan import name_of, with_ancestors

GRAPH = defs.resolve_asset_graph()
NODES = {name_of(node): node for node in with_ancestors(GRAPH)}


def in_group(*groups):
    return [name for name, node in NODES.items() if node.group_name in groups]


def ancestors(asset):
    return {name_of(node) for node in with_ancestors(GRAPH, [asset])} - {asset}
