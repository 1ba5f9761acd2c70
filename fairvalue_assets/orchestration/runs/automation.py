"""The monthly schedule and the sensors. Each asks what is out of date."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Self

import dagster as dg
from pydantic import BaseModel, ValidationError

from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.defaults import Archived, current_inputs
from fairvalue_assets.lineage.stable_tables import publish
from fairvalue_assets.lineage.staleness import Staleness
from fairvalue_assets.orchestration import dagster_internals
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.objects import digest
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.orchestration.runs.inputs import describe_run, refresh_inputs
from fairvalue_assets.orchestration.runs.plan import (
    Node,
    assets_of_a_snapshot,
    nodes_of,
    nodes_to_build,
    pending_assets,
)
from fairvalue_assets.orchestration.runs.resources import INPUT_READERS, run_config
from fairvalue_assets.sources.releases import load_release

_Context = dg.ScheduleEvaluationContext | dg.SensorEvaluationContext

# A job's assets must share their partitions, and a user's may have others.
snapshot_job = dg.define_asset_job(
    "build_snapshot",
    dagster_internals.selection_by(assets_of_a_snapshot),
    description="Everything, for one snapshot date.",
)
main_road_job = dg.define_asset_job(
    "main_road",
    dg.AssetSelection.assets("fairness_metrics", "drift_psi").upstream(),
    description="The published study, for one snapshot date: raw tables, population, fold matrices, "
    "cross-validated models, held-out predictions, fairness metrics and drift.",
)
_CHANGE_TAG = "fairvalue/errand"
_PROMPT_ATTEMPTS, _PAUSE = 3, timedelta(days=1)  # a snapshot that keeps failing must not fill the log


@dg.schedule(
    job=snapshot_job,
    cron_schedule="0 6 1 * *",
    execution_timezone="UTC",
    description="Switching it on starts nothing until the first of the month. Then it fetches the source, "
    "builds its last valuation date, and rebuilds the snapshots that are stale.",
)
def monthly_snapshot(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
    home = Home.open(running_on=context.instance)
    try:
        inputs = refresh_inputs(home)
        # A schedule's keys hold for one tick only, so the date will do.
        requests = [_request(context, run, str(run.snapshot)) for run in _out_of_date(context, home, inputs)]
    except UserError as error:
        raise dg.Failure(str(error)) from None
    last = load_release(home, inputs.release or "").last_valuation
    return requests or dg.SkipReason(f"Every snapshot up to {last} is current on release {inputs.release}.")


class SensorCursor(BaseModel):
    """The sensor's cursor: the snapshots that one change of the source has still to reach."""

    content: str
    noticed: datetime
    waiting: list[str]

    @classmethod
    def in_cursor(cls, cursor: str | None, content: str) -> Self | None:
        with suppress(ValidationError):  # the UI lets anyone edit it
            progress = cls.model_validate_json(cursor or "")
            return progress if progress.content == content else None
        return None


@dg.sensor(
    job=snapshot_job,
    minimum_interval_seconds=600,
    description="Switching it on starts nothing, unless the source has changed since the last run. When it "
    "changes, this builds its last valuation date, asked for or not, and rebuilds each stale snapshot.",
)
def source_changed(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
    home = Home.open(running_on=context.instance)
    if not current_inputs(home).source:
        return dg.SkipReason("The home has no source yet. `fairvalue run --source` gives it one.")
    try:
        inputs = refresh_inputs(home)
    except UserError as error:  # it may be halfway through being copied
        return dg.SkipReason(str(error))
    content = digest(inputs.ids)
    known = SensorCursor.in_cursor(context.cursor, content)
    built = Ledger(home).latest("release")
    if not context.cursor and built and built.choices["release"] == inputs.release:
        known = SensorCursor(content=content, noticed=datetime.now(UTC), waiting=[])
        context.update_cursor(known.model_dump_json())
    if known and not known.waiting:
        return dg.SkipReason(f"The source still holds release {inputs.release}.")

    progress = SensorCursor(
        content=content, noticed=known.noticed if known else datetime.now(UTC), waiting=[]
    )
    requests = []
    for run in _out_of_date(context, home, inputs):
        day, name = str(run.snapshot), digest([content, progress.noticed, run.snapshot])
        tried = context.instance.get_run_records(dg.RunsFilter(tags={_CHANGE_TAG: name}))  # newest first
        if (known and day not in known.waiting) or any(one.dagster_run.is_success for one in tried):
            continue
        progress.waiting.append(day)
        rests = len(tried) >= _PROMPT_ATTEMPTS and datetime.now(UTC) - tried[0].create_timestamp < _PAUSE
        if not rests and all(one.dagster_run.is_finished for one in tried):
            requests.append(_request(context, run, f"{name}-{len(tried)}", {_CHANGE_TAG: name}))
    context.update_cursor(progress.model_dump_json())
    waiting = f"Waiting on runs for {', '.join(progress.waiting)}."
    return requests or dg.SkipReason(waiting if progress.waiting else f"Release {inputs.release} is built.")


@dg.sensor(
    default_status=dg.DefaultSensorStatus.RUNNING,
    minimum_interval_seconds=30,
    description="Marks the first assets unsynced while `fairvalue show` calls them stale. It starts no run.",
)
def files_observed(context: dg.SensorEvaluationContext) -> dg.SensorResult:
    staleness = Staleness(Ledger(Home.open(running_on=context.instance)))
    sightings = []
    for files, (reader, *_) in INPUT_READERS.items():
        record = staleness.finished.latest(reader, None)
        event = context.instance.get_latest_materialization_event(dg.AssetKey(reader))
        if record and event and event.asset_materialization:
            # Dagster compares the files' latest version with the one that the asset was built on.
            tags = event.asset_materialization.tags or {}
            read = tags.get(f"dagster/input_data_version/{files}", "")
            version = digest([read, "stale"]) if staleness.reason(record) else read
            # Not an observation, which Dagster's staleness heeds only for assets that it observes itself.
            sightings.append(dg.AssetMaterialization(files, tags={"dagster/data_version": version}))
    state = digest([sighting.tags for sighting in sightings])
    return dg.SensorResult(asset_events=[] if state == context.cursor else sightings, cursor=state)


@dg.sensor(
    default_status=dg.DefaultSensorStatus.RUNNING,
    minimum_interval_seconds=10,
    description="Brings the home's tables/ up to date with the runs that have succeeded. It starts no run.",
)
def tables_published(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    publish(Home.open(running_on=context.instance))
    return dg.SkipReason("tables/ is up to date.")


def _out_of_date(context: _Context, home: Home, inputs: Archived) -> Iterator[Run]:
    ledger = Ledger(home)
    taken = load_release(home, inputs.release or "")
    last = taken.last_valuation
    ledger.add_snapshot(last)
    # Only dates that were built: one that never passed the gate would fail again every month.
    built = [record.snapshot for record in ledger.latest_by_snapshot("population", simulated=taken.simulated)]
    nodes = _nodes(context, home)
    for day in [last, *(day for day in reversed(built) if day and day < last)]:
        run = describe_run(home, inputs, home.settings(), day)
        if pending_assets(nodes, run)[0]:
            yield run


def _nodes(context: _Context, home: Home) -> list[Node]:
    """Return what the home's models need of the code location, which may hold a user's own assets too."""
    nodes = nodes_of(dagster_internals.graph_of_location(context))
    return nodes_to_build(nodes, (), home.settings().models)


def _request(context: _Context, run: Run, key: str, tags: dict[str, str] | None = None) -> dg.RunRequest:
    assets = [run.ledger.key(node.name) for node in _nodes(context, run.ledger.home)]
    return dg.RunRequest(key, run_config(run), tags, asset_selection=assets, partition_key=str(run.snapshot))
