"""Setting rebuilt tables against an export's, and saying why any differ."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import polars as pl
from polars.testing import assert_frame_equal

from fairvalue_assets.experiments.export import Entry, Manifest
from fairvalue_assets.store.objects import content_hash, digest
from fairvalue_assets.store.records import Ledger, Record

TOLERANCE = 1e-6  # of a decimal number's size, or absolute under 1
MATCHING = ("identical", "within rounding")


def compare_tables(
    ledger: Ledger, manifest: Manifest, folder: Path, rebuilt: Mapping[str, Record]
) -> pl.DataFrame:
    """One row for each input and exported table. Working tables show in what is built from them."""

    def judge(asset: str, entry: Entry) -> tuple[str, str, str]:
        if not (record := rebuilt.get(asset)):
            return asset, "missing", "this FairValue has no such asset, or could not build it"
        if record.version == entry.version:
            return asset, MATCHING[0], ""
        if entry.exported and _nearly(folder / f"{asset}.parquet", entry, ledger.table(record)):
            return asset, MATCHING[1], ""
        return asset, "differs", next(_reasons(asset, manifest, rebuilt))

    rows = [
        judge(asset, entry) for asset, entry in manifest.assets.items() if entry.exported or entry.is_input
    ]
    return pl.DataFrame(rows, schema=["asset", "result", "reason"], orient="row")


def _nearly(path: Path, entry: Entry, rebuilt: pl.DataFrame) -> bool:
    try:
        exported = pl.read_parquet(path.read_bytes())
        readable = (table.drop(pl.selectors.binary()) for table in (exported, rebuilt))
        assert_frame_equal(*readable, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    except (AssertionError, OSError, pl.exceptions.PolarsError):
        return False
    return content_hash(exported) == entry.version


def _reasons(asset: str, manifest: Manifest, rebuilt: Mapping[str, Record]) -> Iterator[str]:
    """The likeliest first. Only tables that came out differently are followed back."""
    trail = [asset]
    for name in trail:
        parents = (
            parent
            for parent in manifest.assets[name].inputs
            if parent in manifest.assets.keys() & rebuilt.keys()
        )
        trail += [
            one
            for one in parents
            if one not in trail and rebuilt[one].version != manifest.assets[one].version
        ]
    then_and_now = [(name, manifest.assets[name], rebuilt[name].code) for name in trail]
    if inputs := [name for name, entry, _ in then_and_now if entry.is_input]:
        tables = sorted(set(inputs) - {"release"}) or inputs
        yield f"a different release, or other input files: {', '.join(tables)}"
    libraries = {
        f"{library} {version} → {code.libraries[library]}"
        for _, entry, code in then_and_now
        for library, version in entry.libraries.items()
        if code.libraries.get(library, version) != version
    }
    edited = [name for name, entry, code in then_and_now if entry.code != digest(code.sources)]
    found = [f"different code: {', '.join(sorted(edited))}"] * bool(edited)
    found += [f"different libraries: {', '.join(sorted(libraries))}"] * bool(libraries)
    yield "; ".join(found) or (
        f"the data, code and libraries are the same, and the export was made on {manifest.machine}: "
        f"another processor's rounding, grown past {TOLERANCE:g}, or an edited export"
    )
