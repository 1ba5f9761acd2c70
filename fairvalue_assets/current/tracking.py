"""Fitting the tracker forward in time, and its estimates.

At the end of each half-year a few more trees learn what the earlier ones left unexplained. The tracker of any
cut is the sum of the updates so far, so one pass gives every backtest and today's model.
"""

import json
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.models.catalogue.tracker import TRACKER, matrix_of
from fairvalue_assets.models.margins import conformal_quantile
from fairvalue_assets.models.rows import Rows
from fairvalue_assets.models.trees import Trees, binned_quickly
from fairvalue_assets.models.uncertainty import LEVELS, SIZE_TREES, SMALLEST_ERROR
from fairvalue_assets.store.threads import side_by_side

(_ALGORITHM,) = TRACKER.algorithms
_MEMORY = timedelta(1100)  # how far back an update, or an interval, learns from
_SIZE = {**SIZE_TREES, "rounds": 25, "learning_rate": 0.25, "max_depth": 3}
_FEWEST_ROWS, _FEWEST_ERRORS = 100, 20
_FIRST_ROUNDS = 50  # the first update has everything to learn, and may be the only one
_VALUED, _PREDICTED = pl.col("valued_on"), pl.col("predicted_log_value")
_ERROR = pl.col("value_eur").log() - _PREDICTED
_CLUES = (
    "on_the_day",
    "age",
    "last_valuation_log",
    "usual_valuation_change",
    "days_since_valuation",
    "club_games_since",
    "experience_gain",
    "earlier_minutes",
    "valuations",
    "valuation_over_record",
    "rated_minutes_gain",
)


def fit_updates(rows: pl.DataFrame, snapshot: date, seed: int) -> Iterator[dict[str, Any]]:
    """One for each 30 June and 31 December that has enough valuations before it, and one for the snapshot."""
    left = rows.drop_nulls("valued_on").with_columns(
        log_value=pl.col("value_eur").log() - pl.col("last_valuation_log")
    )
    ends = left.select(_VALUED.dt.truncate("6mo").dt.offset_by("6mo") - timedelta(1)).to_series().unique()
    parameters = {**_ALGORITHM.parameters, "rounds": _FIRST_ROUNDS}
    for cut in [*ends.filter(ends < snapshot).sort(), snapshot]:
        left = left.filter(cut - _MEMORY < _VALUED)
        known = Rows(left.filter(cut >= _VALUED), TRACKER.features)
        if known.table.height < _FEWEST_ROWS:
            continue
        update = _ALGORITHM.fit(known, parameters, seed)
        yield {
            "cut": cut,
            "rows": known.table.height,
            "parameters": json.dumps(parameters),
            "regressor": update.dump(),
        }
        left = left.with_columns(pl.col("log_value") - update.predict(matrix_of(left)))
        parameters = dict(_ALGORITHM.parameters)


def estimate(rows: pl.DataFrame, updates: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Each row by the last tracker to be fitted before its valuation, and today's by the snapshot's."""
    later = rows.with_columns(predicted_log_value="last_valuation_log")
    done = [later.clear()]
    for stored, until in zip(updates.to_dicts(), updates["cut"].shift(-1), strict=True):
        later = later.filter((stored["cut"] < _VALUED).fill_null(True))
        later = later.with_columns(
            _PREDICTED + _ALGORITHM.load(stored["regressor"]).predict(matrix_of(later)), cut=stored["cut"]
        )
        its_rows = later.filter(until >= _VALUED) if until else later
        done.append(_with_intervals(its_rows, pl.concat(done, how="diagonal"), seed))
    return pl.concat(done, how="diagonal").with_columns(tracker_eur=_PREDICTED.exp().round())


def explain(rows: pl.DataFrame, updates: pl.DataFrame) -> pl.DataFrame:
    """SHAP values of the change, so each player's base is his last valuation times the usual change."""
    matrix = matrix_of(rows)
    parts = side_by_side(
        lambda update: _ALGORITHM.load(update).contributions(matrix, matrix), updates["regressor"]
    )
    values, base = (np.sum(part, axis=0) for part in zip(*parts, strict=True))
    return (
        pl.DataFrame(values, schema=list(TRACKER.features), orient="row")
        .hstack(rows.select("player_id", base_value=pl.col("last_valuation_log") + base))
        .unpivot(index=["player_id", "base_value"], variable_name="feature", value_name="contribution")
    )


def _with_intervals(rows: pl.DataFrame, earlier: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Trees learn an error's size from earlier trackers' errors, and the panel's set the margins."""
    errors = earlier.filter(_VALUED.max() - _MEMORY < _VALUED).with_columns(
        size=_ERROR.abs().clip(SMALLEST_ERROR)
    )
    scored = errors.filter("in_panel", pl.len().over("in_panel", "on_the_day") >= _FEWEST_ERRORS)
    if scored.is_empty():
        return rows
    size = Trees.fit(binned_quickly(_clues(errors), errors["size"].to_numpy()), _SIZE, seed)
    scores = (
        scored.with_columns(pl.col("size") / size.predict(_clues(scored))).group_by("on_the_day").agg("size")
    )
    sizes, ends = size.predict(_clues(rows)), {}
    for level in LEVELS:
        margins = {kind: conformal_quantile(np.array(its), level) for kind, its in scores.iter_rows()}
        reach = pl.col("on_the_day").replace_strict(margins, default=None, return_dtype=pl.Float64) * sizes
        ends[f"tracker_low_{100 * level:.0f}_eur"] = (_PREDICTED - reach).exp().round()
        ends[f"tracker_high_{100 * level:.0f}_eur"] = (_PREDICTED + reach).exp().round()
    return rows.with_columns(**ends)


def _clues(rows: pl.DataFrame) -> np.ndarray:
    change = _PREDICTED - pl.col("last_valuation_log")
    return rows.select(*_CLUES, change=change, move=change.abs()).cast(pl.Float32).to_numpy()
