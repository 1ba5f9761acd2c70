"""Deleting old outputs. Their records stay in Dagster's event log."""

import shutil
import time
from itertools import islice

from fairvalue_assets.lineage.current import ATTACHMENTS
from fairvalue_assets.lineage.lookup import versions
from fairvalue_assets.sources.releases import list_releases
from fairvalue_assets.store.files import PARTIAL
from fairvalue_assets.store.records import Ledger

_ABANDONED_AFTER_SECONDS = 24 * 3600


def prune(ledger: Ledger, keep: int) -> tuple[int, int]:
    """Keep each asset's last `keep` versions a snapshot, what they descend from, and every archived input.

    The caller must have the home alone. Returns the files and bytes freed.
    """
    home = ledger.home
    records = {record.event: record for asset in ledger.assets() for record in ledger.records(asset)}
    places = {(record.asset, record.snapshot) for record in records.values()}
    events = [record.event for place in places for record in islice(versions(ledger, *place), keep)]
    events += [record.event for place in places if (record := ledger.latest(*place))]
    kept = set(events)
    for event in events:
        parents = {link.event for link in records[event].inputs if not link.previous} & records.keys() - kept
        kept |= parents
        events += parents

    wanted = {records[event].version for event in kept}
    wanted |= {old.version for old in records.values() if old.origin == "setting"}  # `why` reads them
    wanted |= {version for release in list_releases(home) for version in release.tables.values()}
    wanted |= {version for kind in ATTACHMENTS.values() for version in kind.archived_versions(home)}
    unwanted = {
        ledger.path(old)
        for old in records.values()
        if old.version not in wanted and ledger.path(old).exists()
    }
    freed = sum(path.stat().st_size for path in unwanted)
    for path in unwanted:
        path.unlink()
    _sweep_scratch(ledger)
    return len(unwanted), freed


def _sweep_scratch(ledger: Ledger) -> None:
    """Remove what killed runs left half-written."""
    for path in [*ledger.home.folder.glob(f"*{PARTIAL}"), *ledger.home.folder.glob(f"*/*{PARTIAL}")]:
        if path.exists() and time.time() - path.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
