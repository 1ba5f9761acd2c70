"""Deleting old outputs. Their records stay in Dagster's event log."""

import re
import shutil
import time
from itertools import islice

from fairvalue_assets.lineage.current import ATTACHMENTS
from fairvalue_assets.lineage.experiments import every_ledger
from fairvalue_assets.lineage.lookup import versions
from fairvalue_assets.sources.releases import list_releases
from fairvalue_assets.store.files import PARTIAL
from fairvalue_assets.store.home import Home
from fairvalue_assets.store.records import Ledger

_ABANDONED_AFTER_SECONDS = 24 * 3600


def prune(home: Home, keep: int) -> tuple[int, int]:
    """Keep each asset's last `keep` versions a snapshot, what they descend from, and every archived input.

    The caller must have the home alone. Returns the files and bytes freed.
    """
    ledgers = every_ledger(home)
    records = {
        one.event: one for ledger in ledgers for asset in ledger.assets() for one in ledger.records(asset)
    }
    places = {(Ledger(home, one.experiment), one.asset, one.snapshot) for one in records.values()}
    events = [record.event for place in places for record in islice(versions(*place), keep)]
    events += [record.event for place in places if (record := Ledger.latest(*place))]
    kept = set(events)
    for event in events:
        parents = {link.event for link in records[event].inputs if not link.previous} & records.keys() - kept
        kept |= parents
        events += parents

    wanted = {records[event].version for event in kept}
    wanted |= {old.version for old in records.values() if old.origin == "setting"}  # `why` reads them
    wanted |= {version for release in list_releases(home) for version in release.tables.values()}
    wanted |= {version for kind in ATTACHMENTS.values() for version in kind.archived_versions(home)}
    stored = (path for path in home.objects.folder.glob("*") if path.suffix != PARTIAL)
    unwanted = [path for path in stored if re.split(r"\W", path.name)[0] not in wanted]  # sweeps' steps too
    freed = sum(path.stat().st_size for path in unwanted)
    for path in unwanted:
        path.unlink()
    _clear_scratch(home)
    return len(unwanted), freed


def _clear_scratch(home: Home) -> None:
    """Remove what killed runs left half-written."""
    for path in [*home.folder.glob(f"*{PARTIAL}"), *home.folder.glob(f"*/*{PARTIAL}")]:
        if path.exists() and time.time() - path.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
