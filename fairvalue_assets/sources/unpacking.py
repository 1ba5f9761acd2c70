"""From a folder, a zip or a download to validated tables in the home."""

import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.orchestration.files import PARTIAL
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.objects import digest
from fairvalue_assets.simulation.mark import SIMULATED_MARK
from fairvalue_assets.sources.cells import File, open_sheet
from fairvalue_assets.sources.download import download, has_pinned_checksums, is_url
from fairvalue_assets.sources.reader import Parsed, find_table, read_table
from fairvalue_assets.sources.releases import (
    TABLES,
    Release,
    table_of,
)
from fairvalue_assets.sources.schemas import RAW_SCHEMAS

_OPTIONAL = ("current_club_id", "player_club_domestic_competition_id", "country_of_birth")
_MAY_BE_EMPTY = ("transfers", "game_events", "clubs")
_TIDY = {
    "players": [
        pl.col("position", "sub_position").str.to_titlecase().replace("Missing", None),
        pl.col("foot").str.to_lowercase(),
    ],
    "player_valuations": [pl.col("current_club_id").replace(-1, None)],
    "competitions": [pl.col("type").str.to_lowercase()],
}


def read_release(home: Home, source: str) -> Release:
    with _opened(home, source) as folder:
        return _archive(home, source, _find_tables(folder, source))


def read_raw(name: str, path: File) -> Parsed:
    """Return one of upstream's tables, with keywords in one case and stand-ins for no value made null."""
    only = None
    if name == "game_events":
        only = (pl.col("type").str.to_lowercase() == "substitutions") & pl.col("player_in_id").is_not_null()
    table, set_aside = read_table(path, RAW_SCHEMAS[name], optional=_OPTIONAL, only=only)
    if table.is_empty() and name not in _MAY_BE_EMPTY:
        raise UserError(f"{path.name} has a header but no rows.")
    return Parsed(table.with_columns(_TIDY.get(name, [])), set_aside)


@contextmanager
def _opened(home: Home, source: str) -> Iterator[File]:
    """Yield the source as a folder. A zip is read in place, so nothing in it is ever written to disk."""
    with ExitStack() as stack:
        path = Path(source)
        if is_url(source):
            scratch = stack.enter_context(TemporaryDirectory(dir=home.folder, suffix=PARTIAL))
            path = download(source, TABLES, Path(scratch))
        if path.is_dir():
            yield path
            return
        try:
            archive = stack.enter_context(zipfile.ZipFile(path))
        except (OSError, zipfile.BadZipFile) as error:
            raise UserError(
                f"{source} is neither a folder nor a whole zip: it may be truncated ({error}). "
                "Give --source the folder or zip that holds all the tables."
            ) from None
        yield zipfile.Path(archive)


def _find_tables(root: File, source: str) -> dict[str, File]:
    """Return each table's file. They stand together: at the top, or in the one subfolder with players."""
    folder = root
    if not any(table_of(file.name) in TABLES for file in root.iterdir()):
        folders = _subfolders_with_players(root)
        if len(folders) > 1:
            raise UserError(f"{source} holds more than one release: {', '.join(sorted(map(str, folders)))}.")
        folder = folders[0] if folders else root
    files = {name: file for name in TABLES if (file := find_table(folder, name))}
    if missing := [name for name in TABLES if name not in files]:
        raise UserError(
            f"{source} has no file for {', '.join(missing)}. "
            f"Each table needs one, such as {missing[0]}.csv, .csv.gz or .parquet."
        )
    for file in files.values():
        open_sheet(file)  # one that is too large, or no table at all, is refused before any is read
    return files


def _subfolders_with_players(root: File) -> list[File]:
    """Return the subfolders that hold a players table."""
    if isinstance(root, Path):  # one level down only, as a folder may be a whole disk
        files = [file.relative_to(root) for file in root.glob("*/*")]
    else:
        files = [Path(name) for name in root.root.namelist()]
    folders = {file.parent.as_posix() for file in files if table_of(file.name) == "players"}
    return [root / folder for folder in folders]


def _archive(home: Home, source: str, files: dict[str, File]) -> Release:
    versions, rows, set_aside = {}, {}, {}
    for name, file in files.items():
        table, set_aside[name] = read_raw(name, file)
        versions[name] = home.objects.put_table(table)
        rows[name] = table.height
        if name == "player_valuations":
            last_valuation = table.select(pl.max("date")).item()
        if name == "competitions":
            simulated = SIMULATED_MARK in table["competition_id"]
        del table  # so that only one is in memory at a time
    return Release(
        id=digest(versions),
        source=source,
        tables=versions,
        rows=rows,
        set_aside=set_aside,
        last_valuation=last_valuation,
        has_pinned_checksums=has_pinned_checksums(files),
        simulated=simulated,
        archived_at=datetime.now(UTC),
    )
