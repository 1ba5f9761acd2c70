"""The smooth half of the tracker: a ridge regression whose slopes depend on who the player is.

The same run of games moves a cheap teenager's value far more than a veteran's. Trees need many splits to
learn such a product, and the two err differently, so their mean is better than either.
"""

from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from fairvalue_assets.features.encoding import Encoder, source_feature
from fairvalue_assets.linear import Standardiser, ridge_coefficients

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
_NUMBERS = len(_FEATURES)  # the terms begin with these
# The terms that interact with every number: four of the numbers, and age above its median.
_MODERATORS = [
    *(_FEATURES.index(name) for name in ("age", "last_valuation_log", "between_rounds", "share_since")),
    _NUMBERS + _FEATURES.index("age"),
]
_PENALTY = 400
_INTERACTION_SCALE, _CATEGORY_SCALE = 0.5, 2.5  # a larger term is penalised less
_TAIL = 0.005  # the share that is clipped at each end
_SCALER_ROWS = 3000  # enough to find medians and tails


class Scaler(BaseModel, frozen=True):
    """Turns features into the regression's terms. Numbers are clipped, centred on the median and scaled."""

    encoder: Encoder
    low: list[float]
    high: list[float]
    spread: list[float]

    @classmethod
    def fit(cls, rows: pl.DataFrame) -> Self:
        encoder = Encoder.fit(rows, [*_FEATURES, *_CATEGORIES])
        numbers = encoder.matrix(rows)[:, :_NUMBERS]
        low, high = np.quantile(numbers, [_TAIL, 1 - _TAIL], axis=0)
        spread = Standardiser.fit(numbers.clip(low, high)).scale
        return cls(encoder=encoder, low=low.tolist(), high=high.tolist(), spread=spread.tolist())

    @property
    def sources(self) -> list[str]:
        """Return the feature behind each term."""
        return [*self.encoder.medians, *map(source_feature, self.encoder.columns)]

    def terms(self, rows: pl.DataFrame) -> np.ndarray:
        """Return rows × terms: the scaled numbers, their parts above the median, and the categories."""
        numbers = []
        for index, (name, median) in enumerate(self.encoder.medians.items()):
            clipped = rows[name].to_numpy().astype(float).clip(self.low[index], self.high[index])
            numbers.append(np.nan_to_num((clipped - median) / self.spread[index]))
        above_median = [np.maximum(number, 0) for number in numbers]
        categories = [
            _CATEGORY_SCALE * rows[name].eq_missing(value).to_numpy()
            for name, values in self.encoder.categories.items()
            for value in values
        ]
        return np.array([*numbers, *above_median, *categories]).T


class Slopes(BaseModel, frozen=True):
    """The fitted regression of the change in log value. Its fields are the keys of its stored JSON."""

    scaler: Scaler
    base: float  # the intercept: the change of a player who is at every median
    plain: list[float]  # the main effect of each term
    levered: list[list[float]]  # the interactions, as moderators × numbers

    @classmethod
    def fit(cls, rows: pl.DataFrame, change: np.ndarray) -> Self:
        scaler = Scaler.fit(rows.gather_every(1 + rows.height // _SCALER_ROWS))
        terms = scaler.terms(rows)
        numbers = terms[:, :_NUMBERS]
        products = [numbers * (_INTERACTION_SCALE * terms[:, [moderator]]) for moderator in _MODERATORS]
        design = np.hstack([terms, *products])
        means = design.mean(axis=0)
        design -= means
        coefficients = ridge_coefficients(design, change, _PENALTY)
        main_effects, interactions = np.split(coefficients, [terms.shape[1]])
        return cls(
            scaler=scaler,
            base=change.mean() - means @ coefficients,
            plain=main_effects.tolist(),
            levered=(_INTERACTION_SCALE * interactions).reshape(-1, _NUMBERS).tolist(),
        )

    def predict(self, rows: pl.DataFrame) -> np.ndarray:
        """Return each row's change in log value."""
        terms = self.scaler.terms(rows)
        extra_slopes = terms[:, _MODERATORS] @ self.levered
        return self.base + terms @ self.plain + (terms[:, :_NUMBERS] * extra_slopes).sum(axis=1)

    def contributions(self, rows: pl.DataFrame, features: list[str]) -> tuple[np.ndarray, float]:
        """Return exact Shapley values, as rows × features, and their base: the median player's change."""
        terms = self.scaler.terms(rows)
        numbers, moderators = terms[:, :_NUMBERS], terms[:, _MODERATORS]
        interactions = np.array(self.levered)
        by_term = terms * self.plain
        # The median player's terms are all zero, so the two terms of a product get half of it each.
        by_term[:, :_NUMBERS] += numbers * (moderators @ interactions) / 2
        by_term[:, _MODERATORS] += moderators * (numbers @ interactions.T) / 2
        term_is_of_feature = np.equal.outer(self.scaler.sources, features)
        return by_term @ term_is_of_feature, self.base
