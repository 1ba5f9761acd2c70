"""Fitting the tracker forward in time, and its estimates.

At the end of each half-year the slopes are fitted afresh, and a few more trees learn what the earlier ones
left unexplained. Such a day is a cut. Its tracker is the mean of its slopes and of the sum of the trees so
far, so one pass gives every backtest and today's model.
"""

import json
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.models.catalogue.tracker import TRACKER, matrix_of
from fairvalue_assets.models.rows import Rows
from fairvalue_assets.threads import side_by_side
from fairvalue_assets.tracker.margins import with_intervals
from fairvalue_assets.tracker.slopes import Slopes

_ALGORITHM = TRACKER.algorithms[0]
_WINDOW = timedelta(days=1100)  # how far back the slopes and the intervals learn from
_TREE_WINDOW = timedelta(days=730)  # the earlier trees remember the rest
_FEWEST_ROWS = 100
_FIRST_ROUNDS = 32  # the first update has everything to learn, and may be the only one
_VALUED_ON, _LAST_LOG_VALUE = pl.col("valued_on"), pl.col("last_valuation_log")
_CHANGE = pl.col("value_eur").log() - _LAST_LOG_VALUE
# A day on which nearly every value was lowered, as on 8 April 2020, says nothing of the next round.
_GENERAL_MARKDOWN = ((pl.len() >= _FEWEST_ROWS) & ((_CHANGE < 0).mean() > 0.95)).over(_VALUED_ON)


def fit_updates(rows: pl.DataFrame, snapshot: date, seed: int) -> list[dict[str, Any]]:
    """Return the rows of `tracker_models`: each cut's new trees, and its slopes."""
    training = _training_rows(rows).with_columns(change=_CHANGE)
    cuts = _cuts(training, snapshot)
    # Both are generators, so their work is done by `list`, on a thread each.
    trees, slopes = side_by_side(list, [_fit_trees(training, cuts, seed), _fit_slopes(training, cuts)])
    return [its_trees | its_slopes for its_trees, its_slopes in zip(trees, slopes, strict=True)]


def _cuts(training: pl.DataFrame, snapshot: date) -> list[date]:
    """Return each 30 June and 31 December, and the snapshot, if enough valuations come before it."""
    half_year_end = _VALUED_ON.dt.truncate("6mo").dt.offset_by("6mo") - timedelta(days=1)
    ends = training.select(half_year_end).to_series().unique().sort()
    days = [*ends.filter(ends < snapshot), snapshot]
    return [day for day in days if training[_window(training, day, _TREE_WINDOW)].height >= _FEWEST_ROWS]


def _fit_trees(training: pl.DataFrame, cuts: list[date], seed: int) -> Iterator[dict[str, Any]]:
    """Yield each cut's new trees, fitted to the residuals of all the earlier ones."""
    matrix = matrix_of(training.select(TRACKER.features))
    residuals = training["change"].to_numpy().copy()
    for cut in cuts:
        parameters = dict(_ALGORITHM.parameters)
        if cut == cuts[0]:
            parameters["rounds"] = _FIRST_ROUNDS
        recent = _window(training, cut, _TREE_WINDOW)
        table = training[recent].with_columns(log_value=residuals[recent])  # `Rows` takes this as the target
        trees = _ALGORITHM.fit(Rows(table, TRACKER.features), parameters, seed)
        yield {"cut": cut, "parameters": json.dumps(parameters), "regressor": trees.dump()}
        residuals[recent.start :] -= trees.predict(matrix[recent.start :])


def _fit_slopes(training: pl.DataFrame, cuts: list[date]) -> Iterator[dict[str, Any]]:
    for cut in cuts:
        recent = training[_window(training, cut, _WINDOW)]
        slopes = Slopes.fit(recent, recent["change"].to_numpy())
        yield {"rows": recent.height, "slopes": slopes.model_dump_json()}


def estimate(rows: pl.DataFrame, updates: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Return the rows after the first cut, each with an estimate in euros and its intervals."""
    by_cut = _predict_by_cut(rows, updates)
    errors = _training_rows(pl.concat(by_cut.values()))

    def add_intervals(cut: date) -> pl.DataFrame:
        oldest = _window(errors, cut, _WINDOW).start
        return with_intervals(by_cut[cut], cut, errors[oldest:], seed)

    estimates = pl.concat(side_by_side(add_intervals, by_cut), how="diagonal")
    return estimates.with_columns(tracker_eur=pl.col("predicted_log_value").exp().round())


def _predict_by_cut(rows: pl.DataFrame, updates: pl.DataFrame) -> dict[date, pl.DataFrame]:
    """Return the rows that each cut's tracker predicts: those up to the next cut, and today's by the last."""
    rows = rows.sort(_VALUED_ON.is_null(), "as_of", maintain_order=True)  # today's come last
    starts = rows.drop_nulls("valued_on")["as_of"].search_sorted(updates["cut"], side="right").to_list()
    stops = [*starts[1:], rows.height]
    matrix = matrix_of(rows.select(TRACKER.features))
    sum_of_trees = np.zeros(rows.height)
    by_cut = {}
    for update, start, stop in zip(updates.to_dicts(), starts, stops, strict=True):
        sum_of_trees[start:] += _ALGORITHM.load(update["regressor"]).predict(matrix[start:])
        by_trees = sum_of_trees[start:stop]
        by_slopes = Slopes.model_validate_json(update["slopes"]).predict(rows[start:stop])
        by_cut[update["cut"]] = rows[start:stop].with_columns(
            cut=update["cut"],
            predicted_log_value=_LAST_LOG_VALUE + (by_trees + by_slopes) / 2,
            disagreement=abs(by_trees - by_slopes),
        )
    return by_cut


def explain(rows: pl.DataFrame, updates: pl.DataFrame) -> pl.DataFrame:
    """Return a SHAP value for each player and feature. His base is his last value, after the usual change."""
    features = list(TRACKER.features)
    matrix = matrix_of(rows.select(features))
    parts = side_by_side(
        lambda trees: _ALGORITHM.load(trees).contributions(matrix, matrix), updates["regressor"]
    )
    parts.append(Slopes.model_validate_json(updates["slopes"][-1]).contributions(rows, features))
    # Halved, as the tracker is the mean of its trees and its slopes.
    contributions = np.sum([values for values, _ in parts], axis=0) / 2
    usual_change = np.sum([base for _, base in parts]) / 2
    return (
        pl.DataFrame(contributions, schema=features, orient="row")
        .hstack(rows.select("player_id", base_value=_LAST_LOG_VALUE + usual_change))
        .unpivot(index=["player_id", "base_value"], variable_name="feature", value_name="contribution")
    )


def _training_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the rows that can be learnt from, in the order of their valuations."""
    return rows.filter(_VALUED_ON.is_not_null(), ~_GENERAL_MARKDOWN).sort(_VALUED_ON, maintain_order=True)


def _window(training: pl.DataFrame, cut: date, length: timedelta) -> slice:
    """Return the slice of the rows that were valued in (cut − length, cut]."""
    start, stop = training["valued_on"].search_sorted(pl.Series([cut - length, cut]), side="right")
    return slice(start, stop)
