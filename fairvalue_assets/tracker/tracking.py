"""Fitting the tracker forward in time, and its estimates.

At the end of each half-year the slopes are fitted afresh, and a few more trees learn what the earlier ones
left unexplained. The tracker of a cut is the mean of its slopes and of the sum of the trees so far, so one
pass gives every backtest and today's model.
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

(_ALGORITHM,) = TRACKER.algorithms
_MEMORY = timedelta(1100)  # how far back the slopes and the intervals learn from
_UPDATE_MEMORY = timedelta(730)  # the earlier trees remember the rest
_FEWEST_ROWS = 100
_FIRST_ROUNDS = 32  # the first update has everything to learn, and may be the only one
_VALUED, _LAST = pl.col("valued_on"), pl.col("last_valuation_log")
_CHANGE = pl.col("value_eur").log() - _LAST
# A day on which nearly every value was cut, as on 8 April 2020, says nothing of the next round.
_GENERAL_CUT = ((pl.len() >= _FEWEST_ROWS) & ((_CHANGE < 0).mean() > 0.95)).over(_VALUED)


def fit_updates(rows: pl.DataFrame, snapshot: date, seed: int) -> list[dict[str, Any]]:
    """One for each 30 June and 31 December that has enough valuations before it, and one for the snapshot."""
    lessons = _lessons(rows).with_columns(change=_CHANGE)
    ends = lessons.select(_VALUED.dt.truncate("6mo").dt.offset_by("6mo") - timedelta(1)).to_series().unique()
    cuts = [*ends.filter(ends < snapshot).sort(), snapshot]
    cuts = [cut for cut in cuts if lessons[_until(cut, _UPDATE_MEMORY, lessons)].height >= _FEWEST_ROWS]
    halves = side_by_side(list, [_fit_trees(lessons, cuts, seed), _fit_slopes(lessons, cuts)])
    return [trees | slopes for trees, slopes in zip(*halves, strict=True)]


def _fit_trees(lessons: pl.DataFrame, cuts: list[date], seed: int) -> Iterator[dict[str, Any]]:
    matrix, left = matrix_of(lessons.select(TRACKER.features)), lessons["change"].to_numpy().copy()
    parameters = {**_ALGORITHM.parameters, "rounds": _FIRST_ROUNDS}
    for cut in cuts:
        recent = _until(cut, _UPDATE_MEMORY, lessons)
        unexplained = lessons[recent].with_columns(log_value=left[recent])
        update = _ALGORITHM.fit(Rows(unexplained, TRACKER.features), parameters, seed)
        yield {"cut": cut, "parameters": json.dumps(parameters), "regressor": update.dump()}
        left[recent.start :] -= update.predict(matrix[recent.start :])
        parameters = dict(_ALGORITHM.parameters)


def _fit_slopes(lessons: pl.DataFrame, cuts: list[date]) -> Iterator[dict[str, Any]]:
    for cut in cuts:
        known = lessons[_until(cut, _MEMORY, lessons)]
        yield {
            "rows": known.height,
            "slopes": Slopes.fit(known, known["change"].to_numpy()).model_dump_json(),
        }


def estimate(rows: pl.DataFrame, updates: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Each row by the last tracker to be fitted before its day, and today's by the snapshot's."""
    rows = rows.sort(_VALUED.is_null(), "as_of", maintain_order=True)
    starts = rows.drop_nulls("valued_on")["as_of"].search_sorted(updates["cut"], side="right").to_list()
    matrix, by_trees, parts = matrix_of(rows.select(TRACKER.features)), np.zeros(rows.height), []
    for stored, start, stop in zip(updates.to_dicts(), starts, [*starts[1:], rows.height], strict=True):
        by_trees[start:] += _ALGORITHM.load(stored["regressor"]).predict(matrix[start:])
        its_rows, trees = rows[start:stop], by_trees[start:stop]
        slopes = Slopes.model_validate_json(stored["slopes"]).predict(its_rows)
        parts.append(
            its_rows.with_columns(
                cut=stored["cut"],
                predicted_log_value=_LAST + (trees + slopes) / 2,
                disagreement=abs(trees - slopes),
            )
        )
    errors = _lessons(pl.concat(parts))

    def bounded(place: int) -> pl.DataFrame:
        cut = updates["cut"][place]
        return with_intervals(parts[place], cut, errors[_until(cut, _MEMORY, errors).start :], seed)

    found = pl.concat(side_by_side(bounded, range(len(parts))), how="diagonal")
    return found.with_columns(tracker_eur=pl.col("predicted_log_value").exp().round())


def explain(rows: pl.DataFrame, updates: pl.DataFrame) -> pl.DataFrame:
    """SHAP values of the change, so each player's base is his last valuation times the usual change."""
    features = list(TRACKER.features)
    matrix = matrix_of(rows.select(features))
    parts = side_by_side(
        lambda update: _ALGORITHM.load(update).contributions(matrix, matrix), updates["regressor"]
    )
    parts.append(Slopes.model_validate_json(updates["slopes"][-1]).contributions(rows, features))
    values, base = (np.sum(part, axis=0) / 2 for part in zip(*parts, strict=True))
    return (
        pl.DataFrame(values, schema=features, orient="row")
        .hstack(rows.select("player_id", base_value=_LAST + base))
        .unpivot(index=["player_id", "base_value"], variable_name="feature", value_name="contribution")
    )


def _lessons(rows: pl.DataFrame) -> pl.DataFrame:
    """Those that can be learnt from, in the order of their valuations."""
    return rows.filter(_VALUED.is_not_null(), ~_GENERAL_CUT).sort(_VALUED, maintain_order=True)


def _until(cut: date, memory: timedelta, lessons: pl.DataFrame) -> slice:
    return slice(*lessons["valued_on"].search_sorted(pl.Series([cut - memory, cut]), side="right"))
