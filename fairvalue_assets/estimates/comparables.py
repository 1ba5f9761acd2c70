"""The players most like a profile, by published inputs alone: value plays no part."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fairvalue_assets.estimates.profiles import Given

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
        weights = []
        for name, (centre, spread) in self._scales.items():
            values = (np.array([one.get(name) for one in profiles], float) - centre) / spread
            weight = _WEIGHTS.get(name, _OTHER_WEIGHT) * ~np.isnan(values)
            weights += [weight, -2 * weight * np.nan_to_num(values)]
        for name, categories in self._categories.items():
            values = np.array([one.get(name) for one in profiles], object)
            weights += [-_WEIGHTS.get(name, _OTHER_WEIGHT) * (values == category) for category in categories]
        # Squared distances, less a constant for each profile. As whole numbers, ties go to the first row.
        distances = np.column_stack(weights) * _PRECISION @ self._terms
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
    def _scales(self) -> dict[str, tuple[float, float]]:
        return {one.name: (one.to_numpy().mean(), one.to_numpy().std() or 1) for one in self._numbers}

    @cached_property
    def _categories(self) -> dict[str, list[str]]:
        text = self.features.select(pl.selectors.string())
        return {one.name: one.drop_nulls().unique().sort().to_list() for one in text}

    @cached_property
    def _terms(self) -> np.ndarray:
        """What `nearest` weighs: each number's square and itself, then whether he is in each category."""
        terms = []
        for name, (centre, spread) in self._scales.items():
            values = (self._numbers[name].to_numpy() - centre) / spread
            terms += [values**2, values]
        for name, categories in self._categories.items():
            terms += [self.features[name].to_numpy() == category for category in categories]
        return np.array(terms, float)
