"""Launching a planned run on the home's Dagster instance, and waiting for it."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import dagster as dg

from fairvalue_assets.cli.output import note
from fairvalue_assets.cli.progress import progress_logger, step_progress
from fairvalue_assets.definitions import definitions_of, defs
from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.ledgers import every_ledger
from fairvalue_assets.orchestration.connections import kept_open
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.orchestration.runs.automation import snapshot_job
from fairvalue_assets.orchestration.runs.plan import Node
from fairvalue_assets.orchestration.runs.resources import run_config

_LAUNCH = "fairvalue/launch"  # a tag, by which Ctrl-C finds this command's run
_INTERRUPTED = 130  # as shells report Ctrl-C


def resolved_job(experiment: str | None = None) -> dg.JobDefinition:
    """At the module's top, where a cluster's workers can find it."""
    chosen = definitions_of(experiment) if experiment else defs
    logged = dg.Definitions.merge(chosen, dg.Definitions(loggers={"progress": progress_logger}))
    return logged.resolve_job_def(snapshot_job.name)


def execute(run: Run, nodes: Sequence[Node]) -> None:
    instance, experiment = run.ledger.home.instance, run.ledger.experiment
    launch = {_LAUNCH: uuid4().hex} | ({"fairvalue/experiment": experiment} if experiment else {})
    partition = {}
    if run.snapshot and any(node.partitioned for node in nodes):
        partition = {"dagster/partition": str(run.snapshot)}
    try:
        # On a thread, because Dagster would catch Ctrl-C here, wait for the step, and call the run failed.
        with step_progress(str(run.snapshot), [node.name for node in nodes]), kept_open(instance):
            result = (
                ThreadPoolExecutor()
                .submit(
                    dg.execute_job,
                    dg.build_reconstructable_job(__name__, resolved_job.__name__, (experiment,)),
                    instance=instance,
                    run_config=run_config(run) | {"loggers": {"progress": {}}},
                    tags=launch | partition,
                    asset_selection=[run.ledger.key(node.name) for node in nodes],
                )
                .result()
            )
    except KeyboardInterrupt:
        for started in instance.get_runs(dg.RunsFilter(tags=launch)):
            instance.report_run_canceled(started)
        note("", "Aborted! What was finished is kept, and the next run goes on from there.")
        os._exit(_INTERRUPTED)  # a fit in progress cannot be interrupted, and no file is ever half-written
    if result.success:
        return
    ledgers = every_ledger(run.ledger.home)
    if run.snapshot and not any(ledger.latest("snapshot_window", run.snapshot) for ledger in ledgers):
        run.ledger.drop_snapshot(run.snapshot)  # an unusable date would clutter the UI's list
    messages = [_message(event) for event in result.get_step_failure_events()]
    lines = "\n".join(messages).splitlines()
    raise UserError(*lines or [f"Run {result.run_id} stopped. `fairvalue ui` shows its log."])


def _message(event: dg.DagsterEvent) -> str:
    failure = event.step_failure_data
    if failure.user_failure_data:
        return f"{event.step_key}: {failure.user_failure_data.description}"
    return f"{event.step_key} failed:\n{failure.error_display_string}"
