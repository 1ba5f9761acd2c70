"""The home's Dagster instance, wherever the home is."""

import atexit
import os
import re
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


def usable_folder(folder: Path) -> Path:
    """Return a path at which Dagster can open the instance in `folder`, which is made if it is new.

    For a read-only home, that is a temporary copy.
    """
    if not (folder / _CONFIG.name).exists():
        _create(folder)
    _require_both_databases(folder)
    if os.access(folder, os.W_OK):
        return _url_safe(folder)
    # Dagster writes to its databases even to read them. Each run's own log is not needed.
    copy = _scratch()
    for pattern in (_CONFIG.name, *(f"{name}*" for name in _DATABASES)):
        for file in folder.glob(pattern):
            write_bytes(copy / file.relative_to(folder), file.read_bytes())
    return copy


def set_log_level(folder: Path) -> None:
    """Give the instance the level of logging that a new one has, if an earlier FairValue made it without."""
    config = (folder / _CONFIG.name).read_text(encoding="utf-8")
    if not re.search(r"^python_logs\b", config, re.MULTILINE):
        write_bytes(folder / _CONFIG.name, f"{config}\npython_logs:\n  python_log_level: INFO\n".encode())


def open_instance(folder: Path) -> "dg.DagsterInstance":
    import dagster as dg

    # Given a folder, this opens the lasting instance there. `DagsterInstance.get` reads only DAGSTER_HOME.
    return dg.DagsterInstance.local_temp(str(folder))


def _require_both_databases(folder: Path) -> None:
    """Raise a UserError if one is lost. Dagster would make an empty one, as if nothing had ever run."""
    has_runs = any(log.stem != "index" for log in folder.glob("history/runs/*.db"))  # each run has its own
    for database in (folder / name for name in _DATABASES):
        if has_runs and not (database.exists() and database.stat().st_size):
            raise UserError(f"{database} is missing or empty. {REPAIR}")


def _create(folder: Path) -> None:
    """Build Dagster's databases aside, so that neither a kill nor a second run meets half of them."""
    with TemporaryDirectory(dir=folder.parent, suffix=PARTIAL) as scratch:
        new = Path(scratch, folder.name)
        write_bytes(new / _CONFIG.name, _CONFIG.read_bytes())
        with open_instance(_url_safe(new)) as instance:
            instance.get_asset_keys()
            instance.get_run_records(limit=1)
        try:
            new.rename(folder)
        except OSError:  # another run, or `dagster dev`, made the folder first
            write_bytes(folder / _CONFIG.name, _CONFIG.read_bytes())


def _url_safe(folder: Path) -> Path:
    """Return the folder, or a link to it if its path has % or ?, which Dagster puts into URLs unescaped."""
    if not any(sign in str(folder) for sign in "%?"):
        return folder
    link = _scratch() / folder.name
    link.symlink_to(folder, target_is_directory=True)
    return link


def _scratch() -> Path:
    """Return a new folder that is deleted when the process ends."""
    folder = mkdtemp(prefix="fairvalue-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
