"""Every use of Dagster's private API, each for something that the public one does not offer.

Elsewhere the source uses only what `dagster` exports, the methods that it marks `@public`, and the plain
fields of the keys and records that those return. `test_dagster_internals.py` exercises each use here, so it
is the first test to run after an upgrade of Dagster.
"""

import logging
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import dagster as dg
import sqlalchemy as sql

AssetsClass = TypeVar("AssetsClass", bound=dg.AssetsDefinition)

# Definitions


def as_subclass(asset: dg.AssetsDefinition, subclass: type[AssetsClass]) -> AssetsClass:
    """Return the same asset as an instance of `subclass`. Dagster's decorators cannot be given a class."""
    attributes = asset.get_attributes_dict()
    del attributes["execution_type"]  # the default, which is in beta and would warn
    return subclass(**attributes)


def dynamic_partitions(name: str, is_key: Callable[[str], bool]) -> dg.DynamicPartitionsDefinition:
    """Return dynamic partitions that accept any key for which `is_key` holds.

    Dagster's own accept only the keys that have been added to an instance already.
    """

    class OpenPartitions(dg.DynamicPartitionsDefinition):
        def has_partition_key(self, partition_key: str, *_: Any, **__: Any) -> bool:
            return is_key(partition_key)

    return OpenPartitions(name=name)


def resolve_job(definitions: dg.Definitions, name: str) -> dg.JobDefinition:
    """Return a job with its assets filled in. The public `get_job_def` warns that it will stop doing so."""
    return definitions.resolve_job_def(name)


# The asset graph. Public specs come in no order, and a selection or a schedule is not given them.


@dataclass(frozen=True)
class GraphNode:
    key: dg.AssetKey
    group: str
    parents: set[dg.AssetKey]
    partitions: dg.PartitionsDefinition | None
    materializable: bool


def graph_of(definitions: dg.Definitions) -> list[GraphNode]:
    """Return every asset, each after its parents."""
    return _in_order(definitions.resolve_asset_graph())


def graph_of_location(context: dg.ScheduleEvaluationContext | dg.SensorEvaluationContext) -> list[GraphNode]:
    """Return every asset of the code location that a schedule or sensor runs in, a user's own included."""
    assert context.repository_def
    return _in_order(context.repository_def.asset_graph)


def selection_by(choose: Callable[[list[GraphNode]], set[dg.AssetKey]]) -> dg.AssetSelection:
    """Return a selection of what `choose` picks from the graph. No built-in one looks at partitions."""

    class Chosen(dg.AssetSelection):
        def resolve_inner(self, asset_graph: Any, allow_missing: bool) -> set[dg.AssetKey]:
            return choose(_in_order(asset_graph))

    return Chosen()


def _in_order(graph: Any) -> list[GraphNode]:
    return [
        GraphNode(node.key, node.group_name, node.parent_keys, node.partitions_def, node.is_materializable)
        for node in map(graph.get, graph.toposorted_asset_keys)
    ]


# Inside a step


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


# Runs, ticks and their events


@dataclass(frozen=True)
class StepFailure:
    step: str
    description: str | None  # if the step raised a `dg.Failure`
    traceback: str


@dataclass(frozen=True)
class FailedCheck:
    asset: str
    name: str
    description: str | None


@dataclass(frozen=True)
class Tick:
    """One evaluation of a schedule or a sensor."""

    started: float
    ended: float
    failed: bool
    description: str | None  # if it raised a `dg.Failure`


def selected_assets(run: dg.DagsterRun) -> set[dg.AssetKey] | None:
    """Return the assets that a run was launched for, or None for a whole job. A resource is not told."""
    return set(run.asset_selection) if run.asset_selection else None


def mark_canceled(instance: dg.DagsterInstance, run: dg.DagsterRun, message: str | None = None) -> None:
    """Record that a run was stopped. The public way to cancel one needs a running web server."""
    instance.report_run_canceled(run, message)


def event_of(log_record: logging.LogRecord) -> dg.DagsterEvent | None:
    """Return the event behind a line of a run's log. Nothing else reports steps as they start."""
    return getattr(log_record, "dagster_event", None)


def last_materializations(instance: dg.DagsterInstance) -> list[dg.EventLogRecord]:
    """Return each asset's last materialisation, in one query. The public way takes one for each asset."""
    entries = [record.asset_entry for record in instance.get_asset_records()]
    return [entry.last_materialization_record for entry in entries if entry.last_materialization_record]


def step_failures(instance: dg.DagsterInstance, run_id: str) -> list[StepFailure]:
    """Return the steps that failed in a run, in order. No public call reads a stored run's log."""
    failures = []
    for event in _events(instance, run_id, dg.DagsterEventType.STEP_FAILURE):
        data = event.step_failure_data
        description = data.user_failure_data.description if data.user_failure_data else None
        failures.append(StepFailure(event.step_key, description, data.error_display_string))
    return failures


def failed_checks(instance: dg.DagsterInstance, run_id: str) -> list[FailedCheck]:
    """Return the asset checks that did not pass in a run. No public call reads the results of checks."""
    events = _events(instance, run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    results = [event.event_specific_data for event in events]
    return [
        FailedCheck(result.asset_key.to_user_string(), result.check_name, result.description)
        for result in results
        if not result.passed
    ]


def _events(instance: dg.DagsterInstance, run_id: str, kind: Any) -> list[Any]:
    return [entry.dagster_event for entry in instance.all_logs(run_id, kind)]


def stored_ticks(instance: dg.DagsterInstance, sensors_after: float) -> dict[tuple[str, str], list[Tick]]:
    """Return the ticks of every schedule and sensor, oldest first. Dagster has no hook for a failed tick.

    The keys are such as ("schedule", "monthly_snapshot"). A schedule's ticks are all returned, because each
    bears the time at which it was due, which may be days before it ran.
    """
    found: dict[tuple[str, str], list[Tick]] = {}
    for state in instance.all_instigator_state():
        kind = state.instigator_type.value.lower()
        after = sensors_after if kind == "sensor" else None
        newest_first = instance.get_ticks(state.instigator_origin_id, state.selector_id, after=after)
        ticks = found.setdefault((kind, state.instigator_name), [])
        for tick in reversed(newest_first):
            ended = tick.end_timestamp or tick.timestamp
            ticks.append(Tick(tick.timestamp, ended, tick.is_failure, _failure_description(tick.error)))
    return found


def _failure_description(error: Any) -> str | None:
    """Return the words of the `dg.Failure` behind a stored error, if there is one."""
    while error:
        if error.cls_name == "Failure":
            return error.message.partition(": ")[2].strip()
        error = error.cause
    return None


# The event log's databases

_INDEX_SHARD = "index"  # the database of all runs; each run also has its own
_BUSY_TIMEOUT_SECONDS = 30


@contextmanager
def event_log_kept_open(instance: dg.DagsterInstance) -> Iterator[None]:
    """Keep the event log's SQLite databases open until the block ends.

    Dagster opens, parses and closes one for each of a run's thousands of queries, which takes longer than
    most steps do. It has no setting for this, so its way of connecting is replaced. A storage class would
    have to be named in `dagster.yaml`, which each home has its own copy of.
    """
    storage: Any = instance.event_log_storage
    is_sqlite = hasattr(storage, "path_for_shard")  # a cluster's is PostgreSQL
    is_kept_open = "_connect" in vars(storage)
    if is_kept_open or not is_sqlite:
        yield
        return
    connect_as_dagster_does = storage._connect
    engines: dict[str, sql.Engine] = {}

    def open_engine(shard: str) -> sql.Engine:
        with connect_as_dagster_does(shard):  # creates its tables
            url = storage.conn_string_for_shard(shard)
            engine = sql.create_engine(url, connect_args={"timeout": _BUSY_TIMEOUT_SECONDS})
        # A power cut may then lose the last events, but damages nothing, and the memo still has their work.
        sql.event.listen(engine, "connect", lambda opened, _: opened.execute("PRAGMA synchronous=NORMAL"))
        return engine

    @contextmanager
    def connect(shard: str) -> Iterator[sql.Connection]:
        if shard not in engines:
            engines[shard] = open_engine(shard)
        with engines[shard].begin() as connection:
            yield connection
        if shard != _INDEX_SHARD:  # the UI follows a run by watching this file, and not its journal
            os.utime(storage.path_for_shard(shard))

    storage._connect = connect
    try:
        yield
    finally:
        del storage._connect
        for engine in engines.values():
            engine.dispose()


def empty_step_log(instance: dg.DagsterInstance, run_id: str) -> None:
    """Empty a run's own database. What it built stays in the index. The public way deletes both."""
    _rewrite(instance, run_id, "DELETE FROM event_logs; VACUUM;")


def delete_step_log(instance: dg.DagsterInstance, run_id: str) -> None:
    """Remove a deleted run's own database, which Dagster leaves at its full size."""
    if path := _shard_path(instance, run_id):
        for file in path.parent.glob(f"{path.name}*"):  # with its journal
            file.unlink()


def compact_event_log(instance: dg.DagsterInstance) -> None:
    """Give the room of deleted events back to the disk, which Dagster never does."""
    _rewrite(instance, _INDEX_SHARD, "VACUUM;")


def _rewrite(instance: dg.DagsterInstance, shard: str, script: str) -> None:
    if path := _shard_path(instance, shard):
        with closing(sqlite3.connect(path, timeout=_BUSY_TIMEOUT_SECONDS)) as database:
            database.executescript(script + "PRAGMA wal_checkpoint(TRUNCATE);")


def _shard_path(instance: dg.DagsterInstance, shard: str) -> Path | None:
    """Return one of the event log's SQLite files, if it is there. A cluster's log is in PostgreSQL."""
    storage: Any = instance.event_log_storage
    path = Path(storage.path_for_shard(shard)) if hasattr(storage, "path_for_shard") else None
    return path if path and path.exists() else None
