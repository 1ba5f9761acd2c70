"""Taking a Big Five folder: its parsed tables are archived in the home under the hash of their content."""

import logging
from pathlib import Path

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.sources.releases import TABLES, table_of
from fairvalue_assets.store.code import code_of
from fairvalue_assets.store.home import Home
from fairvalue_assets.store.objects import digest

log = logging.getLogger("fairvalue")


def take_big_five(home: Home, folder: Path) -> str:
    """Archive what the folder holds now. Nothing is read if neither it nor this reader has changed."""
    folder = folder.expanduser().resolve()
    if known := known_big_five(home, folder):
        return known

    from fairvalue_assets.pricing.folder import read_folder

    log.info("Reading the FBref tables at %s", folder)
    files, stamp = _look(folder)
    tables = read_folder(folder, files)
    if _look(folder)[1] != stamp:
        raise UserError(f"{folder} changed while it was being read. Run again once it is complete.")
    versions = {name: home.objects.put_table(table) for name, table in tables.items()}
    content_id = digest(versions)
    home.remember(f"big-five/{content_id}", versions)
    home.cache(_note(folder), {"stamp": stamp, "id": content_id})
    return content_id


def known_big_five(home: Home, folder: Path) -> str | None:
    """The id last taken from this folder, if nothing has changed since."""
    last = home.cached(_note(folder))
    return last["id"] if last and last["stamp"] == _look(folder)[1] and _is_kept(home, last["id"]) else None


def _note(folder: Path) -> str:
    return f"big-five/folders/{digest(str(folder))}"


def archived_table(home: Home, content_id: str, name: str) -> pl.DataFrame:
    if not _is_kept(home, content_id):
        raise UserError(f"The FBref tables {content_id} are not in this home. Run with --big-five DIR again.")
    return home.objects.table(home.recall(f"big-five/{content_id}")[name])


def _is_kept(home: Home, content_id: str) -> bool:
    versions = home.recall(f"big-five/{content_id}", dict[str, str])
    return bool(versions) and all(map(home.objects.intact, versions.values()))


def _look(folder: Path) -> tuple[list[Path], str]:
    """The folder's tables, and a stamp that changes with them or with the code that reads them."""
    try:
        stats = {
            file: file.stat()
            for file in sorted(folder.iterdir())
            if table_of(file.name) not in (None, *TABLES) and not file.name.startswith((".", "~$"))
        }
    except OSError as error:
        raise UserError(
            f"Cannot read {folder}: {error.strerror}. Give --big-five a folder of FBref tables."
        ) from None
    state = {file.name: (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in stats.items()}
    return list(stats), digest([state, code_of(take_big_five).version])
