"""SHAP values of a served regressor: on the log scale, one for each input, adding up to its estimate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fairvalue_assets.features.encoding import source_feature
from fairvalue_assets.models.served import ServedModel

_ROUNDING = 5e-4  # the most that adding thousands of trees in single precision can lose


@dataclass(frozen=True)
class Shap:
    model: ServedModel
    population: pl.DataFrame  # its features: what contributions may be measured from

    def values(self, players: pl.DataFrame, predicted: np.ndarray) -> tuple[np.ndarray, float]:
        """Return a row for each player with a column for each feature, and the base value."""
        values, base = self.model.regressor.contributions(
            self.model.encoder.matrix(players), self._background
        )
        summed = np.zeros((players.height, len(self.model.encoder.features)))
        np.add.at(summed.T, self._sources, values.T)  # one-hot columns add up to their feature
        # What rounding lost is shared equally, so that the values add up to the estimate.
        lost = (predicted - base - summed.sum(axis=1)).clip(-_ROUNDING, _ROUNDING)
        return summed + lost[:, None] / summed.shape[1], float(base)

    def explain(self, players: pl.DataFrame) -> pl.DataFrame:
        """Return rows of `shap_values`, in the order of the players."""
        features, predicted = self.model.encoder.features, self.model.predict(players)
        summed, base = self.values(players, predicted)
        return pl.DataFrame(
            {
                "player_id": players["player_id"].to_numpy().repeat(len(features)),
                "feature": features * players.height,
                "contribution": summed.ravel(),
                "predicted_log_value": predicted.repeat(len(features)),
            }
        ).with_columns(model=pl.lit(self.model.name), base_value=base)

    @cached_property
    def _sources(self) -> list[int]:
        """For each encoded column, the position of the feature behind it."""
        return [
            self.model.encoder.features.index(source_feature(name)) for name in self.model.encoder.columns
        ]

    @cached_property
    def _background(self) -> np.ndarray:
        return self.model.encoder.matrix(self.population)
