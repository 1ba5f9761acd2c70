"""A snapshot's results as files that open without FairValue, and a manifest to rebuild them from."""

import logging
import platform
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from fairvalue_assets import __version__
from fairvalue_assets.definitions import CALCULATIONS
from fairvalue_assets.errors import UserError
from fairvalue_assets.fairness.use import USE
from fairvalue_assets.formatting import no_such
from fairvalue_assets.lineage.defaults import ATTACHMENTS
from fairvalue_assets.lineage.experiments.folder import write_export
from fairvalue_assets.lineage.experiments.formats import ALL_TABLES, all_tables, file_stem, files_from
from fairvalue_assets.lineage.experiments.manifest import REQUIREMENTS, Entry, Manifest, checksum
from fairvalue_assets.lineage.experiments.sweep import SWEEP
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.orchestration.calculation import left_out_by
from fairvalue_assets.orchestration.objects import TABLE, digest
from fairvalue_assets.orchestration.records import Ledger, Record
from fairvalue_assets.settings import Settings

_COPIES_OF_INPUTS = ("player_profiles", "audit_groups", "big_five_features")  # input tables, in other columns
# How the names of intermediate tables begin. Only `--raw` exports them.
_INTERMEDIATE = (
    "training_rows_",
    "fold_features_",
    "cv_models_",
    "club_ratings",
    "player_seasons",
    "earlier_features",
    "tracker_features",
    "tracker_models",
    "tier_classifiers",
    "error_models",
)


def export(results: Results, folder: Path, *, raw: bool = False, selection: Collection[str] = ()) -> Manifest:
    """Write an export, into a new or empty folder or in place of an earlier one, and return its manifest."""
    records, left_out = results.every_record(except_for={SWEEP, *_no_longer_built(results)})
    if left_out:
        logging.getLogger("fairvalue").warning(
            "Left out, as built on other data or settings: %s.", ", ".join(left_out)
        )
    ledger, choices = results.ledger, results.choices
    chosen = {name: record for name, record in records.items() if _is_wanted(record, raw)}
    if (swept := ledger.latest(SWEEP)) and swept.choices["release"] == choices["release"]:
        chosen[SWEEP] = swept
    if selection:
        # Tables of every snapshot, such as the digest's, are exported only if selected.
        spanning = [asset for asset, record in results.finished.newest.items() if record.stacked_assets()]
        chosen = _selected(selection, chosen | results.finished.last_of_each(spanning), records)
    manifest = Manifest(
        fairvalue=__version__,
        python=platform.python_version(),
        machine=f"{platform.system()} {platform.machine()}",
        snapshot=records["population"].snapshot,  # type: ignore[arg-type]
        simulated=records["population"].simulated,
        use=USE,
        archived={name: choices.get(name) for name in ("release", *ATTACHMENTS)},
        settings={name: value for name, value in sorted(choices.items()) if name in Settings.model_fields},
        assets={
            name: _entry(record, name in chosen) for name, record in records.items() if record.suffix == TABLE
        },
    )
    files = _files(ledger, chosen, manifest)
    files[REQUIREMENTS] = requirements(records.values()).encode()
    manifest.files = sorted(files)
    manifest.sha256 = {name: checksum(files[name]) for name in manifest.files}
    write_export(folder, manifest, files)
    return manifest


def _selected(
    selection: Collection[str], wanted: Mapping[str, Record], built: Collection[str]
) -> dict[str, Record]:
    """Return the selected assets' records, or raise a UserError for one that cannot be exported."""
    if absent := sorted(set(selection) - wanted.keys()):
        if absent[0] in built:
            raise UserError(f"{absent[0]} is an input or an intermediate table. Add --raw to export it.")
        raise UserError(no_such("table of this snapshot", absent[0], list(wanted), or_list_all=False))
    return {name: record for name, record in wanted.items() if name in selection}


def _no_longer_built(results: Results) -> set[str]:
    """Return the assets that an earlier FairValue left in the log, and that this one would not build."""
    if results.record.code.fairvalue != __version__:
        return set()
    from_earlier = {
        name for name, one in results.finished.newest.items() if one.code.fairvalue != __version__
    }
    built_now = CALCULATIONS.keys() - left_out_by(results.settings.models)
    return from_earlier - built_now


def _is_wanted(record: Record, raw: bool) -> bool:
    is_raw = (record.origin == "data" and record.asset != "release") or record.asset in _COPIES_OF_INPUTS
    return raw or not (is_raw or record.asset.startswith(_INTERMEDIATE))


def _entry(record: Record, exported: bool) -> Entry:
    return Entry(
        version=record.version,
        code=digest(record.code.sources),
        is_input=record.origin == "data",
        exported=exported,
        inputs=sorted({link.asset for link in record.inputs}),
        libraries=record.code.libraries,
        numbers=record.numbers,
    )


def _files(ledger: Ledger, records: Mapping[str, Record], manifest: Manifest) -> dict[str, bytes]:
    """Return the content of each file to write, by its name."""
    files = {}
    for asset, record in records.items():
        extension = Path(f"name{record.suffix}").suffix
        files[file_stem(asset) + extension] = ledger.home.objects.read(record.version, record.suffix)
        if record.suffix == TABLE:
            files |= files_from(asset, ledger.table(record), manifest)
    files[ALL_TABLES] = all_tables(files)
    return files


def requirements(records: Iterable[Record]) -> str:
    """Return a file for `pip install -r`, with the libraries that built these records."""
    pinned: dict[str, str] = {}
    mixed = set()
    # Pip takes one version of each, so the latest record's stands.
    for record in sorted(records, key=lambda one: one.event, reverse=True):
        for library, version in record.code.libraries.items():
            if pinned.setdefault(library, version) != version:
                mixed.add(library)
    if mixed:
        logging.getLogger("fairvalue").warning(
            "The tables were built with several versions of %s, and %s has the last used. "
            "`fairvalue run` brings them into step.",
            ", ".join(sorted(mixed)),
            REQUIREMENTS,
        )
    lines = [f"# Install these beside FairValue {__version__}, on Python {platform.python_version()}."]
    lines += [f"{library}=={pinned[library]}" for library in sorted(pinned, key=str.lower)]
    return "\n".join(lines) + "\n"
