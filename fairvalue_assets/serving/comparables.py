"""The players most like a profile, by published inputs alone: value plays no part."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.linear import Standardiser
from fairvalue_assets.serving.profiles import Given

# Weights on squared distances in standard deviations; a category that differs is one apart.
_WEIGHTS = {
    "position": 1e6,
    "league": 6,
    "sub_position": 2,
    "age": 4,
    "club_points_per_game": 2,
    "minutes": 2,
}
_OTHER_WEIGHT = 0.3
_PRECISION = 1e6


@dataclass(frozen=True)
class Comparables:
    features: pl.DataFrame

    def nearest(self, profiles: Sequence[Given], count: int) -> np.ndarray:
        """For each, their rows, nearest first. Only the inputs that are known are compared."""
        names = self._numbers.columns
        given = np.array([[profile.get(name) for name in names] for profile in profiles], float)
        values = self._standardiser.transform(given)
        weights = np.where(np.isnan(values), 0, [_WEIGHTS.get(name, _OTHER_WEIGHT) for name in names])
        shared = np.zeros((len(profiles), len(self._categories)))
        for name in {name for name, _ in self._categories}:
            for row, one in enumerate(profiles):
                if (column := self._categories.get((name, one.get(name)))) is not None:
                    shared[row, column] = _WEIGHTS.get(name, _OTHER_WEIGHT)
        # Squared distances, less a constant for each profile. As whole numbers, ties go to the first row.
        distances = (
            np.hstack([weights, -2 * weights * np.nan_to_num(values), -shared]) * _PRECISION @ self._terms
        )
        ranks = distances.round(out=distances).astype(np.int64)
        ranks *= self.features.height
        ranks += np.arange(self.features.height)
        ranks.partition(count, axis=1)
        return np.sort(ranks[:, :count]) % self.features.height

    @cached_property
    def _numbers(self) -> pl.DataFrame:
        numeric = pl.selectors.numeric()
        return self.features.select(numeric.fill_null(numeric.median()).fill_null(0))

    @cached_property
    def _standardiser(self) -> Standardiser:
        return Standardiser.fit(self._numbers.to_numpy())

    @cached_property
    def _categories(self) -> dict[tuple[str, Any], int]:
        """The place of each input's each value."""
        text = self.features.select(pl.selectors.string())
        pairs = ((one.name, value) for one in text for value in one.drop_nulls().unique().sort())
        return {pair: place for place, pair in enumerate(pairs)}

    @cached_property
    def _terms(self) -> np.ndarray:
        """What `nearest` weighs: the numbers' squares, the numbers, then whether he is in each category."""
        values = self._standardiser.transform(self._numbers.to_numpy()).T
        members = [self.features[name].eq_missing(value).to_numpy() for name, value in self._categories]
        return np.vstack([values**2, values, *members])
