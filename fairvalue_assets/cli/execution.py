"""Launching a planned run on the home's Dagster instance, and waiting for it."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from uuid import uuid4

import dagster as dg

from fairvalue_assets.cli.output import note
from fairvalue_assets.cli.progress import progress_logger, step_progress
from fairvalue_assets.definitions import definitions_of, defs
from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.ledgers import every_ledger
from fairvalue_assets.orchestration import dagster_internals
from fairvalue_assets.orchestration.records import EXPERIMENT_TAG, PARTITION_TAG
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.orchestration.runs.automation import snapshot_job
from fairvalue_assets.orchestration.runs.plan import Node
from fairvalue_assets.orchestration.runs.refusals import require_usable_date
from fairvalue_assets.orchestration.runs.resources import run_config

_LAUNCH = "fairvalue/launch"  # a tag, by which Ctrl-C finds this command's run
_INTERRUPTED = 130  # as shells report Ctrl-C


@cache  # Dagster asks for it several times in a run
def resolved_job(experiment: str | None = None) -> dg.JobDefinition:
    """Return the job to launch. This is at the module's top, where a cluster's workers can find it."""
    chosen = definitions_of(experiment) if experiment else defs
    logged = dg.Definitions.merge(chosen, dg.Definitions(loggers={"progress": progress_logger}))
    return dagster_internals.resolve_job(logged, snapshot_job.name)


def execute(run: Run, nodes: Sequence[Node]) -> None:
    """Build these assets, and raise a UserError with each failed step's message if any fails."""
    if run.snapshot and any(node.partitioned for node in nodes):
        require_usable_date(run.ledger.home, run.choices["release"], run.snapshot)
    instance = run.ledger.home.instance
    launch_tag = {_LAUNCH: uuid4().hex}
    try:
        with (
            step_progress(str(run.snapshot), [node.name for node in nodes]),
            dagster_internals.event_log_kept_open(instance),  # for the events that precede the first step
        ):
            # On a thread, because Dagster would catch Ctrl-C here, wait for the step, and fail the run.
            result = ThreadPoolExecutor().submit(_execute_job, run, nodes, launch_tag).result()
    except KeyboardInterrupt:
        for started in instance.get_run_records(dg.RunsFilter(tags=launch_tag)):
            dagster_internals.mark_canceled(instance, started.dagster_run)
        note("", "Aborted! What was finished is kept, and the next run goes on from there.")
        os._exit(_INTERRUPTED)  # a fit in progress cannot be interrupted, and no file is ever half-written
    if result.success:
        return
    ledgers = every_ledger(run.ledger.home)
    if run.snapshot and not any(ledger.latest("snapshot_window", run.snapshot) for ledger in ledgers):
        run.ledger.drop_snapshot(run.snapshot)  # an unusable date would clutter the UI's list
    failures = dagster_internals.step_failures(instance, result.run_id)
    if not failures:
        raise UserError(f"Run {result.run_id} stopped. `fairvalue ui` shows its log.")
    raise UserError(*(line for failure in failures for line in _message(failure).splitlines()))


def _execute_job(run: Run, nodes: Sequence[Node], launch_tag: dict[str, str]) -> dg.JobExecutionResult:
    experiment = run.ledger.experiment
    tags = dict(launch_tag)
    if experiment:
        tags[EXPERIMENT_TAG] = experiment
    if run.snapshot and any(node.partitioned for node in nodes):
        tags[PARTITION_TAG] = str(run.snapshot)
    return dg.execute_job(
        dg.build_reconstructable_job(__name__, resolved_job.__name__, (experiment,)),
        instance=run.ledger.home.instance,
        run_config=run_config(run) | {"loggers": {"progress": {}}},
        tags=tags,
        asset_selection=[run.ledger.key(node.name) for node in nodes],
    )


def _message(failure: dagster_internals.StepFailure) -> str:
    if failure.description:
        return f"{failure.step}: {failure.description}"
    return f"{failure.step} failed:\n{failure.traceback}"
