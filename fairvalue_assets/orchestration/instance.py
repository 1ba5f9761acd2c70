"""The home's Dagster instance, wherever the home is."""

import atexit
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import TYPE_CHECKING

from fairvalue_assets.errors import REPAIR, UserError
from fairvalue_assets.orchestration.files import PARTIAL, write_bytes

if TYPE_CHECKING:
    import dagster as dg

_CONFIG = Path(__file__).with_name("dagster.yaml")
_DATABASES = ("history/runs.db", "history/runs/index.db")  # of runs, and of their events


def reachable(folder: Path) -> Path:
    """The instance's folder, made if it is new, or a stand-in where Dagster could not open it."""
    if not (folder / _CONFIG.name).exists():
        _create(folder)
    _require_both_databases(folder)
    if os.access(folder, os.W_OK):
        return _plainly_named(folder)
    # Dagster writes to its databases even to read them. Each run's own log is not needed.
    copy = _scratch()
    for pattern in (_CONFIG.name, *(f"{name}*" for name in _DATABASES)):
        for file in folder.glob(pattern):
            write_bytes(copy / file.relative_to(folder), file.read_bytes())
    return copy


def open_instance(folder: Path) -> "dg.DagsterInstance":
    import dagster as dg

    # Given a folder, this opens the lasting instance there. `DagsterInstance.get` reads only DAGSTER_HOME.
    return dg.DagsterInstance.local_temp(str(folder))


def _require_both_databases(folder: Path) -> None:
    """Dagster would put an empty one in place of a lost one, and the home would seem never to have run."""
    has_runs = any(log.stem != "index" for log in folder.glob("history/runs/*.db"))  # each run has its own
    for database in (folder / name for name in _DATABASES):
        if has_runs and not (database.exists() and database.stat().st_size):
            raise UserError(f"{database} is missing or empty. {REPAIR}")


def _create(folder: Path) -> None:
    """Build Dagster's databases aside, so that neither a kill nor a second run meets half of them."""
    with TemporaryDirectory(dir=folder.parent, suffix=PARTIAL) as scratch:
        new = Path(scratch, folder.name)
        write_bytes(new / _CONFIG.name, _CONFIG.read_bytes())
        with open_instance(_plainly_named(new)) as instance:
            instance.get_asset_keys()
            instance.get_run_records(limit=1)
        try:
            new.rename(folder)
        except OSError:  # another run, or `dagster dev`, made the folder first
            write_bytes(folder / _CONFIG.name, _CONFIG.read_bytes())


def _plainly_named(folder: Path) -> Path:
    """Dagster puts paths into database URLs unescaped, where these signs would lead elsewhere."""
    if not any(sign in str(folder) for sign in "%?"):
        return folder
    link = _scratch() / folder.name
    link.symlink_to(folder, target_is_directory=True)
    return link


def _scratch() -> Path:
    folder = mkdtemp(prefix="fairvalue-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
