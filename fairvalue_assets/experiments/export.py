"""A snapshot's results as files that open without FairValue, and a manifest to rebuild them from."""

import logging
import platform
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel

from fairvalue_assets import __version__
from fairvalue_assets.definitions import CALCULATIONS
from fairvalue_assets.errors import UserError
from fairvalue_assets.experiments.curve import specification_curve
from fairvalue_assets.experiments.latex import MAIN_TABLES, as_latex, document
from fairvalue_assets.experiments.sweep import SWEEP
from fairvalue_assets.fairness.use import USE
from fairvalue_assets.lineage.current import ATTACHMENTS
from fairvalue_assets.lineage.lookup import find_record
from fairvalue_assets.settings import Settings
from fairvalue_assets.store.export import as_csv
from fairvalue_assets.store.files import write_bytes
from fairvalue_assets.store.objects import TABLE, digest
from fairvalue_assets.store.plots import render
from fairvalue_assets.store.records import Ledger, Numbers, Record

MANIFEST = "manifest.json"
_ROW_FOR_ROW = ("player_profiles", "audit_groups", "big_five_features")  # input tables, in other columns
_WORKING = (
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


class Entry(BaseModel):
    version: str  # a hash of the table's content
    code: str
    is_input: bool
    exported: bool
    inputs: list[str]
    libraries: dict[str, str]
    numbers: Numbers


class Manifest(BaseModel):
    fairvalue: str
    python: str
    machine: str
    snapshot: date
    simulated: bool
    use: str
    archived: dict[str, str | None]  # the ids of the release and of the files given beside it
    settings: dict[str, Any]
    assets: dict[str, Entry]
    files: list[str] = []


def export(ledger: Ledger, folder: Path, snapshot: date | None, *, raw: bool = False) -> Manifest:
    """Into a new or empty folder, or over an earlier export, whose files are all replaced."""
    earlier = _earlier_files(folder)
    records = _of_one_run(ledger, find_record(ledger, "population", snapshot))
    choices = {name: value for record in records.values() for name, value in record.choices.items()}
    chosen = {name: record for name, record in records.items() if _is_wanted(record, raw)}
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
    if (swept := ledger.latest(SWEEP)) and swept.choices["release"] == choices["release"]:
        chosen[SWEEP] = swept
    files = dict(_files(ledger, chosen, manifest))
    manifest.files = sorted(files)
    for name, content in [*files.items(), (MANIFEST, manifest.model_dump_json(indent=1).encode())]:
        write_bytes(folder / name, content)
    for path in set(earlier) - {folder / name for name in files}:
        path.unlink()
    return manifest


def _of_one_run(ledger: Ledger, population: Record) -> dict[str, Record]:
    """The latest records that go with this population and with each other."""
    latest = (
        newest
        if newest.snapshot in (None, population.snapshot)
        else ledger.latest(asset, population.snapshot)
        for asset, newest in sorted(ledger.newest().items())
    )
    found = [
        one
        for one in latest
        if one and one.asset != SWEEP and (one.snapshot or not any(link.snapshot for link in one.inputs))
    ]
    choices = {
        name: value
        for record in sorted(found, key=lambda one: one.event)
        for name, value in record.choices.items()
    }
    kept = {record.asset: record for record in found if not record.differences(choices | population.choices)}
    while outdated := [name for name, record in kept.items() if not _follows_from(record, kept)]:
        kept = {name: record for name, record in kept.items() if name not in outdated}
    if "population" not in kept:
        raise UserError(
            f"Snapshot {population.snapshot} is out of step with the data. `fairvalue run` rebuilds it."
        )
    if left_out := sorted({record.asset for record in found} - kept.keys()):
        logging.getLogger("fairvalue").warning(
            "Left out, as built on other data or settings: %s.", ", ".join(left_out)
        )
    return dict(sorted(kept.items()))


def _follows_from(record: Record, others: Mapping[str, Record]) -> bool:
    links = (link for link in record.inputs if not link.previous)
    return all(link.asset in others and others[link.asset].version == link.version for link in links)


def _is_wanted(record: Record, raw: bool) -> bool:
    is_raw = (record.origin == "data" and record.asset != "release") or record.asset in _ROW_FOR_ROW
    return raw or not (is_raw or record.asset.startswith(_WORKING))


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


def _files(ledger: Ledger, records: Mapping[str, Record], manifest: Manifest) -> Iterator[tuple[str, bytes]]:
    source = "Simulated data: not findings." if manifest.simulated else f"Snapshot {manifest.snapshot}."
    typeset = []
    for asset, record in records.items():
        name, stored = asset.replace("/", "-"), ledger.home.objects.read(record.version, record.suffix)
        yield name + Path(f"name{record.suffix}").suffix, stored
        if record.suffix != TABLE:
            continue
        table = ledger.table(record)
        yield f"{name}.csv", as_csv(table.drop(pl.selectors.binary(), pl.selectors.nested())).encode()
        plot = specification_curve if asset == SWEEP else getattr(CALCULATIONS.get(asset), "plot", None)
        if plot and table.height:
            yield f"figures/{name}.svg", render(plot, table, "svg", record.simulated)
        if asset in MAIN_TABLES and (text := as_latex(asset, table, source)):
            typeset.append(asset)
            yield f"tables/{name}.tex", text.encode()
    yield "tables.tex", document([f"tables/{asset}" for asset in MAIN_TABLES if asset in typeset]).encode()


def read_manifest(path: Path) -> Manifest:
    try:
        return Manifest.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except ValueError:
        raise UserError(
            f"{path} is not a manifest that `fairvalue export` wrote, or it has been damaged."
        ) from None


def _earlier_files(folder: Path) -> list[Path]:
    """Those of an earlier export. Any other folder must be empty, so that nobody's files are written over."""
    present = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    if MANIFEST in present:
        return [present[name] for name in read_manifest(present[MANIFEST]).files if name in present]
    if any(not path.name.startswith(".") for path in present.values()):
        raise UserError(f"{folder} holds other files. Choose a new or empty folder, or an earlier export.")
    return []
