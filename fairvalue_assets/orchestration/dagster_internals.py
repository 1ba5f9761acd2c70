"""The uses of Dagster's private API, each for something that the public one does not offer.

The tests of partition mappings and of plain assets fail if an upgrade of Dagster moves any of them.
"""

from collections.abc import Callable
from typing import Any

import dagster as dg


def partitions_of(
    context: dg.AssetExecutionContext | dg.OutputContext, key: dg.AssetKey
) -> dg.PartitionsDefinition | None:
    """Return another asset's partitions. A context tells only of its own, and of inputs that it loads."""
    job = context.step_context.job_def if isinstance(context, dg.OutputContext) else context.job_def
    return job.asset_layer.get(key).partitions_def


def reader_of(context: dg.InputContext) -> dg.AssetsDefinition | None:
    """Return the asset that an input is loaded for, or None under `load_asset_value`.

    The context has the keys that a mapping gave, but not whether it was asked for all of them.
    """
    return context.step_context.assets_def if context.has_input_name else None


def mapped_keys(context: dg.OutputContext, parent: dg.AssetKey) -> list[str]:
    """Return the parent's partitions that an output was made from, whether it loaded them or only waited."""
    graph = context.step_context.job_def.asset_layer.asset_graph
    own_key = context.asset_partition_key if context.has_asset_partitions else None
    with dg.partition_loading_context(dynamic_partitions_store=context.step_context.instance):
        mapped = graph.get_parent_partition_keys_for_child(own_key, parent, context.asset_key)
        return sorted(mapped.partitions_subset.get_partition_keys())


def function_of(context: dg.OutputContext) -> Callable[..., Any]:
    """Return the function behind a plain asset, for its code version."""
    return context.op_def.compute_fn.decorated_fn  # type: ignore[union-attr]
