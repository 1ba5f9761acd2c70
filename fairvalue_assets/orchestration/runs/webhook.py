"""Posting failures, alerts and the digest. The address is a secret, and stays in the environment."""

import html
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import takewhile
from typing import Any

import dagster as dg
from pydantic import BaseModel, ValidationError

from fairvalue_assets.lineage.alerts import ALERTS
from fairvalue_assets.lineage.digest import release_news
from fairvalue_assets.orchestration import dagster_internals
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import PARTITION_TAG, Ledger

WEBHOOK = "FAIRVALUE_WEBHOOK"
_ENDINGS: tuple[Any, ...] = (dg.DagsterEventType.RUN_SUCCESS, dg.DagsterEventType.RUN_FAILURE)
_OVERLAP_SECONDS = 3600  # an ending is stored a little after its time, so each tick looks back this far
_TICK_SECONDS, _POST_SECONDS = 30, 8  # Dagster drops a tick, and its cursor, after a minute
_LONGEST_LINE, _LONGEST_TEXT = 500, 2000
_DIGEST = {"players": "population_changes", "forecasts": "forecast_scores"}  # each line's asset

Payload = dict[str, Any]


class WebhookCursor(BaseModel):
    """The endings that need no post. It holds no storage id, as SQLite reuses those of a deleted run."""

    since: float  # whatever ended before this time
    seen: dict[str, float] = {}  # and these runs and ticks, with the times at which they ended


@dataclass(frozen=True)
class Alert:
    kind: str  # "failure", or a name in ALERTS
    asset: str | None
    message: str | None


@dataclass(frozen=True)
class Ending:
    """A run that has finished, or a tick that has failed."""

    name: str
    time: float
    payload: Callable[[], Payload | None]  # called only if it is new, as a run's needs its log


@dg.sensor(
    default_status=dg.DefaultSensorStatus.RUNNING,
    minimum_interval_seconds=60,
    description=f"Posts failed runs and ticks, RETRAIN, damage, a moved headline and each new digest to "
    f"{WEBHOOK}. It starts no run.",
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
    """Return the stored cursor. Without one, what ended before now is no news."""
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
    """Post the new endings, oldest first, and return how it went. `cursor` moves past what is done."""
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
            yield Ending(
                run.run_id, record.end_time, partial(_run_payload, instance, run, record.create_timestamp)
            )


def _failed_ticks(instance: dg.DagsterInstance, since: float) -> Iterator[Ending]:
    """Yield the ticks of every schedule and sensor that have failed since then."""
    for (kind, name), ticks in dagster_internals.stored_ticks(instance, since - _OVERLAP_SECONDS).items():
        previous_message = None
        for tick in ticks:
            if not tick.failed or tick.ended <= since:
                previous_message = None
                continue
            # Only a `dg.Failure` is quoted. Any other exception may hold a secret.
            message = f"{name} failed. " + (tick.description or "The Dagster UI has the tick's error.")
            payload: Callable[[], Payload | None]
            if kind == "sensor" and message == previous_message:
                payload = _no_post  # or a broken sensor would post twice a minute
            else:
                payload = partial(_payload, f"{kind} {name}", [Alert("failure", None, message)])
            yield Ending(f"{name}@{tick.started}", tick.ended, payload)
            previous_message = message


def _no_post() -> None:
    return None


def _run_payload(instance: dg.DagsterInstance, run: dg.DagsterRun, created: datetime) -> Payload | None:
    """Return what to post about a finished run, or None if it succeeded with no alert and no new digest."""
    alerts = [_failure_alert(instance, run)] if run.is_failure else []
    kind_of_check = {alert.check: name for name, alert in ALERTS.items()}
    for check in dagster_internals.failed_checks(instance, run.run_id):
        if check.name in kind_of_check:
            alerts.append(Alert(kind_of_check[check.name], check.asset, check.description))
    snapshot = run.tags.get(PARTITION_TAG)
    digest = _new_digest(instance, run, snapshot, created) if snapshot else None
    if not alerts and not digest:
        return None
    title = f"run {run.run_id[:8]}" + (f", snapshot {snapshot}" if snapshot else "")
    return _payload(title, alerts, run.run_id, snapshot, digest)


def _new_digest(
    instance: dg.DagsterInstance, run: dg.DagsterRun, snapshot: str, created: datetime
) -> dict[str, str] | None:
    """Return the digest's lines if the run was of the newest snapshot, and gave it new ones.

    So the schedule's runs of older dates post none, nor does an experiment.
    """
    ledger = Ledger(Home.open(running_on=instance))
    lines, is_new, release = {}, False, ""
    for label, asset in _DIGEST.items():
        recent = takewhile(lambda record: record.time and record.time >= created, ledger.records(asset))
        record = next((one for one in recent if one.run_id == run.run_id), None)
        if record and record.numbers.get("newest_snapshot") == snapshot:
            before = next(ledger.before(record), None)
            is_new |= before is None or before.numbers != record.numbers
            lines[label], release = str(record.numbers["digest"]), record.choices["release"]
    if not is_new:
        return None
    news = release_news(ledger.home, release)
    return {"release": news, **lines} if news else lines


def _failure_alert(instance: dg.DagsterInstance, run: dg.DagsterRun) -> Alert:
    """Return the alert for a run's first failed step. It quotes no traceback, which may hold a secret."""
    failures = dagster_internals.step_failures(instance, run.run_id)
    see_the_log = "The run failed; the Dagster UI has its log."
    if not failures:
        return Alert("failure", None, see_the_log)
    return Alert("failure", failures[0].step, failures[0].description or see_the_log)


def _payload(
    title: str,
    alerts: list[Alert],
    run_id: str | None = None,
    snapshot: str | None = None,
    digest: dict[str, str] | None = None,
) -> Payload:
    """Return the JSON body of a post: `text` for chat services, and the same in fields for programs."""
    lines = [f"FairValue {title}"]
    lines += [f"{alert.kind}: {alert.message}"[:_LONGEST_LINE] for alert in alerts]
    lines += [f"{label}: {line}" for label, line in (digest or {}).items()]
    # Chat services read <…> as links and mentions.
    text = html.escape("\n".join(lines), quote=False)[:_LONGEST_TEXT]
    return {
        "text": text,
        "run_id": run_id,
        "snapshot": snapshot,
        "alerts": [asdict(one) for one in alerts],
        "digest": digest,
    }


def _post(address: str, payload: Payload) -> str | None:
    """Post it, and return None, or what went wrong in words that cannot hold the address."""
    import requests

    try:
        answer = requests.post(address, json=payload, timeout=_POST_SECONDS, allow_redirects=False)
    except (OSError, ValueError) as error:
        return f"could not be reached ({type(error).__name__})"
    return None if answer.status_code < 300 else f"answered {answer.status_code}"
