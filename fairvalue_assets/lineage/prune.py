"""Deleting old outputs, and what is remembered of them."""

import re
import shutil
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from fairvalue_assets.errors import REPAIR, UserError
from fairvalue_assets.lineage.defaults import ATTACHMENTS
from fairvalue_assets.lineage.finished import FinishedRuns
from fairvalue_assets.lineage.ledgers import every_ledger
from fairvalue_assets.lineage.lookup import versions_among
from fairvalue_assets.lineage.prune_log import prune_log, require_every_run
from fairvalue_assets.lineage.stable_tables import Published
from fairvalue_assets.orchestration.files import PARTIAL
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Ledger, Record
from fairvalue_assets.sources.releases import list_releases

_ABANDONED_AFTER_SECONDS = 24 * 3600


class Pruned(NamedTuple):
    outputs: int
    runs: int
    bytes_freed: int


def prune(home: Home, keep: int) -> Pruned:
    """Keep each asset's last `keep` versions a snapshot, what they descend from, and every archived input.

    The caller must have the home alone.
    """
    size_before = _size_of(home)
    ledgers = every_ledger(home)
    records = {
        one.event: one for ledger in ledgers for asset in ledger.assets() for one in ledger.records(asset)
    }
    latest = [record for ledger in ledgers for record in _latest_versions(ledger, records.values(), keep)]
    kept = [records[event] for event in _with_ancestors({record.event for record in latest}, records)]
    needed = {record.run_id for record in kept}

    wanted = {record.version for record in kept} | set(Published.of(home).files().values())
    # `why` reads the settings of every run that stays.
    wanted |= {one.version for one in records.values() if one.origin == "setting" and one.run_id in needed}
    unwanted = _stored_except(home, wanted | _archived_versions(home))  # sweeps' steps too
    for path in unwanted:
        path.unlink()
    _clear_memo(home)
    _clear_scratch(home)
    runs = prune_log(home, {record.run_id for record in records.values()}, needed, keep)
    return Pruned(len(unwanted), runs, max(0, size_before - _size_of(home)))


def require_whole_log(home: Home) -> None:
    """Refuse to prune by a log that has lost its events, as every table would then look unwanted."""
    require_every_run(home)
    if not home.instance.get_asset_keys() and _stored_except(home, _archived_versions(home)):
        raise UserError("Nothing was deleted: the event log names none of this home's tables.", REPAIR)


def _latest_versions(ledger: Ledger, records: Iterable[Record], keep: int) -> Iterator[Record]:
    """Yield each partition's last `keep` versions, and the one that commands read, which may be older."""
    finished = FinishedRuns(ledger)
    by_place = defaultdict(list)
    for record in sorted(records, key=lambda one: -one.event):
        if record.experiment == ledger.experiment:
            by_place[record.asset, record.partition_key].append(record)
    for newest_first in by_place.values():
        yield from islice(versions_among(newest_first), keep)
        yield newest_first[0]
        yield from islice(filter(finished.includes, newest_first), 1)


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
    return [path for path in stored if _version_in(path) not in wanted]


def _clear_memo(home: Home) -> None:
    """Remove all but what is remembered of the outputs that are kept. The rest is cheap to work out."""
    memo = home.folder / "memo"
    stored = {_version_in(path) for path in home.objects.folder.glob("*")}
    for path in memo.glob("*.json"):
        output = home.cached(f"memo/{path.stem}")
        if not (isinstance(output, dict) and output.get("version") in stored):
            path.unlink()
    marks = [path for path in home.objects.marks.glob("*") if _version_in(path) not in stored]
    for path in [*marks, *memo.glob("locks/*")]:
        path.unlink()


def _version_in(path: Path) -> str:
    return re.split(r"\W", path.name)[0]


def _size_of(home: Home) -> int:
    """Return the bytes in the folders that pruning clears."""
    paths = (path for name in ("objects", "memo", "dagster") for path in (home.folder / name).rglob("*"))
    return sum(path.stat().st_size for path in paths if path.is_file())


def _clear_scratch(home: Home) -> None:
    """Remove what killed runs left half-written."""
    for path in [*home.folder.glob(f"*{PARTIAL}"), *home.folder.glob(f"*/*{PARTIAL}")]:
        if path.exists() and time.time() - path.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
