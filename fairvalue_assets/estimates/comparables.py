"""The players most like a profile, by published inputs alone: value plays no part."""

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


@dataclass(frozen=True)
class Comparables:
    features: pl.DataFrame

    def nearest(self, inputs: Given, count: int) -> np.ndarray:
        """Their rows, nearest first. Only the inputs that are known are compared."""
        distance = np.zeros(self.features.height)
        for name, value in inputs.items():
            if value is not None and name in self._scaled:
                values, spread = self._scaled[name]
                apart = values != value if spread is None else ((values - value) / spread) ** 2
                distance += _WEIGHTS.get(name, _OTHER_WEIGHT) * apart
        closest = np.flatnonzero(distance <= np.partition(distance, count)[count])
        return closest[np.argsort(distance[closest], kind="stable")[:count]]

    @cached_property
    def _scaled(self) -> dict[str, tuple[np.ndarray, float | None]]:
        """Each input's values, and their spread if they are numbers."""
        numeric = pl.selectors.numeric()
        numbers = self.features.select(numeric.fill_null(numeric.median()).fill_null(0))
        text = self.features.select(pl.selectors.string().fill_null(""))
        return {one.name: (one.to_numpy(), one.to_numpy().std() or 1) for one in numbers} | {
            one.name: (one.to_numpy().astype(str), None) for one in text
        }
