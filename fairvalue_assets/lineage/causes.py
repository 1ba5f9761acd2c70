"""From two versions of an asset back to where they parted: data, settings, code, libraries or the date."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date
from typing import Any, get_args

import polars as pl

from fairvalue_assets.lineage.differences import compare
from fairvalue_assets.lineage.explanation import Cause, CauseKind, ChangedTable, ChangedValue, RowCounts
from fairvalue_assets.orchestration.records import Ledger, Link, Record
from fairvalue_assets.settings import MODEL_NAMES

_MAIN_ROAD = {"population", "oof_predictions"}
_OWN_ASSETS = ("training_rows", "fold_features", "cv_models")  # each model has one of each
_DATE_COLUMNS = ("date", "transfer_date")


def walk_back(
    start: Record, differing_inputs: Callable[[Record], Iterable[Record]]
) -> Iterator[tuple[Record, list[str]]]:
    """Yield `start` and each ancestor that is reached through inputs which all differ from the other version.

    So a change that died out on the way is never reached. Each comes with its path of assets to `start`.
    """
    waiting = {(start.event, start.asset): (start, [start.asset])}
    visited = set()
    while waiting:
        # An asset is logged after its inputs, so the newest has no path left to learn of.
        newest = max(waiting)
        visited.add(newest)
        record, path = waiting.pop(newest)
        yield record, path
        for parent in differing_inputs(record):
            key, its_path = (parent.event, parent.asset), [parent.asset, *path]
            if key in waiting:
                _, known_path = waiting[key]
                its_path = max(known_path, its_path, key=_path_preference)
            if key not in visited:
                waiting[key] = (parent, its_path)


def _path_preference(path: list[str]) -> tuple[int, int, int]:
    """Return a path's rank. The best follows the main road and the first model, and is short."""
    through_other_models = sum(model in asset for asset in path for model in MODEL_NAMES[1:])
    return len(_MAIN_ROAD.intersection(path)), -through_other_models, -len(path)


def root_causes(ledger: Ledger, before: Record, after: Record, models: Collection[str]) -> list[Cause]:
    """Return what changed at the roots of the difference between two versions, sorted by kind.

    What reaches it only through the fits of a model that is not among `models` is no cause.
    """
    bystanders = {f"{kind}_{model}" for kind in _OWN_ASSETS for model in MODEL_NAMES if model not in models}
    earlier_version = {after.event: before}  # of each record that the walk reaches, by its event

    def differing_inputs(new: Record) -> Iterator[Record]:
        for old_link, new_link in _differing_links(earlier_version[new.event], new, is_start=new is after):
            if new_link.asset in bystanders:
                continue
            old_input, new_input = ledger.follow(old_link), ledger.follow(new_link)
            if old_input and new_input:
                earlier_version.setdefault(new_input.event, old_input)
                yield new_input

    last_date = max((record.snapshot for record in (before, after) if record.snapshot), default=None)
    causes: dict[tuple[str, str], Cause] = {}
    for new, path in walk_back(after, differing_inputs):
        old = earlier_version[new.event]
        for cause in [*_causes_at(ledger, old, new, last_date), *_changed_models(old, new, bystanders)]:
            # A cause that is met again, further back, keeps the path from where it first takes effect.
            causes[cause.kind, cause.name] = replace(cause, path=path)
    kinds = get_args(CauseKind)
    return sorted(causes.values(), key=lambda cause: (kinds.index(cause.kind), cause.path))


def _differing_links(old: Record, new: Record, *, is_start: bool) -> Iterator[tuple[Link, Link]]:
    """Yield the old and the new link to each input whose version differs."""
    if new.origin != "derived":
        return
    # These two move with any table of a release. The tables that matter are inputs themselves.
    skipped = {"release"} if is_start else {"release", "release_health"}
    old_links = {_input_name(link, old): link for link in old.inputs if not link.previous}
    for link in new.inputs:
        if link.previous or link.asset in skipped:
            continue
        old_link = old_links.get(_input_name(link, new))
        if old_link and old_link.version != link.version:
            yield old_link, link


def _input_name(link: Link, reader: Record) -> tuple[str, date | None]:
    """Return what pairs an input with the other version's: its asset, and any date but the reader's own."""
    return link.asset, None if link.snapshot == reader.snapshot else link.snapshot


def _causes_at(ledger: Ledger, old: Record, new: Record, last_date: date | None) -> Iterator[Cause]:
    """Yield what changed in this asset itself, as opposed to its inputs."""
    if old.version == new.version:
        return
    if new.origin == "setting":
        yield from changed_values("setting", _settings(ledger, old), _settings(ledger, new))
        return
    if new.origin == "data":
        yield from _changed_table(ledger, old, new, last_date)
        return
    if old.code.fairvalue != new.code.fairvalue:  # an upgrade is one cause, however many modules it changed
        yield _upgrade(old, new)
    else:
        yield from changed_values("code", old.code.sources, new.code.sources)
    yield from changed_values("library", old.code.libraries, new.code.libraries)
    if new.reads_snapshot and old.snapshot != new.snapshot:
        yield ChangedValue("snapshot", "snapshot", str(old.snapshot), str(new.snapshot))
    if new.snapshot is None and _dates_read(old) != _dates_read(new):
        yield ChangedValue("snapshot", "set of snapshots", _dates_read(old), _dates_read(new))


def _changed_models(old: Record, new: Record, bystanders: set[str]) -> Iterator[Cause]:
    """Yield the `models` setting, if an input has come or gone with a model that was added or left out.

    Such a model is no input at all on one side, so no settings table leads to that choice.
    """
    if old.version == new.version or "models" not in old.choices.keys() & new.choices.keys():
        return
    models = set(old.choices["models"]) ^ set(new.choices["models"])
    inputs = (_assets_read(old) ^ _assets_read(new)) - bystanders
    if old.code != new.code:  # which may have changed the inputs too, so only a model's own are evidence
        inputs = {asset for asset in inputs if any(model in asset for model in models)}
    if models and inputs:
        yield ChangedValue("setting", "models", old.choices["models"], new.choices["models"])


def changed_values(
    kind: CauseKind, before: Mapping[str, Any], after: Mapping[str, Any]
) -> Iterator[ChangedValue]:
    """Yield each name that has another value on each side.

    A module or library that only one side has is no cause: the change is in whatever imports it.
    """
    for name in sorted(before.keys() & after.keys()):
        if before[name] != after[name]:
            yield ChangedValue(kind, name, before[name], after[name])


def _assets_read(record: Record) -> set[str]:
    return {link.asset for link in record.inputs}


def _dates_read(record: Record) -> list[str]:
    return sorted({str(link.snapshot) for link in record.inputs})


def _settings(ledger: Ledger, record: Record) -> dict[str, Any]:
    return {name: json.loads(value) for name, value in ledger.table(record).iter_rows()}


def _changed_table(ledger: Ledger, old: Record, new: Record, last_date: date | None) -> Iterator[Cause]:
    """Yield the input table as a cause, unless it differs only in rows that neither snapshot can see."""
    if not (ledger.kept(old) and ledger.kept(new)):
        yield ChangedTable(new.asset, examples=["the earlier version has been pruned"])
        return
    old_table, new_table = ledger.table(old), ledger.table(new)
    if last_date and "release" in new.choices:
        visible = [pl.col(name) <= last_date for name in _DATE_COLUMNS if name in new_table.columns]
        old_table, new_table = old_table.filter(True, *visible), new_table.filter(True, *visible)
    difference = compare(old_table, new_table, new.key_columns)
    if difference.counts() != RowCounts(0, 0, 0):
        yield ChangedTable(new.asset, difference.counts(), difference.examples())
    # A new FairValue may keep other columns of the very same file.
    if old_table.schema != new_table.schema and old.code.fairvalue != new.code.fairvalue:
        yield _upgrade(old, new)


def _upgrade(old: Record, new: Record) -> ChangedValue:
    return ChangedValue("code", "FairValue", old.code.fairvalue, new.code.fairvalue)
