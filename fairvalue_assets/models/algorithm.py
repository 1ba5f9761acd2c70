"""What an algorithm is: a way to fit a regressor, and to load one that was stored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from fairvalue_assets.models.rows import Rows
from fairvalue_assets.settings import TrainingSettings

Parameters = Mapping[str, Any]


class Regressor(Protocol):
    def predict(self, matrix: np.ndarray) -> np.ndarray:
        """Return the log of each row's value in euros."""

    def contributions(self, matrix: np.ndarray, background: np.ndarray) -> tuple[np.ndarray, float]:
        """Return each cell's SHAP value, and their base. `background` is the whole population's matrix."""

    def dump(self) -> bytes:
        """Return the regressor as bytes, in a format that runs no code on load."""


@dataclass(frozen=True)
class Algorithm:
    name: str
    fit: Callable[[Rows, Parameters, int], Regressor]  # given a seed, on one thread
    load: Callable[[bytes], Regressor]
    parameters: Parameters = field(default_factory=dict)
    # Finds the parameters instead, from the training rows alone, and gives rows of `tuning_trials`.
    search: Callable[[Rows, TrainingSettings], tuple[Parameters, list[Any]]] | None = None
    grow: Callable[[Parameters, int], Parameters] | None = None  # suits `parameters` to a number of rows

    def parameters_for(self, rows: Rows) -> Parameters:
        """Return those that a fit on these rows takes, if nothing is searched for."""
        return self.grow(self.parameters, rows.table.height) if self.grow else self.parameters
