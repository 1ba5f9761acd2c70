"""The snapshot partitions, and which partitions of an input an asset reads."""

import dagster as dg

from fairvalue_assets.orchestration import dagster_internals
from fairvalue_assets.orchestration.records import SNAPSHOTS, is_date

# Any date is a snapshot, so `dg launch` can name a new one, and a notebook needs no instance.
snapshots = dagster_internals.dynamic_partitions(SNAPSHOTS, is_date)


def are_snapshots(partitions: dg.PartitionsDefinition | None) -> bool:
    return isinstance(partitions, dg.DynamicPartitionsDefinition) and partitions.name == SNAPSHOTS


def maps_to_all(mapping: dg.PartitionMapping | None, reader: dg.PartitionsDefinition | None) -> bool:
    """Return whether an asset reads every partition of its input. One without partitions does by default."""
    return reader is None if mapping is None else isinstance(mapping, dg.AllPartitionMapping)
