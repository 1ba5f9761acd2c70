"""A stored fit, ready to predict."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from fairvalue_assets.features.encoding import Encoder
from fairvalue_assets.models.algorithm import Regressor
from fairvalue_assets.models.boosted_network import BoostedNetwork
from fairvalue_assets.models.registry import LOADERS
from fairvalue_assets.models.trees import Trees
from fairvalue_assets.pandas_frames import Frame, as_polars

Stored = Mapping[str, Any]  # a row of a `cv_models_` asset or of `served_models`


@dataclass(frozen=True)
class Fitted:
    """A regressor with the encoder that was fitted on the same rows."""

    encoder: Encoder
    regressor: Regressor

    @classmethod
    def load(cls, stored: Stored) -> Self:
        encoder = Encoder.model_validate_json(stored["encoder"])
        regressor = LOADERS[stored["algorithm"]](stored["regressor"])
        if isinstance(regressor, Trees | BoostedNetwork):  # older releases stored no feature names
            regressor = regressor.named(encoder.columns)
        return cls(encoder, regressor)

    def predict(self, players: Frame) -> np.ndarray:
        """Return the log of each row's value in euros, for a Polars or pandas frame of features."""
        return self.predict_matrix(self.encoder.matrix(players))

    def predict_matrix(self, matrix: np.ndarray) -> np.ndarray:
        """Return the same for encoded rows, as doubles: a user's `XGBRegressor` gives single precision."""
        return np.asarray(self.regressor.predict(matrix), dtype=np.float64)

    def estimated(self, players: Frame) -> pl.DataFrame:
        """Return the rows with their `predicted_log_value`."""
        table = as_polars(players)
        return table.with_columns(predicted_log_value=self.predict(table))
