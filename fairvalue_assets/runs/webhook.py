"""Telling someone of failed runs and alerts. The address is a secret, and stays in the environment."""

import html
import os
from typing import Any

import dagster as dg

from fairvalue_assets.lineage.alerts import ALERTS

WEBHOOK = "FAIRVALUE_WEBHOOK"
_ENDINGS: tuple[Any, ...] = (dg.DagsterEventType.RUN_SUCCESS, dg.DagsterEventType.RUN_FAILURE)
_RUNS_A_TICK, _LONGEST, _PATIENCE_SECONDS = 5, 500, 8


@dg.sensor(
    default_status=dg.DefaultSensorStatus.RUNNING,
    minimum_interval_seconds=60,
    description=f"Posts failed runs, RETRAIN, damage and a moved headline to {WEBHOOK}. It starts no run.",
)
def alerts_posted(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    address = os.environ.get(WEBHOOK, "").strip()
    if not (address and (context.cursor or "").isdigit()):  # what ended before now is no news
        latest = (
            one for kind in _ENDINGS for one in context.instance.fetch_run_status_changes(kind, 1).records
        )
        context.update_cursor(str(max((one.storage_id for one in latest), default=0)))
        return dg.SkipReason("Watching from now on." if address else f"{WEBHOOK} is not set.")

    since = (
        dg.RunStatusChangeRecordsFilter(kind, after_storage_id=int(context.cursor or 0)) for kind in _ENDINGS
    )
    pages = (context.instance.fetch_run_status_changes(one, _RUNS_A_TICK, ascending=True) for one in since)
    ended = sorted((one for page in pages for one in page.records), key=lambda one: one.storage_id)[
        :_RUNS_A_TICK
    ]
    for event in ended:
        run = context.instance.get_run_by_id(event.run_id)
        if run and (news := _news(context.instance, run)) and (fault := _post(address, news)):
            return dg.SkipReason(
                f"The webhook {fault}. Run {run.run_id[:8]} will be posted on the next tick."
            )
        context.update_cursor(str(event.storage_id))
    return dg.SkipReason(f"Runs looked at: {len(ended)}.")


def _news(instance: dg.DagsterInstance, run: dg.DagsterRun) -> dict[str, Any] | None:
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
    lines = [f"FairValue run {run.run_id[:8]}" + (f", snapshot {snapshot}" if snapshot else "")]
    lines += [f"{alert['kind']}: {alert['message']}"[:_LONGEST] for alert in alerts]
    # Chat services read <…> as links and mentions.
    text = html.escape("\n".join(lines), quote=False)
    return {"text": text, "run_id": run.run_id, "snapshot": snapshot, "alerts": alerts}


def _post(address: str, news: dict[str, Any]) -> str | None:
    """What went wrong, in words that cannot hold the address."""
    import requests

    try:
        answer = requests.post(address, json=news, timeout=_PATIENCE_SECONDS, allow_redirects=False)
    except (OSError, ValueError) as error:
        return f"could not be reached ({type(error).__name__})"
    return None if answer.status_code < 300 else f"answered {answer.status_code}"
