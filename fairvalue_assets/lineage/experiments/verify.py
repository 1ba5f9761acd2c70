"""Whether the files in an export's folder are still those that were written."""

from pathlib import Path
from typing import Literal

import polars as pl

from fairvalue_assets.lineage.experiments.formats import ALL_TABLES, all_tables, file_stem, files_from
from fairvalue_assets.lineage.experiments.manifest import MANIFEST, Manifest, checksum
from fairvalue_assets.lineage.experiments.sweep import SWEEP
from fairvalue_assets.orchestration.objects import TABLE, content_hash

State = Literal["intact", "edited", "missing", "unchecked"]


def file_states(folder: Path, manifest: Manifest) -> dict[str, State]:
    """Return, by name, the state of the manifest and of each file that it lists."""
    checksums = manifest.sha256 or _implied_checksums(folder, manifest)
    edited = manifest.edited or (not manifest.sha256 and _has_gaps(manifest))
    states: dict[str, State] = {MANIFEST: "edited" if edited else "intact"}
    for name in manifest.files:
        if not (folder / name).is_file():
            states[name] = "missing"
        elif name not in checksums:
            states[name] = "unchecked"
        elif _has_checksum(folder / name, checksums[name]):
            states[name] = "intact"
        elif name.endswith((".svg", ".tex")) and not manifest.sha256:
            states[name] = "unchecked"  # it was drawn or typeset by other code than today's
        else:
            states[name] = "edited"
    return states


def exported_table(folder: Path, asset: str, version: str) -> pl.DataFrame | None:
    """Return the table in the asset's Parquet file, or None unless it has the exported content."""
    try:
        table = pl.read_parquet((folder / (file_stem(asset) + TABLE)).read_bytes()).rechunk()
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    return table if content_hash(table) == version else None


def _has_checksum(path: Path, expected: str) -> bool:
    content = path.read_bytes()
    # On Windows, Git changes the line endings of what it checks out.
    return checksum(content) == expected or checksum(content.replace(b"\r\n", b"\n")) == expected


def _has_gaps(manifest: Manifest) -> bool:
    """Return whether it names a table or a file that it has no entry for, as after an edit."""
    stems = {file_stem(asset) for asset, entry in manifest.assets.items() if entry.exported}
    listed = [
        {name.removesuffix(suffix) for name in manifest.files if name.endswith(suffix)} - {SWEEP}
        for suffix in (TABLE, ".csv")
    ]
    inputs = {name for entry in manifest.assets.values() for name in entry.inputs}
    return listed != [stems, stems] or not inputs <= manifest.assets.keys()


def _implied_checksums(folder: Path, manifest: Manifest) -> dict[str, str]:
    """Return the checksums that follow from the tables' content hashes, for a manifest that has none."""
    checksums = {ALL_TABLES: checksum(all_tables(manifest.files))}
    for asset, entry in manifest.assets.items():
        name = file_stem(asset) + TABLE
        table = exported_table(folder, asset, entry.version)
        if table is None:
            checksums[name] = ""  # which no file has
            continue
        checksums[name] = checksum((folder / name).read_bytes())
        flat = table.drop(pl.selectors.nested())  # such an export's CSV has no lists
        try:
            files = files_from(asset, flat, manifest)
        except pl.exceptions.ColumnNotFoundError:  # today's chart shows more than the table held then
            continue
        checksums |= {name: checksum(content) for name, content in files.items()}
    return checksums
