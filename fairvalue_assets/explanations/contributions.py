"""SHAP values of a served regressor: on the log scale, one for each input, adding up to its estimate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fairvalue_assets.features.encoding import source_feature
from fairvalue_assets.models.served import ServedModel


@dataclass(frozen=True)
class Shap:
    model: ServedModel
    population: pl.DataFrame  # its features: what contributions may be measured from

    def explain(self, players: pl.DataFrame) -> pl.DataFrame:
        """One row per player and input, in the order of the players."""
        matrix, regressor = self.model.encoder.matrix(players), self.model.regressor
        predicted = regressor.predict(matrix)
        values, base = regressor.contributions(matrix, self._background)
        features = self.model.encoder.features
        summed = np.zeros((players.height, len(features)))
        for place, name in enumerate(self.model.encoder.columns):
            summed[:, features.index(source_feature(name))] += values[:, place]
        return pl.DataFrame(
            {
                "player_id": players["player_id"].to_numpy().repeat(len(features)),
                "feature": features * players.height,
                "contribution": summed.ravel(),
                "predicted_log_value": predicted.repeat(len(features)),
            }
        ).with_columns(model=pl.lit(self.model.name), base_value=base)

    @cached_property
    def _background(self) -> np.ndarray:
        return self.model.encoder.matrix(self.population)
