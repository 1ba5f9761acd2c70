"""FairValue's files and the installed libraries, as they stood when this process imported the package.

Code versions are read from disk, while Python goes on running what it has imported. After an edit or an
upgrade the two differ, and a result would be stored under the version of code that never made it.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

from fairvalue_assets.errors import UserError

PACKAGE_FOLDER = Path(__file__).resolve().parent
Stamp = tuple[int, int, int] | None  # None for a file that is gone


class CodeChanged(UserError):
    """The code on disk is no longer the code that this process runs."""


def holds_libraries(folder: Path) -> bool:
    return folder.name in ("site-packages", "dist-packages")


def own_files() -> list[Path]:
    return sorted(path for path in PACKAGE_FOLDER.rglob("*.*") if path.suffix != ".pyc")


def _stamp(file: Path) -> Stamp:
    try:
        stat = file.stat()
    except FileNotFoundError:
        return None
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


_first_stamps = {file: _stamp(file) for file in own_files()}  # a user's files join when they are first seen
# Each folder is named after its library and version, so an upgrade removes it.
_LIBRARIES = sorted(
    info for folder in map(Path, sys.path) if holds_libraries(folder) for info in folder.glob("*.dist-info")
)
AT_IMPORT = repr([_first_stamps, _LIBRARIES])


def require_unchanged(files: Iterable[Path]) -> None:
    """Raise if one of the files has been edited, or a library replaced, since it was imported."""
    edited = [file for file in files if _first_stamps.setdefault(file, _stamp(file)) != _stamp(file)]
    replaced = [info.stem for info in _LIBRARIES if not info.exists()]
    if changed := [*edited, *replaced]:
        raise CodeChanged(
            f"{changed[0]} has changed since this process imported it, so it would compute with old code. "
            "Restart the notebook's kernel or the worker, or give the command again. Finished steps are kept."
        )
