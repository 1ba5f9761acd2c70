"""Giving back the room in Dagster's log. Lineage is kept for every version that is kept."""

from collections.abc import Callable, Iterator
from functools import partial

import dagster as dg

from fairvalue_assets.errors import REPAIR, UserError
from fairvalue_assets.lineage.ledgers import every_ledger, experiment_names
from fairvalue_assets.orchestration import dagster_internals
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import EXPERIMENT_TAG

_PAGE = 1000


def require_every_run(home: Home) -> None:
    """Refuse to prune by a log that has lost events, as their tables would then look unwanted."""
    instance = home.instance
    succeeded = instance.get_run_records(dg.RunsFilter(statuses=[dg.DagsterRunStatus.SUCCESS]))
    successes = _every_event(partial(instance.fetch_run_status_changes, dg.DagsterEventType.RUN_SUCCESS))
    on_record = {event.run_id for event in successes}
    if lost := {record.dagster_run.run_id for record in succeeded} - on_record:
        raise UserError(f"Nothing was deleted: the event log lacks {len(lost)} of this home's runs.", REPAIR)


def prune_log(home: Home, ours: set[str], needed: set[str], keep: int) -> int:
    """Delete those of our runs that are not needed, and the step logs of all but the last `keep` of the rest.

    `ours` are the runs that left a record. Return how many runs were deleted.
    """
    instance = home.instance
    runs = [record.dagster_run for record in instance.get_run_records()]  # newest first
    experiments = {None, *experiment_names(home)}
    ours = ours | {run.run_id for run in runs if run.tags.get(EXPERIMENT_TAG) not in experiments}
    ours -= set(_runs_of_other_assets(home))
    ended = [run for run in runs if run.run_id in ours and run.is_finished]
    unneeded = [run for run in ended if run.run_id not in needed]
    for run in unneeded:
        instance.delete_run(run.run_id)
        dagster_internals.delete_step_log(instance, run.run_id)
    # A failed run's log is the only account of what went wrong.
    for run in [run for run in ended if run.run_id in needed and run.is_success][keep:]:
        dagster_internals.empty_step_log(instance, run.run_id)
    dagster_internals.compact_event_log(instance)
    return len(unneeded)


def _runs_of_other_assets(home: Home) -> Iterator[str]:
    """Yield the runs that built a user's asset which the home does not store, and so cannot judge."""
    stored = {ledger.key(asset) for ledger in every_ledger(home) for asset in ledger.assets()}
    for key in set(home.instance.get_asset_keys()) - stored:
        events = _every_event(partial(home.instance.fetch_materializations, key))
        yield from (event.run_id for event in events if not _is_left_out(event))


def _every_event(fetch: Callable[[int, str | None], dg.EventRecordsResult]) -> Iterator[dg.EventLogRecord]:
    """Yield the events of every page. `fetch` takes a page's size and a cursor."""
    cursor, has_more = None, True
    while has_more:
        page = fetch(_PAGE, cursor)
        yield from page.records
        cursor, has_more = page.cursor, page.has_more


def _is_left_out(event: dg.EventLogRecord) -> bool:
    return bool(event.asset_materialization and "left out" in event.asset_materialization.metadata)
