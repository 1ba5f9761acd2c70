"""Splitting a move in an error or in a gap among the players behind it."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.fairness.contrasts import Estimate, Row, code_groups
from fairvalue_assets.fairness.gaps import MEASURES, POOLED, WITHIN, regression_data
from fairvalue_assets.fairness.valuations import VALUATION
from fairvalue_assets.models.metrics import RESIDUAL

PARTS = ("left", "changed_values", "changed_predictions", "entered")
_NAMED = 5
_Z_95 = 1.96
_PREDICTED = pl.selectors.matches("^(predicted_log_value|proxies)$")


@dataclass(frozen=True)
class Measure:
    about: Row  # its `metric` and `model`, and whatever else tells it from others
    key: list[str]
    facts: tuple[str, ...]  # what it reads of a row, besides the prediction
    estimate: Callable[[pl.DataFrame], Estimate]
    # Each row's term, given both ends of the move: the change in their sum is the move exactly.
    terms: Callable[[pl.DataFrame, Estimate, float, float], np.ndarray]


def rmse(model: str) -> Measure:
    def estimate(rows: pl.DataFrame) -> Estimate:
        squares = rows.select(RESIDUAL**2).to_series().to_numpy()
        error = np.sqrt(squares.mean())
        return Estimate(error, (squares - error**2) / len(squares) / (2 * error))

    def terms(rows: pl.DataFrame, _: Estimate, before: float, after: float) -> np.ndarray:
        return rows.select((RESIDUAL**2 - before**2) / pl.len() / (before + after)).to_series().to_numpy()

    return Measure({"metric": "log_rmse", "model": model}, ["player_id"], ("log_value",), estimate, terms)


def gap(about: Row) -> Measure:
    """A row of `group_gaps`, over rows that have a `group` and, for the premium, `proxies`."""

    def estimate(rows: pl.DataFrame) -> Estimate:
        groups, codes = code_groups(rows["group"])
        proxies = [rows["proxies"].to_numpy().T] if "proxies" in rows else []
        data = regression_data(rows, about["scope"], about["within"]).with_groups(codes, *proxies)
        pair = [groups.index(about[side]) for side in ("group", "reference") if about[side] in groups]
        found = MEASURES[about["metric"]](data, *pair) if len(pair) == 2 else None
        return found or Estimate(0.0, np.zeros(rows.height))

    def terms(rows: pl.DataFrame, found: Estimate, *_: float) -> np.ndarray:
        in_group = (rows["group"] == about["group"]).to_numpy()
        return found.influence + found.value * in_group / in_group.sum()

    key = VALUATION if about["scope"] == POOLED else ["player_id"]
    return Measure(about, key, ("log_value", WITHIN[about["within"]], "group"), estimate, terms)


def split_move(measure: Measure, before: pl.DataFrame, after: pl.DataFrame) -> dict[str, Any]:
    """Go from one version to the other in four steps, so that the parts add up whatever the measure."""
    stayed = before.join(after, on=measure.key, how="semi").sort(measure.key)
    repredicted = after.join(before, on=measure.key, how="semi").sort(measure.key)
    revalued = repredicted.with_columns(stayed.select(_PREDICTED))
    first, last = measure.estimate(before), measure.estimate(after)
    between = [
        measure.estimate(stage).value if stage.height else 0.0 for stage in (stayed, revalued, repredicted)
    ]
    start, end = float(first.value), float(last.value)
    counts = [
        before.height - stayed.height,
        stayed.join(revalued, on=[*measure.key, *measure.facts], how="anti", nulls_equal=True).height,
        (stayed["predicted_log_value"] != repredicted["predicted_log_value"]).sum(),
        after.height - stayed.height,
    ]
    moves = pl.concat(
        rows.select(
            "player_id",
            "name",
            "league",
            change=sign * measure.terms(rows, found, start, end),
            pull=sign * found.influence,
        )
        for sign, rows, found in [(-1, before, first), (1, after, last)]
    )
    pulls = moves.group_by("player_id", maintain_order=True).agg(pl.col("pull").sum())
    noise = _Z_95 * pulls.select((pl.col("pull") ** 2).sum().sqrt()).item()
    steps = pairwise([start, *between, end])
    return {
        **measure.about,
        "algorithms": [before["algorithm"][0], after["algorithm"][0]],
        "before": start,
        "after": end,
        "change": end - start,
        "parts": {part: float(later - earlier) for part, (earlier, later) in zip(PARTS, steps, strict=True)},
        "players_in_parts": dict(zip(PARTS, counts, strict=True)),
        "changed_fold": (stayed["fold"] != repredicted["fold"]).sum(),
        "players": _largest(moves, "player_id", pl.col("name").last()),
        "leagues": _largest(moves, "league"),
        "noise": noise,
        "beyond_noise": abs(end - start) > noise,
    }


def _largest(moves: pl.DataFrame, by: str, *beside: pl.Expr) -> list[dict[str, Any]]:
    totals = moves.group_by(by, maintain_order=True).agg(*beside, pl.col("change").sum())
    moved = totals.filter(pl.col("change").abs() > 1e-12)
    return moved.sort(-pl.col("change").abs(), by).head(_NAMED).to_dicts()
