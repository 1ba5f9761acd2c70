"""The tracker's intervals: trees predict an error's size, and the latest errors say how far to trust them."""

from datetime import date

import numpy as np
import polars as pl

from fairvalue_assets.models.catalogue.tracker import matrix_of
from fairvalue_assets.models.error_size import binned_errors, error_sizes, fit_error_size
from fairvalue_assets.models.margins import conformal_quantile
from fairvalue_assets.models.trees import Trees
from fairvalue_assets.models.uncertainty import LEVELS

_FEWEST_ERRORS = 20
_CALIBRATION_ERRORS = 1000  # the latest, which are about half of a round of valuations
_MOST_TRAINING_ERRORS = 15_000  # enough for such small trees
_PREDICTED = pl.col("predicted_log_value")
_SIZE_FEATURES = (
    "on_the_day",
    "between_rounds",
    "league",
    "age",
    "last_valuation_log",
    "usual_valuation_change",
    "days_since_valuation",
    "club_games_since",
    "days_left_out",
    "experience_gain",
    "valuations",
    "valuation_over_record",
    "rated_minutes",
    "rated_minutes_gain",
    "promise_gain",
    "disagreement",
)


def with_intervals(rows: pl.DataFrame, cut: date, errors: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Return one cut's rows with their intervals, or as they are if too few errors were known by the cut.

    `rows` are in order of `as_of`. `errors` are past estimates beside their valuations, in order of those.
    """
    training = errors.head(errors["valued_on"].search_sorted(cut, side="right"))
    if rows.is_empty() or training.height < _FEWEST_ERRORS:
        return rows
    training = training.gather_every(1 + training.height // _MOST_TRAINING_ERRORS)
    binned = binned_errors(_size_features(training), _residuals(training))
    size_trees = fit_error_size(binned, seed, rounds=20, learning_rate=0.3, max_depth=3)
    errors = errors.head(errors["valued_on"].search_sorted(rows["as_of"][-1]))
    # Estimates made on the day of a valuation err differently from those made while waiting for one.
    return pl.concat(
        _with_ends(part, errors.filter(on_the_day=on_the_day), size_trees)
        for (on_the_day,), part in rows.group_by("on_the_day")
    )


def _with_ends(rows: pl.DataFrame, errors: pl.DataFrame, size_trees: Trees) -> pl.DataFrame:
    """Return the rows with the ends of their intervals, each calibrated on the last errors before its day.

    Rounds of valuations differ in how far values move, so older errors would mislead.
    """
    known_counts = errors["valued_on"].search_sorted(rows["as_of"], side="left").to_numpy().astype(int)
    first_needed = max(known_counts.min() - _CALIBRATION_ERRORS, 0)
    errors = errors[first_needed : known_counts.max()]
    scores = error_sizes(_residuals(errors)) / size_trees.predict(_size_features(errors))
    # Rows that know the same errors share a margin.
    distinct_counts, margin_index = np.unique(known_counts - first_needed, return_inverse=True)
    sizes = size_trees.predict(_size_features(rows))
    ends = {}
    for level in LEVELS:
        margins = np.array([_margin(scores[:count], level) for count in distinct_counts])
        half_width = pl.Series(margins[margin_index] * sizes, nan_to_null=True)
        ends[f"tracker_low_{100 * level:.0f}_eur"] = (_PREDICTED - half_width).exp().round()
        ends[f"tracker_high_{100 * level:.0f}_eur"] = (_PREDICTED + half_width).exp().round()
    return rows.with_columns(**ends)


def _margin(scores: np.ndarray, level: float) -> float:
    """Return the conformal quantile of the latest scores, or NaN if they are too few."""
    if len(scores) < _FEWEST_ERRORS:
        return np.nan
    return conformal_quantile(scores[-_CALIBRATION_ERRORS:], level)


def _residuals(errors: pl.DataFrame) -> np.ndarray:
    return errors.select(pl.col("value_eur").log() - _PREDICTED).to_series().to_numpy()


def _size_features(rows: pl.DataFrame) -> np.ndarray:
    change = _PREDICTED - pl.col("last_valuation_log")
    return matrix_of(rows.select(*_SIZE_FEATURES, change=change, absolute_change=change.abs()))
