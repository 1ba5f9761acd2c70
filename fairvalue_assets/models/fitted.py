"""A stored fit, ready to predict."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from fairvalue_assets.features.encoding import Encoder
from fairvalue_assets.models.algorithm import Regressor
from fairvalue_assets.models.registry import LOADERS

Stored = Mapping[str, Any]  # a row of a `cv_models_` asset or of `served_models`


@dataclass(frozen=True)
class Fitted:
    """A regressor with the encoder that was fitted on the same rows."""

    encoder: Encoder
    regressor: Regressor

    @classmethod
    def load(cls, stored: Stored) -> Self:
        regressor = LOADERS[stored["algorithm"]](stored["regressor"])
        return cls(Encoder.model_validate_json(stored["encoder"]), regressor)

    def predict(self, players: pl.DataFrame) -> np.ndarray:
        """The log of each row's value in euros."""
        return self.regressor.predict(self.encoder.matrix(players))

    def estimated(self, players: pl.DataFrame) -> pl.DataFrame:
        return players.with_columns(predicted_log_value=self.predict(players))
