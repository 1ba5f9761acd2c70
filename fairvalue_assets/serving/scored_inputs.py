"""Rows of model inputs, with the model's estimate and intervals for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import NormalDist

import numpy as np
import polars as pl

from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.models.uncertainty import Distribution
from fairvalue_assets.serving.profiles import Given

PEERS = 10  # how many comparable players fill in the inputs that a typed profile lacks


@dataclass(frozen=True)
class ScoredRows:
    model: ServedModel
    table: pl.DataFrame
    log_values: np.ndarray

    @cached_property
    def distribution(self) -> Distribution:
        """Where each row's market value may lie, going by the model's held-out errors."""
        predicted = pl.Series("predicted_log_value", self.log_values)
        return self.model.errors.around(self.table.hstack([predicted]))


@dataclass(frozen=True)
class ScoredInputs(ScoredRows):
    """One row for each what-if or typed profile."""

    given: Sequence[Given]  # what the user gave for each
    # For typed profiles, PEERS rows each. They agree on what was typed, and differ in what was filled in.
    imputations: ScoredRows | None = None
    refusals: Mapping[int, str] = field(default_factory=dict)  # by row, why it is impossible; ignore that row
    new_clubs: Mapping[int, str] = field(default_factory=dict)  # by row, where a changed player moves to

    def intervals(self) -> dict[float, np.ndarray]:
        """Return the low and the high ends in euros, by level, widened for the inputs that were filled in."""
        estimates, spread = self.log_values, self._imputation_spread()
        intervals = {}
        for level, (low, high) in self.distribution.intervals().items():
            imputation_margin = NormalDist().inv_cdf((1 + level) / 2) * spread
            # The two errors are taken as independent, so their margins add in squares.
            below = np.hypot(estimates - low, imputation_margin)
            above = np.hypot(high - estimates, imputation_margin)
            intervals[level] = np.exp([estimates - below, estimates + above]).round()
        return intervals

    def _imputation_spread(self) -> np.ndarray | float:
        """Return how far each row's imputations are from its estimate: a root mean square, in logs."""
        if self.imputations is None:
            return 0
        deviations = self.imputations.log_values.reshape(-1, PEERS) - self.log_values[:, None]
        return np.sqrt((deviations**2).mean(axis=1))
