"""Rows of model inputs, with the model's estimate and intervals for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.models.uncertainty import Distribution
from fairvalue_assets.serving.profiles import Given


@dataclass(frozen=True)
class Imputations:
    """Typed profiles' whole rows. One profile's agree on what was typed, and differ in the rest."""

    table: pl.DataFrame  # each distinct row once, as those of a profile that lacks nothing are all alike
    log_values: np.ndarray
    rows: np.ndarray  # for each profile, its IMPUTATIONS rows of the table


@dataclass(frozen=True)
class ScoredInputs:
    """One row for each what-if or typed profile."""

    model: ServedModel
    table: pl.DataFrame
    log_values: np.ndarray
    given: Sequence[Given]  # what the user gave for each
    imputations: Imputations | None = None  # of typed profiles
    spreads: np.ndarray | float = 0  # how unsure each estimate is for the inputs that were imputed, in logs
    refusals: Mapping[int, str] = field(default_factory=dict)  # by row, why it is impossible; ignore that row
    new_clubs: Mapping[int, str] = field(default_factory=dict)  # by row, where a changed player moves to

    @cached_property
    def distribution(self) -> Distribution:
        """Where each row's market value may lie, going by the model's held-out errors and the spreads."""
        predicted = pl.Series("predicted_log_value", self.log_values)
        return self.model.errors.around(self.table.hstack([predicted])).widened(self.spreads)

    def intervals(self) -> dict[float, np.ndarray]:
        """Return the low and the high ends in euros, by level."""
        return {level: np.exp(ends).round() for level, ends in self.distribution.intervals().items()}
