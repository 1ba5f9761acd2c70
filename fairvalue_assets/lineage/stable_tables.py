"""The home's `tables/`: the main results under names that last, for SQL and dashboards.

Each file is a hard link to the stored one, so it takes no room, and deleting it leaves the store whole.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path
from uuid import uuid4

import dagster as dg
from pydantic import BaseModel

from fairvalue_assets.lineage.finished import FinishedRuns
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.orchestration.files import PARTIAL, write_bytes
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.objects import TABLE
from fairvalue_assets.orchestration.records import PARTITION_TAG, Ledger, Record, is_date

FOLDER = "tables"
_UNDATED = ""
_SIMULATED_MARK = "SIMULATED.txt"
_READ_ONLY = 0o444


class Published(BaseModel):
    """What `tables/` should hold. It is kept outside that folder, where readers do not go."""

    up_to: datetime | None = None  # when the last run that it knows of finished
    simulated: bool = False
    versions: dict[str, dict[str, str]] = {}  # by snapshot, or _UNDATED, and then by asset

    @classmethod
    def of(cls, home: Home) -> "Published":
        return home.read_json("published", cls) or cls()

    def files(self) -> dict[str, str]:
        """Return each file's version, by its path in `tables/`."""
        return {
            f"{asset.replace('/', '-')}/{snapshot and f'snapshot={snapshot}/'}data{TABLE}": version
            for snapshot, tables in self.versions.items()
            for asset, version in tables.items()
        }


def publish(home: Home) -> None:
    """Bring `tables/` up to date with the runs that have finished, and put back what a reader has removed."""
    with home.in_use(), home.lock(FOLDER):
        before = Published.of(home)
        after = _with_new_runs(before, Ledger(home))
        files, folder = after.files(), home.folder / FOLDER
        if after.simulated and not (folder / _SIMULATED_MARK).exists():
            write_bytes(folder / _SIMULATED_MARK, b"These players and values are invented: not findings.\n")
        for name in before.files().keys() - files.keys():
            _remove(folder / name, folder)
        objects = home.objects
        for name, version in files.items():
            _link(objects.path(version), folder / name)
        if not after.simulated:
            (folder / _SIMULATED_MARK).unlink(missing_ok=True)
        if after != before:
            home.write_json("published", after.model_dump(mode="json"))


def _with_new_runs(published: Published, ledger: Ledger) -> Published:
    """Return it with the results of each date that a run has finished since, and those without a date."""
    succeeded = dg.RunsFilter(statuses=[dg.DagsterRunStatus.SUCCESS], updated_after=published.up_to)
    runs = ledger.home.instance.get_run_records(succeeded)
    if not runs:
        return published
    finished = FinishedRuns(ledger)
    partitions = {run.dagster_run.tags.get(PARTITION_TAG, "") for run in runs}
    dates = map(date.fromisoformat, filter(is_date, partitions))
    changed = {str(day): list(_results_at(day, ledger, finished)) for day in dates}
    undated = [asset for asset, record in finished.newest.items() if not record.partition_key]
    changed[_UNDATED] = list(finished.last_of_each(undated).values())

    # Simulated results never stand among real ones. Tables of settings are neither.
    marks = {one.simulated for records in changed.values() for one in records if "release" in one.choices}
    if any("population" in tables for tables in published.versions.values()):
        marks.add(published.simulated)
    simulated = marks == {True}
    listed = {_UNDATED, *map(str, ledger.snapshots())}
    versions = dict(published.versions) if simulated == published.simulated else {}
    for key, records in changed.items():
        if simulated or not any(record.simulated for record in records):
            versions[key] = _versions(records)
    return Published(
        up_to=max(run.update_timestamp for run in runs).replace(tzinfo=UTC),
        simulated=simulated,
        versions={key: tables for key, tables in versions.items() if key in listed and tables},
    )


def _results_at(snapshot: date, ledger: Ledger, finished: FinishedRuns) -> Iterator[Record]:
    if population := finished.last("population", snapshot):
        records, _ = Results(ledger, population, finished).every_record(except_for=())
        yield from (record for record in records.values() if record.snapshot)


def _versions(records: Iterable[Record]) -> dict[str, str]:
    """Return the version of each result. Input tables are left out, since no run could build them again."""
    return {one.asset: one.version for one in records if one.suffix == TABLE and one.origin != "data"}


def _link(stored: Path, path: Path) -> None:
    """Make `path` the stored file, in one step. The scratch name is in the store, where no reader looks."""
    with suppress(FileNotFoundError):
        if path.samefile(stored):
            return
    if not stored.exists():
        return
    if os.name == "posix":  # Windows could then neither replace nor delete it
        stored.chmod(_READ_ONLY)
    scratch = stored.with_name(uuid4().hex + PARTIAL)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        scratch.hardlink_to(stored)
    except OSError:  # some file systems have no hard links
        shutil.copy(stored, scratch)
    scratch.replace(path)


def _remove(path: Path, folder: Path) -> None:
    """Delete a file, and the folders inside `folder` that this leaves empty."""
    path.unlink(missing_ok=True)
    with suppress(OSError):
        for parent in path.relative_to(folder).parents[:-1]:
            (folder / parent).rmdir()
