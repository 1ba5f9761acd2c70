"""Each cause's exact share of a move: build every combination of the causes, and take Shapley values."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import comb

import polars as pl

from fairvalue_assets.definitions import CALCULATIONS
from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.defaults import default_choices
from fairvalue_assets.lineage.experiments.variations import Variation, build_all
from fairvalue_assets.lineage.explanation import Cause, ChangedTable, ChangedValue, Share
from fairvalue_assets.lineage.picking import rows_where
from fairvalue_assets.orchestration.records import Ledger, Record

MOST_CAUSES = 5
_RELEASE = ChangedTable("release")  # all of its tables as one cause
# These check a release as a whole, and would refuse a mixture of two, whose tables need not agree.
_RELEASE_CHECKS = ("release", "release_health", "snapshot_window")


def isolate(
    ledger: Ledger, before: Record, after: Record, causes: Sequence[Cause], where: Mapping[str, str]
) -> list[Share]:
    """Return, for each number that moved, shares that add up to the move.

    Old code and libraries cannot be run again, so they get what remains.
    """
    start, end = _numbers(ledger, before, where), _numbers(ledger, after, where)
    moved = [name for name in end if name in start and start[name] != end[name]]
    if not moved and (after.numbers or where or before.version == after.version):
        return []
    if not moved:
        raise UserError(
            f"{after.asset} has no key numbers. Choose one of its rows with --where COLUMN=VALUE."
        )
    runnable = _runnable(causes)
    numbers_with = _build_combinations(ledger, before, after, runnable, where)
    with_none, with_all = numbers_with[frozenset()], numbers_with[frozenset(range(len(runnable)))]
    has_code_cause = any(cause.kind in ("code", "library") for cause in causes)

    shares = []
    for number in moved:
        if not all(number in numbers for numbers in numbers_with.values()):
            continue
        values = shapley({changed: numbers[number] for changed, numbers in numbers_with.items()})
        for cause, value in zip(runnable, values, strict=True):
            shares.append(Share(cause.kind, cause.name, number, value))
        remainder = end[number] - with_all[number] + with_none[number] - start[number]
        if remainder or has_code_cause:
            shares.append(Share("code", "code and libraries", number, remainder))
    return shares


def _build_combinations(
    ledger: Ledger, before: Record, after: Record, causes: list[Cause], where: Mapping[str, str]
) -> dict[frozenset[int], dict[str, float]]:
    """Return the asset's numbers for each set of causes changed. A cause is known by its index."""
    places = range(len(causes))
    subsets = [frozenset(some) for size in range(len(causes) + 1) for some in combinations(places, size)]
    variations = [_variation(ledger, before, after, causes, changed) for changed in subsets]
    outcomes = build_all(ledger.home, variations, "Combinations", known=2)
    numbers_with = {}
    for changed, built in zip(subsets, outcomes, strict=True):
        if isinstance(built, str):
            names = " and ".join(causes[place].name for place in sorted(changed)) or "nothing"
            raise UserError(f"The causes cannot be told apart. With {names} changed: {built}")
        numbers_with[changed] = _numbers(ledger, built[after.asset], where)
    return numbers_with


def shapley(values: Mapping[frozenset[int], float]) -> list[float]:
    """Return what each cause adds, averaged over every order in which the causes could have come."""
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
    """Return the causes that can be switched on and off. If there are too many, a release counts as one."""
    found = [cause for cause in causes if cause.kind in ("snapshot", "setting", "data")]
    if len(found) > MOST_CAUSES and any(map(_is_of_release, found)):
        found = [*(cause for cause in found if not _is_of_release(cause)), _RELEASE]
    if len(found) > MOST_CAUSES:
        raise UserError(
            f"{len(found)} causes would take {2 ** len(found):,} builds; the limit is {MOST_CAUSES} causes.",
            "Compare nearer versions with --against.",
        )
    return found


def _is_of_release(cause: Cause) -> bool:
    return cause.kind == "data" and cause.name.startswith(("raw_", "release"))


def _variation(
    ledger: Ledger, before: Record, after: Record, causes: list[Cause], changed: frozenset[int]
) -> Variation:
    """Return how to build `after`, but with the causes that are not in `changed` as they were before."""
    old, new = _as_built(ledger, before), _as_built(ledger, after)
    if not changed:
        return old
    if len(changed) == len(causes):
        return new
    choices = dict(new.choices)
    borrowed = dict.fromkeys(_RELEASE_CHECKS, new)
    snapshot = new.snapshot
    for place, cause in enumerate(causes):
        if isinstance(cause, ChangedValue) and cause.kind == "setting":
            choices[cause.name] = cause.after if place in changed else cause.before
        elif place in changed:
            continue
        elif cause.kind == "snapshot":
            snapshot = old.snapshot
        elif cause is _RELEASE:
            borrowed |= {name: old for name in CALCULATIONS if name.startswith("raw_")}
        else:
            borrowed[cause.name] = old
    return new.model_copy(update={"choices": choices, "borrowed": borrowed, "snapshot": snapshot})


def _as_built(ledger: Ledger, record: Record) -> Variation:
    return Variation(
        assets=[record.asset],
        snapshot=record.snapshot,
        choices=default_choices(ledger.home) | record.choices,
        simulated=record.simulated,
    )


def _numbers(ledger: Ledger, record: Record, where: Mapping[str, str]) -> dict[str, float]:
    """Return its key numbers, or the numbers in the one row that `where` picks."""
    if not where:
        return {name: value for name, value in record.numbers.items() if isinstance(value, int | float)}
    rows = rows_where(ledger.table(record), where).select(pl.selectors.numeric())
    if rows.height > 1:
        raise UserError(
            f"--isolate needs one row, and --where picks {rows.height}.",
            f"The key: {', '.join(record.key_columns)}.",
        )
    return {name: value for row in rows.to_dicts() for name, value in row.items() if value is not None}
