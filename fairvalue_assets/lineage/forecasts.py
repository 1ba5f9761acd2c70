"""Whether each snapshot's forecasts had come true by the next."""

from itertools import pairwise
from typing import Any

import polars as pl

from fairvalue_assets.contract import column, optional
from fairvalue_assets.features.since import valuations_above_zero
from fairvalue_assets.lineage.turnover import SnapshotPair


class ScoresSchema(SnapshotPair):
    forecasts: int = column("The players who had a tracker's estimate at `since`.", ge=0)
    valuations: int = column("Those of them who were valued after it, and by the snapshot.", ge=0)
    log_rmse: float = optional(
        "The forecasts' root mean squared error in logs, on each one's first valuation."
    )
    carried_log_rmse: float = optional("That of carrying each one's last value at `since` forward.")
    coverage_90: float = optional("The share of those valuations inside the forecast's 90% interval.")

    class Config:
        unique = ("snapshot",)


def score_forecasts(estimates: pl.DataFrame, raw_player_valuations: pl.DataFrame) -> list[dict[str, Any]]:
    """Return the rows of `forecast_scores`, from `current_estimates` stacked over the snapshots."""
    valuations, value = valuations_above_zero(raw_player_valuations), pl.col("value_eur")
    rows = []
    for since, snapshot in pairwise(estimates["snapshot"].unique().sort()):
        forecasts = estimates.filter(snapshot=since).drop_nulls("tracker_eur")
        first_valuations = (
            valuations.filter(pl.col("valued_on").is_between(since, snapshot, closed="right"))
            .sort("valued_on")
            .unique("player_id", keep="first")
        )
        scored = forecasts.join(first_valuations, on="player_id").sort("player_id")
        scores = scored.select(
            valuations=pl.len(),
            log_rmse=_log_rmse(value, pl.col("tracker_eur")),
            carried_log_rmse=_log_rmse(value, pl.col("last_value_eur")),
            coverage_90=value.is_between("tracker_low_90_eur", "tracker_high_90_eur").mean(),
        )
        rows.append(
            {"snapshot": snapshot, "since": since, "forecasts": forecasts.height, **scores.to_dicts()[0]}
        )
    return rows


def _log_rmse(value: pl.Expr, estimate: pl.Expr) -> pl.Expr:
    return ((value / estimate).log() ** 2).mean().sqrt()
