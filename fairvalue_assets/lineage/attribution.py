"""Splitting a move in an error or in a gap among the players behind it."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.fairness.contrasts import Estimate, code_groups
from fairvalue_assets.fairness.gaps import MEASURES, POOLED, WITHIN, regression_data
from fairvalue_assets.fairness.valuations import VALUATION
from fairvalue_assets.lineage.explanation import Attribution, Gap, LeagueMove, Part, PlayerMove
from fairvalue_assets.models.metrics import RESIDUAL

PARTS = ("left", "changed_values", "changed_predictions", "entered")
_MOVERS_NAMED = 5
_Z_95 = 1.96
_PREDICTED = pl.selectors.matches("^(predicted_log_value|proxies)$")


@dataclass(frozen=True)
class Measure:
    """A number that is worked out from one row for each player or valuation."""

    metric: str
    model: str
    gap: Gap | None
    key: list[str]  # the columns that pair a row with the other version's
    facts: tuple[str, ...]  # the columns that it reads, besides the prediction
    estimate: Callable[[pl.DataFrame], Estimate | None]  # None if these rows cannot give it
    # Given the rows, their estimate and both ends of the move, each row's term. From one version to the
    # other, the sum of the terms changes by exactly the move.
    terms: Callable[[pl.DataFrame, Estimate, float, float], np.ndarray]


def rmse_measure(model: str) -> Measure:
    """Return a model's held-out log RMSE as a measure."""

    def estimate(rows: pl.DataFrame) -> Estimate | None:
        if rows.is_empty():
            return None
        squares = rows.select(RESIDUAL**2).to_series().to_numpy()
        rmse = np.sqrt(squares.mean())
        influence = (squares - rmse**2) / len(squares) / (2 * rmse)
        return Estimate(rmse, influence)

    def terms(rows: pl.DataFrame, _: Estimate, before: float, after: float) -> np.ndarray:
        # after - before = (after² - before²) / (before + after), and a squared RMSE is a mean over rows.
        return rows.select((RESIDUAL**2 - before**2) / pl.len() / (before + after)).to_series().to_numpy()

    return Measure("log_rmse", model, None, ["player_id"], ("log_value",), estimate, terms)


def gap_measure(metric: str, model: str, gap: Gap) -> Measure:
    """Return a gap as a measure, over rows that have a `group` and, for the premium, `proxies`."""

    def estimate(rows: pl.DataFrame) -> Estimate | None:
        groups, codes = code_groups(rows["group"])
        if gap.group not in groups or gap.reference not in groups:
            return None
        proxies = [rows["proxies"].to_numpy().T] if "proxies" in rows else []
        data = regression_data(rows, gap.scope, gap.within).with_groups(codes, *proxies)
        group, reference = groups.index(gap.group), groups.index(gap.reference)
        groups_meet = data.sizes(group, reference, min_group_size=1)["players"] > 0
        return MEASURES[metric](data, group, reference) if groups_meet else None

    def terms(rows: pl.DataFrame, found: Estimate, *_: float) -> np.ndarray:
        # Influences sum to zero, so the gap itself is shared out equally over the group's rows.
        in_group = (rows["group"] == gap.group).to_numpy()
        return found.influence + np.where(in_group, found.value / in_group.sum(), 0)

    key = VALUATION if gap.scope == POOLED else ["player_id"]
    return Measure(metric, model, gap, key, ("log_value", WITHIN[gap.within], "group"), estimate, terms)


def split_move(measure: Measure, before: pl.DataFrame, after: pl.DataFrame) -> Attribution:
    """Return the measure's move from one version's rows to the other's, in parts that add up.

    It goes in four steps, which are PARTS: some players leave, those who stay get their new market values,
    then their new predictions, and some players enter.
    """
    stayed = before.join(after, on=measure.key, how="semi").sort(measure.key)
    repredicted = after.join(before, on=measure.key, how="semi").sort(measure.key)
    revalued = repredicted.with_columns(stayed.select(_PREDICTED))
    first, last = measure.estimate(before), measure.estimate(after)
    if first is None or last is None:
        raise UserError("It cannot be estimated again from the stored rows.")
    start, end = float(first.value), float(last.value)
    stages = [first, *map(measure.estimate, [stayed, revalued, repredicted]), last]
    steps = [
        float(later.value - earlier.value) if earlier and later else None
        for earlier, later in pairwise(stages)
    ]
    players_in_steps = [
        before.height - stayed.height,
        stayed.join(revalued, on=[*measure.key, *measure.facts], how="anti", nulls_equal=True).height,
        int((stayed["predicted_log_value"] != repredicted["predicted_log_value"]).sum()),
        after.height - stayed.height,
    ]

    # A player's part of the move is his rows' terms after, less his rows' terms before.
    who = ["player_id", "name", "league"]
    taken_away = before.select(
        *who, change=-measure.terms(before, first, start, end), influence=-first.influence
    )
    added = after.select(*who, change=measure.terms(after, last, start, end), influence=last.influence)
    moves = pl.concat([taken_away, added])
    return Attribution(
        metric=measure.metric,
        model=measure.model,
        gap=measure.gap,
        algorithms=(before["algorithm"][0], after["algorithm"][0]),
        before=start,
        after=end,
        parts=dict(zip(PARTS, map(Part, steps, players_in_steps), strict=True)),
        changed_fold=int((stayed["fold"] != repredicted["fold"]).sum()),
        players=[PlayerMove(**row) for row in _largest(moves, "player_id", pl.col("name").last())],
        leagues=[LeagueMove(**row) for row in _largest(moves, "league")],
        noise=_Z_95 * _standard_error(moves),
    )


def _standard_error(moves: pl.DataFrame) -> float:
    """Return the move's standard error, clustered by player, as most players are in both versions."""
    by_player = moves.group_by("player_id", maintain_order=True).agg(pl.col("influence").sum())
    return by_player.select((pl.col("influence") ** 2).sum().sqrt()).item()


def _largest(moves: pl.DataFrame, by: str, *other_columns: pl.Expr) -> list[dict[str, Any]]:
    """Return the few values of `by` whose total change is largest, whichever its sign."""
    totals = moves.group_by(by, maintain_order=True).agg(*other_columns, pl.col("change").sum())
    moved = totals.filter(pl.col("change").abs() > 1e-12)
    return moved.sort(-pl.col("change").abs(), by).head(_MOVERS_NAMED).to_dicts()
