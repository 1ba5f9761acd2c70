"""Setting rebuilt tables against an export's, and saying why any differ."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl
from polars.testing import assert_frame_equal

from fairvalue_assets import __version__
from fairvalue_assets.lineage.causes import changed_values, walk_back
from fairvalue_assets.lineage.experiments.manifest import REQUIREMENTS, Entry, Manifest
from fairvalue_assets.lineage.experiments.verify import State, exported_table
from fairvalue_assets.orchestration.objects import digest
from fairvalue_assets.orchestration.records import Ledger, Record

TOLERANCE = 1e-6  # of a decimal number's size, or absolute under 1
_DECIMAL = r"-?\d+(\.\d+(e[+-]?\d+)?|e[+-]?\d+)"
MATCHING = ("identical", "within rounding")
_VERDICTS = {"asset": pl.String, "result": pl.String, "reason": pl.String}
_FILE_FAULTS = {
    "edited": "this is not the file that was exported",
    "missing": "the file was deleted, or the export did not finish",
}


def faulty_files(states: Mapping[str, State]) -> pl.DataFrame:
    """Return a row for each file that is edited or missing, in the columns of `compare_tables`."""
    rows = [(name, state, _FILE_FAULTS[state]) for name, state in states.items() if state in _FILE_FAULTS]
    return pl.DataFrame(rows, schema=_VERDICTS, orient="row")


def compare_tables(
    ledger: Ledger, manifest: Manifest, folder: Path, rebuilt: Mapping[str, Record]
) -> pl.DataFrame:
    """Return whether each input and exported table came out the same, and if not, why."""

    def judge(asset: str, entry: Entry) -> tuple[str, str, str]:
        if not (record := rebuilt.get(asset)):
            return asset, "missing", "this FairValue has no such asset, or could not build it"
        if record.version == entry.version:
            return asset, "identical", ""
        exported = exported_table(folder, asset, entry.version)
        if exported is not None and _nearly_equal(exported, ledger.table(record)):
            return asset, "within rounding", ""
        return asset, "differs", _reason(asset, manifest, folder, rebuilt)

    rows = [
        judge(asset, entry) for asset, entry in manifest.assets.items() if entry.exported or entry.is_input
    ]
    return pl.DataFrame(rows, schema=_VERDICTS, orient="row")


def _nearly_equal(exported: pl.DataFrame, rebuilt: pl.DataFrame) -> bool:
    try:
        assert_frame_equal(_comparable(exported), _comparable(rebuilt), rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    except AssertionError:
        return False
    return True


def _comparable(table: pl.DataFrame) -> pl.DataFrame:
    """Return it without its fitted models' bytes, and with the decimals inside its JSON as numbers."""
    table = table.drop(pl.selectors.binary())
    for column in table.select(pl.selectors.string()):
        if column.str.contains(r"^[\[{]").any():
            decimals = column.str.extract_all(_DECIMAL).cast(pl.List(pl.Float64))
            table = table.with_columns(
                column.str.replace_all(_DECIMAL, "#"), decimals.alias(f"decimals of {column.name}")
            )
    return table


def _reason(asset: str, manifest: Manifest, folder: Path, rebuilt: Mapping[str, Record]) -> str:
    """Return what differs on the way to this table: its data, else code and libraries, else the machine."""
    trail = _differing_ancestors(asset, manifest, rebuilt)
    inputs = [name for name in trail if manifest.assets[name].is_input]
    same_version = manifest.fairvalue == __version__
    same_files = all(
        manifest.archived.get(choice, value) == value
        for name in inputs
        for choice, value in rebuilt[name].choices.items()
    )
    # Another version may read the very same files into other tables.
    if inputs and (same_version or not same_files):
        tables = sorted(set(inputs) - {"release"}) or inputs
        return f"a different release, or other input files: {', '.join(tables)}"

    reasons = []
    edited = [name for name in trail if manifest.assets[name].code != digest(rebuilt[name].code.sources)]
    if not same_version:
        reasons.append(f"exported by FairValue {manifest.fairvalue}, and this is {__version__}")
    elif edited:
        reasons.append(f"different code: {', '.join(sorted(edited))}")
    if libraries := _changed_libraries(trail, manifest, rebuilt):
        reasons.append(f"different libraries: {', '.join(libraries)}")
        if REQUIREMENTS in manifest.files:
            reasons.append(f"`pip install -r {folder / REQUIREMENTS}` installs the export's")
    if reasons:
        return "; ".join(reasons)
    return (
        f"the data, code and libraries are the same, and the export was made on {manifest.machine}: "
        f"another processor's rounding, grown past {TOLERANCE:g}, or an edited export"
    )


def _differing_ancestors(asset: str, manifest: Manifest, rebuilt: Mapping[str, Record]) -> set[str]:
    """Return the asset, and the tables that lead to it through tables which all came out differently."""
    differing = {
        name
        for name, entry in manifest.assets.items()
        if name in rebuilt and rebuilt[name].version != entry.version
    }

    def differing_inputs(record: Record) -> list[Record]:
        return [rebuilt[name] for name in manifest.assets[record.asset].inputs if name in differing]

    return {record.asset for record, _ in walk_back(rebuilt[asset], differing_inputs)}


def _changed_libraries(assets: set[str], manifest: Manifest, rebuilt: Mapping[str, Record]) -> list[str]:
    changes = set()
    for asset in assets:
        for library in changed_values(
            "library", manifest.assets[asset].libraries, rebuilt[asset].code.libraries
        ):
            changes.add(f"{library.name} {library.before} → {library.after}")
    return sorted(changes)
