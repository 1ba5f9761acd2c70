"""How the enriched inputs go with the published ones across the population, for where no games can say.

No real season lies behind "two points a game", and no real career behind a typed profile. Their enriched
inputs start from real players', and move by a linear fit on the published inputs that differ.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fairvalue_assets.features.encoding import Encoder, source_feature
from fairvalue_assets.features.enriched_schemas import FAMILIES
from fairvalue_assets.features.own import own_columns
from fairvalue_assets.frames import from_matrix, updated
from fairvalue_assets.linear import ridge_coefficients
from fairvalue_assets.serving.profiles import PUBLISHED

_PENALTY = 1e-3  # one-hot columns add up to one, so least squares alone has no single answer


@dataclass(frozen=True)
class Associations:
    features: pl.DataFrame  # the population's enriched features

    def follow(self, before: pl.DataFrame, after: pl.DataFrame, inputs: Collection[str]) -> pl.DataFrame:
        """`after`, moved for its differences in those inputs, but not out of the observed range."""
        if all(before[name].equals(after[name]) for name in inputs):
            return after
        old, new = np.split(self._encoder.matrix(before.vstack(after)), 2)
        counted = [source_feature(name) in inputs for name in self._encoder.columns]
        values, (low, high) = after[self._enriched.columns].to_numpy(), self._range
        moved = (values + ((new - old) * counted) @ self._slopes).clip(
            np.fmin(low, values), np.fmax(high, values)
        )
        return updated(after, from_matrix(moved, self._enriched.columns))

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder.fit(self.features, PUBLISHED)

    @cached_property
    def _enriched(self) -> pl.DataFrame:
        unmoved = [*FAMILIES["calendar"].dtypes(), *own_columns(self.features.columns)]
        return self.features.drop("player_id", *PUBLISHED, *unmoved)

    @cached_property
    def _range(self) -> tuple[np.ndarray, np.ndarray]:
        return self._enriched.min().to_numpy(), self._enriched.max().to_numpy()

    @cached_property
    def _slopes(self) -> np.ndarray:
        inputs = self._encoder.matrix(self.features)
        inputs = inputs - inputs.mean(axis=0)
        outputs = Encoder.fit(self._enriched, self._enriched.columns).matrix(self._enriched)
        return ridge_coefficients(inputs, outputs, _PENALTY)
