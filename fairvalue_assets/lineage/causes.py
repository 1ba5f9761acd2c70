"""From two versions of an asset back to where they parted: data, settings, code, libraries or the date."""

import json
from collections.abc import Iterator
from datetime import date
from typing import Any

import polars as pl

from fairvalue_assets.lineage.differences import compare
from fairvalue_assets.orchestration.records import Ledger, Link, Record
from fairvalue_assets.settings import MODEL_NAMES

Cause = dict[str, Any]  # always with `kind`, `name` and `path`
_KINDS = ("snapshot", "setting", "data", "code", "library")
_MAIN_ROAD = {"population", "oof_predictions"}
_DATED_BY = ("date", "transfer_date")


def root_causes(ledger: Ledger, before: Record, after: Record) -> list[Cause]:
    """Only differing inputs are followed, so a change that died out on the way is no cause."""
    horizon = max(filter(None, [before.snapshot, after.snapshot]), default=None)
    waiting = {after.event: (before, after, [after.asset])}
    causes: dict[tuple[str, str], Cause] = {}
    while waiting:
        # The log holds readers after their inputs, so the newest has no path left to learn of.
        old, new, path = waiting.pop(max(waiting))
        for cause in _causes_at(ledger, old, new, horizon):
            causes[cause["kind"], cause["name"]] = {**cause, "path": path}  # ends where it first takes effect
        for old_link, new_link in _differing_inputs(old, new, asked=new is after):
            longer = [new_link.asset, *path]
            if known := waiting.get(new_link.event):
                waiting[new_link.event] = (*known[:2], max(known[2], longer, key=_telling))
            elif (old_input := ledger.follow(old_link)) and (new_input := ledger.follow(new_link)):
                waiting[new_link.event] = (old_input, new_input, longer)
    return sorted(causes.values(), key=lambda cause: (_KINDS.index(cause["kind"]), cause["path"]))


def _telling(path: list[str]) -> tuple[int, int, int]:
    """Of a cause's many paths, the one shown follows the main road and the first model, and is short."""
    detours = sum(model in asset for asset in path for model in MODEL_NAMES[1:])
    return len(_MAIN_ROAD.intersection(path)), -detours, -len(path)


def _differing_inputs(old: Record, new: Record, *, asked: bool) -> Iterator[tuple[Link, Link]]:
    def place(link: Link, reader: Record) -> tuple[str, Any]:
        return link.asset, None if link.snapshot == reader.snapshot else link.snapshot

    earlier = {place(link, old): link for link in old.inputs if not link.previous}
    # These two move with any table of a release. The tables that matter are inputs themselves.
    passed_over = {"release"} if asked else {"release", "release_health"}
    for link in new.inputs if new.origin == "derived" else []:
        twin = earlier.get(place(link, new))
        if twin and twin.version != link.version and not link.previous and link.asset not in passed_over:
            yield twin, link


def _causes_at(ledger: Ledger, old: Record, new: Record, horizon: date | None) -> Iterator[Cause]:
    if old.version == new.version:
        return
    if new.origin == "setting":
        yield from _changed("setting", _settings(ledger, old), _settings(ledger, new))
    elif new.origin == "data":
        yield from _changed_rows(ledger, old, new, horizon)
    else:
        upgrade = [*_changed("code", {"FairValue": old.code.fairvalue}, {"FairValue": new.code.fairvalue})]
        yield from upgrade or _changed("code", old.code.sources, new.code.sources)
        yield from _changed("library", old.code.libraries, new.code.libraries)
        if {link.asset for link in old.inputs} != {link.asset for link in new.inputs}:  # some were left out
            models = {name: value for name, value in new.choices.items() if name == "models"}
            yield from _changed("setting", old.choices, models)
        if new.reads_snapshot:
            yield from _changed("snapshot", {"snapshot": str(old.snapshot)}, {"snapshot": str(new.snapshot)})
        if new.snapshot is None:
            gathered = (
                {"set of snapshots": sorted({str(link.snapshot) for link in one.inputs})}
                for one in (old, new)
            )
            yield from _changed("snapshot", *gathered)


def _changed(kind: str, before: dict[str, Any], after: dict[str, Any]) -> Iterator[Cause]:
    """A module that only one side reaches is no cause: the change is in whatever imports it."""
    for name in sorted(before.keys() & after.keys()):
        if before[name] != after[name]:
            yield {"kind": kind, "name": name, "before": before[name], "after": after[name]}


def _settings(ledger: Ledger, record: Record) -> dict[str, Any]:
    return {name: json.loads(value) for name, value in ledger.table(record).iter_rows()}


def _changed_rows(ledger: Ledger, old: Record, new: Record, horizon: date | None) -> Iterator[Cause]:
    if not (ledger.kept(old) and ledger.kept(new)):
        yield {"kind": "data", "name": new.asset, "examples": ["the earlier version has been pruned"]}
        return
    tables = [ledger.table(old), ledger.table(new)]
    if horizon and "release" in new.choices:  # a snapshot cannot see rows dated after it
        dated = [pl.col(name) <= horizon for name in _DATED_BY if name in tables[1].columns]
        tables = [table.filter(True, *dated) for table in tables]
    difference = compare(tables[0], tables[1], new.key_columns)
    if any(difference.counts().values()):
        yield {"kind": "data", "name": new.asset, **difference.counts(), "examples": difference.examples()}
