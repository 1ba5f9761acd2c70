"""Runs that must not start. The UI launches any tags and any partition, so a run checks its own first."""

import shlex
from collections.abc import Callable, Mapping
from datetime import date
from typing import Any

import dagster as dg

from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.ledgers import MAIN, every_ledger
from fairvalue_assets.lineage.lookup import format_value
from fairvalue_assets.orchestration import dagster_internals
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import (
    EXPERIMENT_TAG,
    PARTITION_TAG,
    SNAPSHOTS,
    is_date,
    parse_snapshot,
    split_key,
)
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.sources.releases import load_release
from fairvalue_assets.sources.window import usable_range, why_outside

_UNATTENDED_TAGS = {"dagster/schedule_name", "dagster/sensor_name"}


def require_usable_date(home: Home, release_id: str, day: date) -> None:
    """Raise a UserError, with the dates that the release can serve, if this is not one."""
    release = load_release(home, release_id)
    if day == release.last_valuation:  # the usual date, for which the tables need not be opened
        return

    def first_and_last() -> list[str]:
        names = ("appearances", "player_valuations", "competitions")
        return [
            str(end) for end in usable_range(*(home.objects.table(release.tables[name]) for name in names))
        ]

    first, last = map(date.fromisoformat, home.memoised(["usable dates", release.id], first_and_last))
    if problem := why_outside(day, first, last):
        raise UserError(problem)


def refuse_a_mislabelled_experiment(
    home: Home, launched: dg.DagsterRun, settings: Mapping[str, Any], files: Mapping[str, Any]
) -> None:
    """Raise a UserError if the run is tagged as an experiment, but would write the main results.

    Its message has the command that runs the experiment with the same `settings` and input `files`.
    """
    name = launched.tags.get(EXPERIMENT_TAG, MAIN)
    keys = dagster_internals.selected_assets(launched)
    if name == MAIN or (keys and all(split_key(key)[0] == name for key in keys)):
        return
    words = ["fairvalue", "run", "--experiment", name]
    if is_date(partition := launched.tags.get(PARTITION_TAG, "")):
        words += ["--snapshot", partition]
    for setting, default in home.settings().model_dump().items():
        if settings[setting] != default:
            words += ["--set", f"{setting}={format_value(settings[setting])}"]
    for option, path in files.items():
        if path:
            words += [f"--{option.replace('_', '-')}", path]
    raise UserError(
        f"The UI builds only the main results, which a run tagged {EXPERIMENT_TAG} must not replace. "
        f"To run the experiment: {shlex.join(words)}"
    )


def refuse_an_unusable_snapshot(home: Home, launched: dg.DagsterRun, run: Callable[[], Run]) -> None:
    """Raise a UserError if the run's partition is no date that its release can serve, and unlist it."""
    partition = launched.tags.get(PARTITION_TAG, "")
    if not home.instance.has_dynamic_partition(SNAPSHOTS, partition):  # it may be one of a user's own
        return
    if launched.tags.keys() & _UNATTENDED_TAGS:  # nobody would see a refusal, while a failure is posted
        return
    try:
        day = parse_snapshot(partition)
        if release_id := _release_of(run):
            require_usable_date(home, release_id, day)
    except UserError as error:
        is_built = any(ledger.latest("snapshot_window", partition) for ledger in every_ledger(home))
        is_awaited = is_date(partition) and "dagster/backfill" in launched.tags  # which would fail without it
        if is_built or is_awaited:
            raise
        home.instance.delete_dynamic_partition(SNAPSHOTS, partition)
        raise UserError(f"{error} It has been taken off the list of partitions.") from None


def _release_of(run: Callable[[], Run]) -> str | None:
    try:
        return run().choices["release"]
    except (UserError, OSError):  # a source that cannot be read is a failure, which the first step reports
        return None
