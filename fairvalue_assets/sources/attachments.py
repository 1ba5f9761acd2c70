"""Files that a user gives beside the release. Their parsed tables are archived under their content's hash."""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.orchestration.code import code_of
from fairvalue_assets.orchestration.files import local_path
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.objects import digest

log = logging.getLogger("fairvalue")


@dataclass(frozen=True)
class Attachment:
    name: str  # of the run's choice that holds its id
    title: str  # a plural
    read: Callable[..., dict[str, pl.DataFrame]]  # given each path
    description: str  # for `--help` and the Launchpad
    node: str  # what stands for the files in Dagster's graph
    readers: tuple[str, ...]  # the assets that open them
    files: Callable[[Path], list[Path]] = lambda path: [path]
    metavar: str = "FILE"
    several: bool = False  # whether the option may be repeated. Its paths are then joined by `os.pathsep`.

    @property
    def option(self) -> str:
        """On the command line, and the name of its folder in the home."""
        return self.name.replace("_", "-")

    def paths(self, given: Path | str) -> list[Path]:
        """Return the absolute paths that the option's value names."""
        names = str(given).split(os.pathsep) if self.several else [str(given)]
        return [local_path(name) for name in names if name]

    def exists(self, given: Path | str) -> bool:
        return all(path.exists() for path in self.paths(given))

    def located(self, given: Path | str) -> str:
        """Return the one spelling of the value, which holds from any working folder."""
        return os.pathsep.join(map(str, self.paths(given)))

    def take(self, home: Home, given: Path | str) -> str:
        """Archive what the files hold now. Nothing is read if neither they nor the reader has changed."""
        if known := self.known(home, given):
            return known
        log.info("Reading the %s at %s", self.title, ", ".join(map(str, self.paths(given))))
        stamp = self._stamp(home, given)
        tables = self.read(*self.paths(given))
        code_of(self.read).require_unchanged()
        if self._stamp(home, given) != stamp:
            raise UserError(f"{given} changed while it was being read. Run again once it is complete.")
        versions = {name: home.objects.put_table(table) for name, table in tables.items()}
        content_id = digest(versions)
        home.write_json(f"{self.option}/{content_id}", versions)
        home.cache(self._note(given), {"stamp": stamp, "id": content_id})
        return content_id

    def known(self, home: Home, given: Path | str) -> str | None:
        """Return the id last taken from these files, if nothing has changed since."""
        last = home.cached(self._note(given))
        is_unchanged = last and last["stamp"] == self._stamp(home, given)
        return last["id"] if is_unchanged and self.kept(home, last["id"]) else None

    def kept(self, home: Home, content_id: str) -> bool:
        versions = self._versions(home, content_id)
        return bool(versions) and all(map(home.objects.intact, versions.values()))

    def table(self, home: Home, content_id: str, name: str) -> pl.DataFrame:
        if not self.kept(home, content_id):
            raise UserError(
                f"The {self.title} {content_id} are not in this home. Run with --{self.option} again."
            )
        return home.objects.table(self._versions(home, content_id)[name])

    def holds(self, home: Home, content_id: str, name: str) -> bool:
        return name in self._versions(home, content_id)

    def archived_versions(self, home: Home) -> set[str]:
        notes = home.folder.glob(f"{self.option}/*.json")
        return {version for note in notes for version in self._versions(home, note.stem).values()}

    def _versions(self, home: Home, content_id: str) -> dict[str, str]:
        return home.read_json(f"{self.option}/{content_id}", dict[str, str]) or {}

    def _note(self, given: Path | str) -> str:
        return f"{self.option}/folders/{digest(self.located(given))}"

    def _stamp(self, home: Home, given: Path | str) -> str:
        """It changes with the files, or with the code that reads them."""
        stats: dict[str, os.stat_result] = {}
        for path in self.paths(given):
            try:
                stats |= {str(file): file.stat() for file in self.files(path)}
            except OSError as error:
                raise UserError(f"Cannot read {path}, given as --{self.option}: {error.strerror}.") from None
        state = {name: (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats.items()}
        return digest([state, home.memoised(self.name, lambda: code_of(self.read).version)])
