"""The smooth half of the tracker: a ridge regression whose slopes depend on who the player is.

The same run of games moves a cheap teenager's value far more than a veteran's. Trees need many splits to
learn such a product, and the two err differently, so their mean is better than either.
"""

from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from fairvalue_assets.features.encoding import Encoder, source_feature

# Dates, and counts that grow with the release, are left to the trees: a slope would prolong their drift.
_FEATURES = (
    "age",
    "last_valuation_log",
    "between_rounds",
    "share_since",
    "on_the_day",
    "last_valuation_change",
    "valuation_trend",
    "usual_valuation_change",
    "below_peak_valuation",
    "valuations",
    "days_since_valuation_change",
    "valuation_over_record",
    "valuation_over_play",
    "recent_share",
    "recent_output",
    "recent_goals_per90",
    "recent_start_share",
    "days_left_out",
    "result_surprise",
    "rated_minutes",
    "rated_output",
    "promise_gain",
    "club_points",
    "club_home_crowd",
    "club_rating_change",
)
_CATEGORIES = ("position", "league")
_NUMBERS = len(_FEATURES)
# The terms that change every slope. The last is age past its median.
_LEVERS = [*map(_FEATURES.index, ("age", "last_valuation_log", "between_rounds", "share_since"))]
_LEVERS.append(_NUMBERS + _FEATURES.index("age"))
_PENALTY = 400
_LEVER_SCALE, _CATEGORY_SCALE = 0.5, 2.5  # a larger term is penalised less
_TAIL = 0.005


class Scaler(BaseModel, frozen=True):
    encoder: Encoder
    low: list[float]
    high: list[float]
    spread: list[float]

    @classmethod
    def fit(cls, rows: pl.DataFrame) -> Self:
        encoder = Encoder.fit(rows, [*_FEATURES, *_CATEGORIES])
        numbers = encoder.matrix(rows)[:, :_NUMBERS]
        low, high = np.quantile(numbers, [_TAIL, 1 - _TAIL], axis=0)
        spread = np.where(high > low, numbers.clip(low, high).std(axis=0), 1)
        return cls(encoder=encoder, low=low.tolist(), high=high.tolist(), spread=spread.tolist())

    @property
    def sources(self) -> list[str]:
        """The feature behind each term."""
        return [*self.encoder.medians, *map(source_feature, self.encoder.columns)]

    def terms(self, rows: pl.DataFrame) -> np.ndarray:
        """Each number's distance from its median, the same where it is above, and the categories."""
        limits = zip(self.encoder.medians.items(), self.low, self.high, self.spread, strict=True)
        scaled = [
            np.nan_to_num((rows[name].to_numpy().astype(float).clip(low, high) - median) / spread)
            for (name, median), low, high, spread in limits
        ]
        categories = [
            _CATEGORY_SCALE * rows[name].eq_missing(value).to_numpy()
            for name, values in self.encoder.categories.items()
            for value in values
        ]
        return np.array([*scaled, *(np.maximum(number, 0) for number in scaled), *categories]).T


class Slopes(BaseModel, frozen=True):
    scaler: Scaler
    base: float  # the change of a player who is at every median
    plain: list[float]  # for each term
    levered: list[list[float]]  # for each lever and number

    @classmethod
    def fit(cls, rows: pl.DataFrame, change: np.ndarray) -> Self:
        scaler = Scaler.fit(rows.gather_every(1 + rows.height // 3000))
        terms = scaler.terms(rows)
        products = (terms[:, :_NUMBERS] * (_LEVER_SCALE * terms[:, [lever]]) for lever in _LEVERS)
        design = np.hstack([terms, *products])
        means = design.mean(axis=0)
        design -= means
        gram = design.T @ design + _PENALTY * np.eye(len(means))
        found = np.linalg.solve(gram, change @ design)
        plain, levered = np.split(found, [terms.shape[1]])
        return cls(
            scaler=scaler,
            base=change.mean() - means @ found,
            plain=plain.tolist(),
            levered=(_LEVER_SCALE * levered).reshape(-1, _NUMBERS).tolist(),
        )

    def predict(self, rows: pl.DataFrame) -> np.ndarray:
        terms = self.scaler.terms(rows)
        slopes = terms[:, _LEVERS] @ self.levered
        return self.base + terms @ self.plain + (terms[:, :_NUMBERS] * slopes).sum(axis=1)

    def contributions(self, rows: pl.DataFrame, features: list[str]) -> tuple[np.ndarray, float]:
        """Exact Shapley values against the median player, whose terms are all zero: products are halved."""
        terms = self.scaler.terms(rows)
        numbers, levers, levered = terms[:, :_NUMBERS], terms[:, _LEVERS], np.array(self.levered)
        parts = terms * self.plain
        parts[:, :_NUMBERS] += numbers * (levers @ levered) / 2
        parts[:, _LEVERS] += levers * (numbers @ levered.T) / 2
        return parts @ np.equal.outer(self.scaler.sources, features), self.base
