"""Held-out intervals by split conformal prediction, and their coverage.

The other folds' errors will not do for a player, since their fits trained on him. His fold-mates' errors do:
one fit made them all, and it saw none of that fold. So each part of a fold is calibrated on its other parts.
"""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.models.margins import SEGMENTS, segments_of
from fairvalue_assets.models.rows import CURRENT, Rows
from fairvalue_assets.models.tiers import with_probabilities
from fairvalue_assets.models.uncertainty import Distribution, ErrorModel
from fairvalue_assets.threads import side_by_side

COVERAGE_SEGMENTS = ("all", *SEGMENTS, "actual_tier")
_PARTS = 4
_PART = (pl.col("player_id").rank("dense").over("fold") % _PARTS).alias("part")
_RECENT = pl.col("years_ago") <= 1  # errors grow and shrink over the years


def calibrate(estimates: pl.DataFrame, seed: int) -> list[dict[str, Any]]:
    """Return an error model for each part of each fold, and one to serve, from one model's held-out rows."""
    errors = estimates.with_columns(_PART)

    def error_model(fold_and_part: tuple[int | None, int | None]) -> dict[str, Any]:
        fold, part = fold_and_part
        training = errors if fold is None else errors.filter(pl.col("part") != part, fold=fold)
        fitted = ErrorModel.fit(training, calibration=training.filter(_RECENT), seed=seed)
        return {"fold": fold, "part": part, **fitted.dump()}

    served = (None, None)  # it has no fold, and learns from every row
    return side_by_side(error_model, [served, *product(errors["fold"].unique(), range(_PARTS))])


def held_out_intervals(
    error_models: pl.DataFrame, predictions: pl.DataFrame, rows: Mapping[str, Rows]
) -> Iterator[pl.DataFrame]:
    """Yield the rows of `prediction_intervals`, in pieces."""
    for model, distribution in _held_out_distributions(error_models, predictions, rows):
        for level, ends in distribution.intervals().items():
            low, high = np.exp(ends)
            yield distribution.estimates.select(
                "player_id", model=pl.lit(model), level=level, low_eur=low, high_eur=high
            )


def held_out_tiers(
    error_models: pl.DataFrame, predictions: pl.DataFrame, rows: Mapping[str, Rows]
) -> Iterator[pl.DataFrame]:
    """Yield the rows of `tier_predictions` whose method is `distribution`, in pieces."""
    for model, distribution in _held_out_distributions(error_models, predictions, rows):
        yield with_probabilities(
            distribution.estimates, distribution.tier_probabilities(), model, "distribution"
        )


def parts_of(rows: Rows) -> pl.DataFrame:
    """Return each player's fold, and his part of it."""
    return rows.table.select("player_id", "fold", _PART).unique()


def measure_coverage(
    intervals: pl.DataFrame, predictions: pl.DataFrame, features: pl.DataFrame, population: pl.DataFrame
) -> pl.DataFrame:
    """Return how often the intervals hold the market value, for each model, level and segment."""
    players = (
        intervals.join(predictions.filter("selected"), on=["model", "player_id"])
        .join(features.select("player_id", "league", "position", "minutes"), on="player_id")
        .join(population.select("player_id", "market_value_eur", actual_tier="tier"), on="player_id")
    )
    players = players.with_columns(
        *pl.DataFrame(segments_of(players)),
        all=pl.lit("all"),
        covered=pl.col("market_value_eur").is_between(pl.col("low_eur"), pl.col("high_eur")),
    )
    return pl.concat(
        players.group_by("model", "level", value=segment)
        .agg(
            players=pl.len(),
            coverage=pl.col("covered").sum() / pl.len(),
            median_ratio=(pl.col("high_eur") / pl.col("low_eur")).median(),
        )
        .with_columns(
            segment=pl.lit(segment),
            standard_error=(pl.col("level") * (1 - pl.col("level")) / pl.col("players")).sqrt(),
        )
        for segment in COVERAGE_SEGMENTS
    )


def _held_out_distributions(
    error_models: pl.DataFrame, predictions: pl.DataFrame, rows: Mapping[str, Rows]
) -> Iterator[tuple[str, Distribution]]:
    """Yield a model's name and its players' predictive distribution, for each part of each fold."""
    for model, model_rows in rows.items():
        predicted = predictions.filter("selected", model=model).select("player_id", "predicted_log_value")
        estimates = model_rows.table.with_columns(_PART).filter(CURRENT).join(predicted, on="player_id")
        for (fold, part), players in estimates.group_by("fold", "part"):
            stored = error_models.filter(model=model, fold=fold, part=part).row(0, named=True)
            yield model, ErrorModel.load(stored).around(players)
