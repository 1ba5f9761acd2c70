"""Each cause's exact share of a move: build every combination of the causes, and take Shapley values."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import comb
from typing import Any

import polars as pl

from fairvalue_assets.definitions import CALCULATIONS
from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.causes import Cause
from fairvalue_assets.lineage.defaults import default_choices
from fairvalue_assets.lineage.experiments.variations import Variation, build_all
from fairvalue_assets.lineage.why import picked
from fairvalue_assets.orchestration.records import Ledger, Record

MOST_CAUSES = 5
_RELEASE: Cause = {"kind": "data", "name": "release"}
# The gate would stop a mixture of two releases, whose tables need not agree.
_GATE = ("release", "release_health", "snapshot_window")


def isolate(
    ledger: Ledger, before: Record, after: Record, causes: Sequence[Cause], where: Mapping[str, str]
) -> list[dict[str, Any]]:
    """For each number that moved, shares that add up to the move. Code and libraries get what remains."""
    start, end = (_numbers(ledger, record, where) for record in (before, after))
    moved = [name for name in end if name in start and start[name] != end[name]]
    if not moved and (after.numbers or where or before.version == after.version):
        return []
    if not moved:
        raise UserError(
            f"{after.asset} has no key numbers. Choose one of its rows with --where COLUMN=VALUE."
        )
    runnable = _runnable(causes)
    subsets = [
        frozenset(some)
        for size in range(len(runnable) + 1)
        for some in combinations(range(len(runnable)), size)
    ]
    mixes = [_mix(ledger, before, after, runnable, subset) for subset in subsets]
    values = {}
    for subset, built in zip(subsets, build_all(ledger.home, mixes, "Combinations", known=2), strict=True):
        if isinstance(built, str):
            names = " and ".join(runnable[at]["name"] for at in sorted(subset)) or "nothing"
            raise UserError(f"The causes cannot be told apart. With {names} changed: {built}")
        values[subset] = _numbers(ledger, built[after.asset], where)

    shares = []
    for number in (name for name in moved if all(name in numbers for numbers in values.values())):
        found = shapley({subset: numbers[number] for subset, numbers in values.items()})
        named = [(cause["kind"], cause["name"], share) for cause, share in zip(runnable, found, strict=True)]
        rest = end[number] - values[subsets[-1]][number] + values[subsets[0]][number] - start[number]
        if rest or any(cause["kind"] in ("code", "library") for cause in causes):
            named.append(("code", "code and libraries", rest))
        shares += [
            {"kind": kind, "name": name, "number": number, "share": share} for kind, name, share in named
        ]
    return shares


def shapley(values: Mapping[frozenset[int], float]) -> list[float]:
    """What each cause adds, averaged over every order in which they could have come."""
    count = max(map(len, values))
    return [
        sum(
            (values[others | {cause}] - value) / (count * comb(count - 1, len(others)))
            for others, value in values.items()
            if cause not in others
        )
        for cause in range(count)
    ]


def _runnable(causes: Sequence[Cause]) -> list[Cause]:
    found = [cause for cause in causes if cause["kind"] in ("snapshot", "setting", "data")]
    if len(found) > MOST_CAUSES and any(map(_is_of_release, found)):
        found = [*(cause for cause in found if not _is_of_release(cause)), _RELEASE]
    if len(found) > MOST_CAUSES:
        raise UserError(
            f"{len(found)} causes would take {2 ** len(found):,} builds; the limit is {MOST_CAUSES} causes.",
            "Compare nearer versions with --against.",
        )
    return found


def _is_of_release(cause: Cause) -> bool:
    return cause["kind"] == "data" and cause["name"].startswith(("raw_", "release"))


def _mix(
    ledger: Ledger, before: Record, after: Record, causes: list[Cause], changed: frozenset[int]
) -> Variation:
    """`after`, but with the other causes as they were."""
    old, new = (
        Variation(
            assets=[after.asset],
            snapshot=record.snapshot,
            choices=default_choices(ledger.home) | record.choices,
            simulated=record.simulated,
        )
        for record in (before, after)
    )
    if len(changed) in (0, len(causes)):
        return new if changed else old
    choices, borrowed, snapshot = dict(new.choices), dict.fromkeys(_GATE, new), new.snapshot
    for at, cause in enumerate(causes):
        if cause["kind"] == "setting":
            choices[cause["name"]] = cause["after" if at in changed else "before"]
        elif at not in changed and cause["kind"] == "snapshot":
            snapshot = old.snapshot
        elif at not in changed:
            tables = (
                [name for name in CALCULATIONS if name.startswith("raw_")]
                if cause is _RELEASE
                else [cause["name"]]
            )
            borrowed |= dict.fromkeys(tables, old)
    return new.model_copy(update={"choices": choices, "borrowed": borrowed, "snapshot": snapshot})


def _numbers(ledger: Ledger, record: Record, where: Mapping[str, str]) -> dict[str, float]:
    """Its key numbers, or those of the one row that is picked."""
    if not where:
        return {name: value for name, value in record.numbers.items() if isinstance(value, int | float)}
    rows = picked(ledger.table(record), where).select(pl.selectors.numeric())
    if rows.height > 1:
        raise UserError(
            f"--isolate needs one row, and --where picks {rows.height}.",
            f"The key: {', '.join(record.key_columns)}.",
        )
    return {name: value for row in rows.to_dicts() for name, value in row.items() if value is not None}
