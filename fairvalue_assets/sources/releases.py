"""The manifests of archived releases, and whether a source has changed. Light, since `show` imports it."""

import re
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path
from typing import Self
from uuid import uuid4

from pydantic import BaseModel, model_validator

from fairvalue_assets.errors import UserError
from fairvalue_assets.orchestration.files import local_path
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.objects import digest
from fairvalue_assets.sources.download import is_url, published_versions

PUBLIC_BUCKET = "https://pub-e682421888d945d684bcae8890b0ec20.r2.dev/data"
PINNED_DATE = date(2026, 6, 12)
PINNED_PLAYERS = 50_149
PINNED_ROWS = {"appearances": 1_894_350, "player_valuations": 656_301, "games": 88_958, "transfers": 175_165}
_PINNED_TOLERANCE = 0.001
_RECENT_DAYS = 60  # two monthly runs without a new valuation
TABLES = (
    "players",
    "competitions",
    "clubs",
    "games",
    "transfers",
    "player_valuations",
    "game_events",
    "appearances",
)


class Release(BaseModel, frozen=True):
    id: str  # a hash of the parsed tables, whatever files they came in
    source: str
    tables: dict[str, str]  # each table's version in the home's objects
    rows: dict[str, int]
    set_aside: dict[str, int]
    fell_from: dict[str, int] = {}  # the previous release's row counts, where they were higher
    last_valuation: date
    has_pinned_checksums: bool = False
    simulated: bool
    archived_at: datetime

    @model_validator(mode="after")
    def _names_its_own_tables(self) -> Self:
        if self.id != digest(self.tables):
            raise ValueError("the id is not that of the tables")
        return self

    @property
    def pinned(self) -> bool:
        """Whether it is the published study's release: its very files, or its counts in any other form."""
        if self.has_pinned_checksums:
            return True
        rows_read = {name: count + self.set_aside[name] for name, count in self.rows.items()}
        if self.last_valuation != PINNED_DATE or rows_read["players"] != PINNED_PLAYERS:
            return False
        return all(
            abs(rows_read[name] / count - 1) <= _PINNED_TOLERANCE for name, count in PINNED_ROWS.items()
        )

    def age_in_words(self, today: date) -> str | None:
        """Return a sentence on how old the release is, or None while it is recent."""
        days = (today - self.last_valuation).days
        if days <= _RECENT_DAYS:
            return None
        months = round(days / 30.44)
        age = f"{months} months" if months < 24 else f"{days / 365.25:.1f} years"
        return f"The release is {age} old: its valuations end on {self.last_valuation}."

    def is_kept(self, home: Home) -> bool:
        """Return whether the home still has its manifest and all of its tables, undamaged."""
        if not home.read_json(f"releases/{self.id}"):
            return False
        return all(home.objects.intact(version) for version in self.tables.values())


def list_releases(home: Home) -> list[Release]:
    """Return the archived releases, oldest first."""
    found = [home.read_json(f"releases/{file.stem}", Release) for file in home.folder.glob("releases/*.json")]
    return sorted(found, key=lambda release: (release.archived_at, release.id))


def load_release(home: Home, id_or_prefix: str) -> Release:
    known = list_releases(home)
    prefix = id_or_prefix.strip().lower()
    matches = [release for release in known if prefix and release.id.startswith(prefix)]
    if len(matches) == 1:
        return matches[0]
    problem = "More than one archived release starts with" if matches else "There is no archived release"
    listed = (
        f"  {release.id}  valuations to {release.last_valuation}, from {release.source}"
        for release in matches or known
    )
    advice = "Choose from:" if known else "`fairvalue run --source` archives one."
    raise UserError(f"{problem} {id_or_prefix!r}. {advice}", *listed)


def table_of(file_name: str) -> str | None:
    """Return the table that a file of this name holds, or None if we do not read its kind."""
    match = re.fullmatch(r"(.+)\.(csv|csv\.gz|parquet)", file_name.lower())
    return match[1] if match else None


def locate(source: str) -> str:
    """Return the source as a URL or an absolute path, which holds from any working directory."""
    if not source.strip():
        raise UserError("The source is empty. Give --source a folder, a zip or an http(s) URL.")
    return source.rstrip("/") if is_url(source) else str(local_path(source))


def source_stamp(source: str) -> str:
    """Return a hash that changes when the source does. No table is read for it."""
    source = locate(source)
    if is_url(source):
        versions = published_versions(source, TABLES)
        return digest(versions) if all(versions) else uuid4().hex  # a server that cannot say is never trusted
    path = Path(source)
    if not path.exists():
        raise UserError(f"The source {path} does not exist. Give --source a folder, a zip or an http(s) URL.")
    try:
        inside = [*path.iterdir(), *path.glob("*/*")] if path.is_dir() else []
        files = [file for file in inside if table_of(file.name) in TABLES] or [path]
        stats = {str(file): file.stat() for file in files}
    except OSError as error:
        raise UserError(f"Cannot read the source: {error}") from None
    return digest({name: (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats.items()})


class SourceRead(BaseModel):
    """The release that a source gave when it was last read. It holds while both hashes do."""

    release: Release
    stamp: str  # the source's `source_stamp`
    reader: str  # the version of the code that read it


def last_read(home: Home, source: str) -> SourceRead | None:
    name = f"sources/{digest(locate(source))}"
    with suppress(UserError):  # a damaged note only costs a second reading
        return home.read_json(name, SourceRead)
    return None


def record_read(home: Home, read: SourceRead) -> None:
    home.write_json(f"releases/{read.release.id}", read.release.model_dump(mode="json"))
    home.write_json(f"sources/{digest(read.release.source)}", read.model_dump(mode="json"))


def known_release(home: Home, source: str) -> Release | None:
    """Return the release last read from this source, or None if the source has changed since."""
    last = last_read(home, source)
    return last.release if last and last.stamp == source_stamp(source) else None
