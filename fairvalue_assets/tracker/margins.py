"""The tracker's intervals: trees predict an error's size, and the latest errors say how far to trust them."""

from datetime import date

import numpy as np
import polars as pl

from fairvalue_assets.models.catalogue.tracker import matrix_of
from fairvalue_assets.models.margins import conformal_quantile
from fairvalue_assets.models.trees import Trees, binned_quickly
from fairvalue_assets.models.uncertainty import LEVELS, SIZE_TREES, SMALLEST_ERROR

_SIZE = {**SIZE_TREES, "rounds": 20, "learning_rate": 0.3, "max_depth": 3}
_FEWEST, _LATEST = 20, 1000  # errors; the latest are about half of a round
_ENOUGH = 15_000  # errors, for such small trees
_PREDICTED = pl.col("predicted_log_value")
_CHANGE = _PREDICTED - pl.col("last_valuation_log")
_ERROR = (pl.col("value_eur").log() - _PREDICTED).abs().clip(SMALLEST_ERROR)
_CLUES = (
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
    """One cut's rows, by day. `errors` are forward estimates, by the day of their valuations."""
    taught = errors.head(errors["valued_on"].search_sorted(cut, side="right"))
    if rows.is_empty() or taught.height < _FEWEST:
        return rows
    taught = taught.gather_every(1 + taught.height // _ENOUGH)
    size = Trees.fit(
        binned_quickly(_clues(taught), taught.select(_ERROR).to_series().to_numpy()), _SIZE, seed
    )
    errors = errors.head(errors["valued_on"].search_sorted(rows["as_of"][-1]))
    return pl.concat(
        _with_margins(its_rows, errors.filter(on_the_day=kind), size)
        for (kind,), its_rows in rows.group_by("on_the_day")
    )


def _with_margins(rows: pl.DataFrame, errors: pl.DataFrame, size: Trees) -> pl.DataFrame:
    """Rounds differ in how far values move, so each day goes by the last errors to be known before it."""
    known = errors["valued_on"].search_sorted(rows["as_of"], side="left").to_numpy().astype(int)
    first = max(known.min() - _LATEST, 0)
    errors = errors[first : known.max()]
    scores = errors.select(_ERROR).to_series().to_numpy() / size.predict(_clues(errors))
    counts, places = np.unique(known - first, return_inverse=True)
    sizes, ends = size.predict(_clues(rows)), {}
    for level in LEVELS:
        margins = [
            conformal_quantile(scores[:count][-_LATEST:], level) if count >= _FEWEST else np.nan
            for count in counts
        ]
        reach = pl.Series(np.take(margins, places) * sizes, nan_to_null=True)
        ends[f"tracker_low_{100 * level:.0f}_eur"] = (_PREDICTED - reach).exp().round()
        ends[f"tracker_high_{100 * level:.0f}_eur"] = (_PREDICTED + reach).exp().round()
    return rows.with_columns(**ends)


def _clues(rows: pl.DataFrame) -> np.ndarray:
    return matrix_of(rows.select(*_CLUES, change=_CHANGE, move=_CHANGE.abs()))
