"""Putting an export into a folder, so that a kill mixes no two exports and nobody's work is lost."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path

from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.experiments.manifest import MANIFEST, Manifest, read_manifest
from fairvalue_assets.lineage.experiments.verify import State, file_states
from fairvalue_assets.orchestration.files import PARTIAL, write_bytes

_SET_ASIDE = "earlier-export"
_HALF_WRITTEN = re.compile("[0-9a-f]{32}" + re.escape(PARTIAL))


def write_export(folder: Path, manifest: Manifest, files: Mapping[str, bytes]) -> None:
    """Write the files into a new or empty folder, or in place of an earlier export.

    The earlier files go first, then the manifest changes, then the new files come. So wherever this is
    killed, the folder's manifest knows every exported file: `reproduce` misses the rest, and a retry works.
    """
    if (folder / MANIFEST).exists():
        earlier = file_states(folder, read_manifest(folder / MANIFEST))
    else:
        _require_empty(folder)
        earlier = {}
    _require_nothing_in_the_way(folder, earlier, files)
    _set_aside(folder, [name for name, state in earlier.items() if state == "unchecked"])
    for name, state in earlier.items():
        if state != "missing" and name != MANIFEST:
            (folder / name).unlink(missing_ok=True)
    for subfolder in {(folder / name).parent for name in [*earlier, *files]}:
        for path in subfolder.glob(f"*{PARTIAL}"):
            if _HALF_WRITTEN.fullmatch(path.name):
                path.unlink()
    write_bytes(folder / MANIFEST, manifest.sealed())
    for name, content in files.items():
        write_bytes(folder / name, content)


def _require_empty(folder: Path) -> None:
    names = (path.name for path in folder.rglob("*") if path.is_file())
    if any(not (name.startswith(".") or _HALF_WRITTEN.fullmatch(name)) for name in names):
        raise UserError(f"{folder} holds other files. Choose a new or empty folder, or an earlier export.")


def _require_nothing_in_the_way(
    folder: Path, earlier: Mapping[str, State], files: Mapping[str, bytes]
) -> None:
    """Raise a UserError if writing would destroy an edited file, or one that no export wrote."""
    edited = {name for name, state in earlier.items() if state == "edited"}
    exported = {name for name, state in earlier.items() if state != "missing"}
    own = {name for name in files if name not in exported and (folder / name).exists()}
    subfolders = {str(Path(name).parent) for name in files}
    own |= {name for name in subfolders if (folder / name).is_file()}
    if edited or own:
        found = [f"{name} (edited since it was exported)" for name in sorted(edited)]
        found += [f"{name} (not from an export)" for name in sorted(own)]
        raise UserError(
            f"Nothing was written, as these in {folder} would be lost: {', '.join(found)}. "
            "Move them away, or choose another folder."
        )


def _set_aside(folder: Path, names: list[str]) -> None:
    """Move these files into a subfolder, since their manifest cannot show that nobody has edited them."""
    if not names:
        return
    aside, number = folder / _SET_ASIDE, 1
    while aside.exists():
        number += 1
        aside = folder / f"{_SET_ASIDE}-{number}"
    logging.getLogger("fairvalue").warning(
        "The earlier manifest cannot show whether these were edited, so they are kept in %s: %s.",
        aside,
        ", ".join(names),
    )
    for name in names:
        (aside / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).rename(aside / name)
