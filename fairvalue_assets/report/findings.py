"""The headline results as sentences, written from the numbers so that they stay true whatever their sign."""

import math
from collections.abc import Mapping
from typing import Any

import polars as pl

from fairvalue_assets.fairness.audit import headline
from fairvalue_assets.models.registry import MODEL_LABELS, MODELS


def percent(log_points: float) -> str:
    return f"{math.expm1(log_points):+.1%}"


def primary_gap(fairness: pl.DataFrame) -> dict[str, Any]:
    return headline(fairness).filter(metric="signed_gap", stratum="all").row(0, named=True)


def verdict(gap: Mapping[str, Any]) -> str:
    if gap["estimate"] is None or gap["ci_low"] is None:
        return "The two groups cannot be compared in this snapshot."
    if gap["ci_low"] <= 0 <= gap["ci_high"]:
        return "There is no clear gap between non-UEFA players and comparable UEFA players."
    side = "above" if gap["estimate"] > 0 else "below"
    size = abs(math.expm1(gap["estimate"]))
    return f"Non-UEFA players are valued about {size:.0%} {side} comparable UEFA players."


def evidence(gap: Mapping[str, Any]) -> str:
    if gap["estimate"] is None or gap["ci_low"] is None:
        return f"The gap is missing: {gap['reason']}"
    return (
        f"Within leagues, and against what {MODEL_LABELS[gap['model']]} predicts without knowing anyone's "
        f"nationality, the gap is {percent(gap['estimate'])} (95% interval {percent(gap['ci_low'])} to "
        f"{percent(gap['ci_high'])}; {gap['estimate']:+.3f} in logs), between {gap['non_uefa_players']:,} "
        f"non-UEFA and {gap['uefa_players']:,} UEFA players."
    )


def funnel(steps: pl.DataFrame) -> str:
    return " → ".join(f"{players:,}" for players in steps["players"]) + " players"


def accuracy(metrics: pl.DataFrame) -> list[str]:
    rows = sorted(metrics.filter("selected").to_dicts(), key=lambda row: list(MODELS).index(row["model"]))
    return [
        f"{MODEL_LABELS[row['model']]} ({row['algorithm']}): log RMSE {row['log_rmse']:.3f}, "
        f"median error €{row['median_error_eur']:,.0f}"
        for row in rows
    ]
