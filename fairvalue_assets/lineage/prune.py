"""Deleting old outputs. Their records stay in Dagster's event log."""

import re
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path

import dagster as dg

from fairvalue_assets.errors import REPAIR, UserError
from fairvalue_assets.lineage.defaults import ATTACHMENTS
from fairvalue_assets.lineage.finished import FinishedRuns
from fairvalue_assets.lineage.ledgers import every_ledger
from fairvalue_assets.lineage.lookup import versions
from fairvalue_assets.orchestration.files import PARTIAL
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Ledger, Record
from fairvalue_assets.sources.releases import list_releases

_ABANDONED_AFTER_SECONDS = 24 * 3600
_PAGE = 1000


def prune(home: Home, keep: int) -> tuple[int, int]:
    """Keep each asset's last `keep` versions a snapshot, what they descend from, and every archived input.

    The caller must have the home alone. Returns the files and bytes freed.
    """
    ledgers = every_ledger(home)
    records = {
        one.event: one for ledger in ledgers for asset in ledger.assets() for one in ledger.records(asset)
    }
    latest = [record for ledger in ledgers for record in _latest_versions(ledger, records.values(), keep)]
    kept = _with_ancestors({record.event for record in latest}, records)

    wanted = {records[event].version for event in kept}
    wanted |= {old.version for old in records.values() if old.origin == "setting"}  # `why` reads them
    unwanted = _stored_except(home, wanted | _archived_versions(home))  # sweeps' steps too
    freed = sum(path.stat().st_size for path in unwanted)
    for path in unwanted:
        path.unlink()
    _clear_scratch(home)
    return len(unwanted), freed


def require_whole_log(home: Home) -> None:
    """Refuse to prune by a log that has lost its events, as every table would then look unwanted."""
    instance = home.instance
    succeeded = instance.get_run_records(dg.RunsFilter(statuses=[dg.DagsterRunStatus.SUCCESS]))
    on_record: set[str] = set()
    cursor, has_more = None, True
    while has_more:
        page = instance.fetch_run_status_changes(dg.DagsterEventType.RUN_SUCCESS, _PAGE, cursor)
        on_record.update(event.run_id for event in page.records)
        cursor, has_more = page.cursor, page.has_more
    if lost := {record.dagster_run.run_id for record in succeeded} - on_record:
        raise UserError(f"Nothing was deleted: the event log lacks {len(lost)} of this home's runs.", REPAIR)
    if not instance.get_asset_keys() and _stored_except(home, _archived_versions(home)):
        raise UserError("Nothing was deleted: the event log names none of this home's tables.", REPAIR)


def _latest_versions(ledger: Ledger, records: Iterable[Record], keep: int) -> Iterator[Record]:
    """Yield each partition's last `keep` versions, and the one that commands read, which may be older."""
    finished = FinishedRuns(ledger)
    places = {(one.asset, one.partition_key) for one in records if one.experiment == ledger.experiment}
    for asset, partition in places:
        yield from islice(versions(ledger, asset, partition), keep)
        yield from islice(ledger.records(asset, partition), 1)
        yield from islice(filter(finished.includes, ledger.records(asset, partition)), 1)


def _with_ancestors(events: set[int], records: Mapping[int, Record]) -> set[int]:
    """Return these events, and those of every record that they descend from."""
    found, pending = set(events), list(events)
    while pending:
        links = records[pending.pop()].inputs
        parents = {link.event for link in links if not link.previous and link.event in records} - found
        found |= parents
        pending += parents
    return found


def _archived_versions(home: Home) -> set[str]:
    releases = {version for release in list_releases(home) for version in release.tables.values()}
    return releases.union(*(kind.archived_versions(home) for kind in ATTACHMENTS.values()))


def _stored_except(home: Home, wanted: set[str]) -> list[Path]:
    """Return the stored files whose versions are not wanted."""
    stored = (path for path in home.objects.folder.glob("*") if path.suffix != PARTIAL)
    return [path for path in stored if re.split(r"\W", path.name)[0] not in wanted]


def _clear_scratch(home: Home) -> None:
    """Remove what killed runs left half-written."""
    for path in [*home.folder.glob(f"*{PARTIAL}"), *home.folder.glob(f"*/*{PARTIAL}")]:
        if path.exists() and time.time() - path.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
