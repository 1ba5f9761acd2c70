"""The home: the one folder that the command line, the UI and notebooks share."""

import json
import logging
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import TypeAdapter

from fairvalue_assets.errors import UserError
from fairvalue_assets.installation import AT_IMPORT, CodeChanged, own_files, require_unchanged
from fairvalue_assets.orchestration.files import local_path, write_bytes
from fairvalue_assets.orchestration.instance import open_instance, usable_folder
from fairvalue_assets.orchestration.objects import Objects, digest
from fairvalue_assets.settings import Settings, parse_settings, read_settings_file

if TYPE_CHECKING:
    import dagster as dg
    from filelock import ReadWriteLock

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Home:
    folder: Path
    running_on: "dg.DagsterInstance | None" = None  # inside a run, the instance that launched it

    @classmethod
    def open(cls, folder: Path | str | None = None, running_on: "dg.DagsterInstance | None" = None) -> Self:
        """Return the home at `folder`, else at FAIRVALUE_HOME, else at ./data. A new one is made."""
        home = cls(local_path(folder or os.environ.get("FAIRVALUE_HOME") or "data"), running_on)
        found = home.read_json("format", int)
        if found is None:
            home.write_json("format", FORMAT_VERSION)
        elif found > FORMAT_VERSION:
            raise UserError(
                f"The home {home.folder} has format version {found}, and this FairValue reads up to "
                f"{FORMAT_VERSION}. Upgrade FairValue, or set FAIRVALUE_HOME to another folder."
            )
        return home

    @property
    def objects(self) -> Objects:
        return Objects(self.folder / "objects", self.folder / "memo" / "verified")

    @cached_property
    def dagster_folder(self) -> Path:
        """What DAGSTER_HOME must be, for as long as this process lives."""
        return usable_folder(self.folder / "dagster")

    def read_json(self, name: str, kind: Any = Any) -> Any:
        """Return the home's file `name`.json, validated as a `kind`, or None if there is none."""
        path = self.folder / f"{name}.json"
        try:
            return _adapter(kind).validate_json(path.read_bytes()) if path.exists() else None
        except ValueError:
            raise UserError(f"{path} is damaged. Restore it, or delete it and run again.") from None

    def write_json(self, name: str, value: Any) -> None:
        write_bytes(self.folder / f"{name}.json", json.dumps(value, indent=1).encode())

    def cached(self, name: str) -> Any:
        """Return what `cache` stored under that name, or None. A damaged file counts as none."""
        with suppress(UserError):
            value, checksum = self.read_json(name, tuple[Any, str]) or (None, "")
            return value if digest(value) == checksum else None
        return None

    def cache(self, name: str, value: Any) -> None:
        self.write_json(name, [value, digest(value)])

    def memoised(self, key: Any, compute: Callable[[], Any]) -> Any:
        """Return `compute()`, which must depend only on `key` and the installed code.

        The value is kept on disk, so that the next command need not import that code.
        """
        name = f"memo/{digest([key, AT_IMPORT])}"
        if (value := self.cached(name)) is None:
            value = compute()
            with suppress(OSError, CodeChanged):  # a read-only home, or code of two versions
                require_unchanged(own_files())
                self.cache(name, value)
        return value

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Hold a shared lock, as every run does, so that `prune` cannot delete files from under it."""
        with self._runs_lock().read_lock():
            yield

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Hold the home with no run in flight. It polls, as a queued writer would block a run's workers."""
        lock = self._runs_lock()
        for attempt in count():
            with suppress(TimeoutError):
                held = lock.acquire_write(blocking=False)
                break
            if attempt == 0:
                logging.getLogger("fairvalue").warning("Waiting for the runs on this home to finish.")
            time.sleep(0.5)
        with held:
            yield

    def lock(self, key: str) -> AbstractContextManager[Any]:
        """Return a lock that one process holds at a time. The system frees it if that process dies."""
        from filelock import FileLock

        return FileLock(self.folder / "memo" / "locks" / key)

    def _runs_lock(self) -> "ReadWriteLock":
        from filelock import ReadWriteLock

        return ReadWriteLock(self.folder / "runs.lock", is_singleton=False)

    def settings(self, overrides: Mapping[str, Any] | None = None) -> Settings:
        """Return the settings: `overrides` first, then the home's settings.toml, then the defaults."""
        path = self.folder / "settings.toml"
        from_file = read_settings_file(path) if path.exists() else {}
        return parse_settings({**from_file, **(overrides or {})})

    @cached_property
    def instance(self) -> "dg.DagsterInstance":
        return self.running_on or open_instance(self.dagster_folder)


_adapter = cache(TypeAdapter)
