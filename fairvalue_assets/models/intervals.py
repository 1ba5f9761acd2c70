"""Held-out intervals, calibrated with nothing that has seen the player's value, and their coverage.

The other folds' own errors will not do, since their models trained on him. So a model is fitted without each
pair of neighbouring folds, and each fold of the pair is calibrated on that model's errors in the other.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.models.cross_validation import fit
from fairvalue_assets.models.margins import SEGMENTS
from fairvalue_assets.models.rows import CURRENT, Rows
from fairvalue_assets.models.tiers import with_probabilities
from fairvalue_assets.models.uncertainty import LEVELS, ErrorModel
from fairvalue_assets.store.threads import side_by_side

COVERAGE_SEGMENTS = ("all", *SEGMENTS)
# The estimates come from four folds and the calibration from three, which errs a little more.
_WITH_ONE_MORE_FOLD = 0.98


def calibrate(rows: Rows, predictions: pl.DataFrame, seed: int) -> list[dict[str, Any]]:
    """An error model for each fold, and one with no fold for the served model."""
    algorithm = predictions["algorithm"][0]
    folds = rows.folds

    def errors_without(pair: tuple[int, int]) -> pl.DataFrame:
        test = rows.table.filter(pl.col("fold").is_in(pair))
        predicted = fit(algorithm, rows.without(*pair), seed).predict(test)
        return test.with_columns(
            predicted_log_value=predicted,
            log_value=(pl.col("log_value") - predicted) * _WITH_ONE_MORE_FOLD + predicted,
            calibrates=sum(pair) - pl.col("fold"),
        )

    errors = pl.concat(side_by_side(errors_without, zip(folds, folds[1:] + folds[:1], strict=True)))

    def error_model(fold: int | None) -> dict[str, Any]:
        its_errors = errors if fold is None else errors.filter(calibrates=fold)
        scored = estimates_of(rows, predictions) if fold is None else its_errors.filter(CURRENT)
        return {
            "model": predictions["model"][0],
            "fold": fold,
            **ErrorModel.fit(its_errors, scored, seed).dump(),
        }

    return side_by_side(error_model, [None, *folds])


def estimates_of(rows: Rows, predictions: pl.DataFrame) -> pl.DataFrame:
    estimates = predictions.select("player_id", "predicted_log_value")
    return rows.table.filter(CURRENT).join(estimates, on="player_id", maintain_order="left")


def held_out_intervals(
    error_models: pl.DataFrame, predictions: pl.DataFrame, rows: Mapping[str, Rows]
) -> Iterator[pl.DataFrame]:
    for model, errors, players in _by_fold(error_models, predictions, rows):
        for level in LEVELS:
            low, high = np.exp(errors.interval(players, level))
            yield players.select("player_id", model=pl.lit(model), level=level, low_eur=low, high_eur=high)


def held_out_tiers(
    error_models: pl.DataFrame, predictions: pl.DataFrame, rows: Mapping[str, Rows]
) -> Iterator[pl.DataFrame]:
    for model, errors, players in _by_fold(error_models, predictions, rows):
        yield with_probabilities(players, errors.tier_probabilities(players), model, "distribution")


def measure_coverage(
    intervals: pl.DataFrame, predictions: pl.DataFrame, features: pl.DataFrame, population: pl.DataFrame
) -> pl.DataFrame:
    players = (
        intervals.join(predictions.filter("selected"), on=["model", "player_id"])
        .join(features.select("player_id", "league", "position", "minutes"), on="player_id")
        .join(population.select("player_id", "market_value_eur"), on="player_id")
        .with_columns(
            all=pl.lit("all"),
            **SEGMENTS,
            covered=pl.col("market_value_eur").is_between(pl.col("low_eur"), pl.col("high_eur")),
        )
    )
    return pl.concat(
        players.group_by("model", "level", value=pl.col(segment).fill_null("unknown"))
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


def _by_fold(
    error_models: pl.DataFrame, predictions: pl.DataFrame, rows: Mapping[str, Rows]
) -> Iterator[tuple[str, ErrorModel, pl.DataFrame]]:
    for model, its_rows in rows.items():
        estimates = estimates_of(its_rows, predictions.filter("selected", model=model))
        for stored in error_models.filter(model=model).drop_nulls("fold").to_dicts():
            yield model, ErrorModel.load(stored), estimates.filter(fold=stored["fold"])
