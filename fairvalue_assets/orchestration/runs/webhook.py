"""Telling someone of failures and alerts. The address is a secret, and stays in the environment."""

import html
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

import dagster as dg
from pydantic import BaseModel, ValidationError

from fairvalue_assets.lineage.alerts import ALERTS

WEBHOOK = "FAIRVALUE_WEBHOOK"
_ENDINGS: tuple[Any, ...] = (dg.DagsterEventType.RUN_SUCCESS, dg.DagsterEventType.RUN_FAILURE)
_OVERLAP_SECONDS = 3600  # an ending is stored a little after its time, so each tick looks back this far
_TICK_SECONDS, _POST_SECONDS = 30, 8  # Dagster drops a tick, and its cursor, after a minute
_LONGEST_LINE, _LONGEST_TEXT = 500, 2000

Payload = dict[str, Any]


class WebhookCursor(BaseModel):
    """What needs no post. It holds no storage id, since SQLite gives a deleted run's ids out again."""

    since: float  # whatever ended before this time
    seen: dict[str, float] = {}  # and these runs and ticks, with the times at which they ended


@dataclass(frozen=True)
class Ending:
    """A run that has finished, or a tick that has failed."""

    name: str
    time: float
    payload: Callable[[], Payload | None]  # called only if it is new, as a run's needs its log


@dg.sensor(
    default_status=dg.DefaultSensorStatus.RUNNING,
    minimum_interval_seconds=60,
    description=f"Posts failed runs and ticks, RETRAIN, damage and a moved headline to {WEBHOOK}. "
    "It starts no run.",
)
def alerts_posted(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    address, now = os.environ.get(WEBHOOK, "").strip(), time.time()
    if not address:
        context.update_cursor(WebhookCursor(since=now).model_dump_json())
        return dg.SkipReason(f"{WEBHOOK} is not set.")

    cursor = _read_cursor(context, now)
    outcome = _post_news(context.instance, address, cursor, now)
    context.update_cursor(cursor.model_dump_json())
    return dg.SkipReason(outcome)


def _read_cursor(context: dg.SensorEvaluationContext, now: float) -> WebhookCursor:
    """The stored cursor. Without one, what ended before now is no news."""
    stored = context.cursor or ""
    if stored.isdecimal():  # earlier releases stored the storage id of the last ending that they saw
        unseen = [
            record.timestamp
            for kind in _ENDINGS
            for record in context.instance.fetch_run_status_changes(
                dg.RunStatusChangeRecordsFilter(kind, after_storage_id=int(stored)), 1, ascending=True
            ).records
        ]
        return WebhookCursor(since=min(unseen, default=now) - 0.001)
    try:
        return WebhookCursor.model_validate_json(stored)
    except ValidationError:  # the UI lets anyone edit it
        return WebhookCursor(since=now)


def _post_news(instance: dg.DagsterInstance, address: str, cursor: WebhookCursor, now: float) -> str:
    """How it went, in words. It posts the oldest first, and moves `cursor` past what is done."""
    endings = [*_finished_runs(instance, cursor.since), *_failed_ticks(instance, cursor.since)]
    posts = 0
    for ending in sorted(endings, key=lambda ending: ending.time):
        if time.time() > now + _TICK_SECONDS:
            return f"Posts: {posts}. The rest will be looked at on the next tick."
        if ending.name not in cursor.seen and (payload := ending.payload()):
            if fault := _post(address, payload):
                return f"The webhook {fault}. The post will be tried again on the next tick."
            posts += 1
        cursor.seen[ending.name] = ending.time
    cursor.since = max(cursor.since, now - _OVERLAP_SECONDS)
    cursor.seen = {name: ended for name, ended in cursor.seen.items() if ended > cursor.since}
    return f"Posts: {posts}."


def _finished_runs(instance: dg.DagsterInstance, since: float) -> Iterator[Ending]:
    finished = dg.RunsFilter(
        statuses=[dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE],
        updated_after=datetime.fromtimestamp(since, UTC),
    )
    for record in instance.get_run_records(finished):
        run = record.dagster_run
        if record.end_time and record.end_time > since:  # a new tag updates an old run too
            yield Ending(run.run_id, record.end_time, partial(_run_payload, instance, run))


def _failed_ticks(instance: dg.DagsterInstance, since: float) -> Iterator[Ending]:
    """Of every schedule and sensor. Dagster has no hook for a failed tick, so its store is read."""
    for state in instance.all_instigator_state():
        name, kind = state.instigator_name, state.instigator_type.value.lower()
        # A schedule's tick bears the time at which it was due, which may be days before it ran.
        after = None if kind == "schedule" else since - _OVERLAP_SECONDS
        previous = None
        for tick in reversed(instance.get_ticks(state.instigator_origin_id, state.selector_id, after=after)):
            ended = tick.end_timestamp or tick.timestamp
            if not tick.is_failure or ended <= since:
                previous = None
                continue
            message = f"{name} failed. {_tick_error(tick.error)}"
            if kind == "sensor" and message == previous:  # or a broken sensor would post twice a minute
                yield Ending(f"{name}@{tick.timestamp}", ended, lambda: None)
            else:
                alerts = [{"kind": "failure", "asset": None, "message": message}]
                yield Ending(f"{name}@{tick.timestamp}", ended, partial(_payload, f"{kind} {name}", alerts))
            previous = message


def _tick_error(error: Any) -> str:
    """The words of the `dg.Failure` behind a tick's error. Any other exception may hold anything."""
    while error:
        if error.cls_name == "Failure":
            return error.message.partition(": ")[2].strip()
        error = error.cause
    return "The Dagster UI has the tick's error."


def _run_payload(instance: dg.DagsterInstance, run: dg.DagsterRun) -> Payload | None:
    kinds = {dg.DagsterEventType.ASSET_CHECK_EVALUATION, dg.DagsterEventType.STEP_FAILURE}
    events: list[Any] = [entry.dagster_event for entry in instance.all_logs(run.run_id, kinds)]
    watched = {check: name for name, (_, check) in ALERTS.items()}
    alerts = [
        {
            "kind": watched[check.check_name],
            "asset": check.asset_key.to_user_string(),
            "message": check.description,
        }
        for check in (event.event_specific_data for event in events if not event.is_step_failure)
        if not check.passed and check.check_name in watched
    ]
    if run.is_failure:
        first = next((event for event in events if event.is_step_failure), None)
        said = first and first.step_failure_data.user_failure_data  # a traceback may hold anything
        message = said.description if said else "The run failed; the Dagster UI has its log."
        alerts.insert(0, {"kind": "failure", "asset": first and first.step_key, "message": message})
    if not alerts:
        return None
    snapshot = run.tags.get("dagster/partition")
    title = f"run {run.run_id[:8]}" + (f", snapshot {snapshot}" if snapshot else "")
    return _payload(title, alerts, run.run_id, snapshot)


def _payload(
    title: str, alerts: list[dict[str, Any]], run_id: str | None = None, snapshot: str | None = None
) -> Payload:
    lines = [f"FairValue {title}"]
    lines += [f"{alert['kind']}: {alert['message']}"[:_LONGEST_LINE] for alert in alerts]
    # Chat services read <…> as links and mentions.
    text = html.escape("\n".join(lines), quote=False)[:_LONGEST_TEXT]
    return {"text": text, "run_id": run_id, "snapshot": snapshot, "alerts": alerts}


def _post(address: str, payload: Payload) -> str | None:
    """What went wrong, in words that cannot hold the address."""
    import requests

    try:
        answer = requests.post(address, json=payload, timeout=_POST_SECONDS, allow_redirects=False)
    except (OSError, ValueError) as error:
        return f"could not be reached ({type(error).__name__})"
    return None if answer.status_code < 300 else f"answered {answer.status_code}"
