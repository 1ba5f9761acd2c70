"""Tree ensembles, on XGBoost and in its own file format. Parameters are XGBoost's, and `rounds`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fairvalue_assets.models.algorithm import Parameters
from fairvalue_assets.models.rows import Rows
from fairvalue_assets.models.tree_shap import TreeShap

if TYPE_CHECKING:
    import xgboost as xgb

# A few thousand rows lose nothing to coarse bins. One thread a fit lets folds run side by side.
_BINNING: dict[str, Any] = {"max_bin": 32, "nthread": 1}
_SAMPLED_FOR_BINS = 3000  # rows


def binned(matrix: np.ndarray, target: np.ndarray, **options: Any) -> "xgb.DMatrix":
    """Return training data with each column cut into quantile bins, as XGBoost's `hist` method takes it."""
    import xgboost as xgb

    with xgb.config_context(nthread=1):  # or its helpers start threads, which costs more than a small fit
        return xgb.QuantileDMatrix(matrix, target, **(_BINNING | options))


def binned_quickly(matrix: np.ndarray, target: np.ndarray, **options: Any) -> "xgb.DMatrix":
    """Return the same, with the bins' edges placed by a sample: with every row, that outlasts a short fit."""
    step = 1 + len(target) // _SAMPLED_FOR_BINS
    return binned(matrix, target, ref=binned(matrix[::step], target[::step]), **options)


@dataclass(frozen=True)
class Trees:
    """An XGBoost booster as a `Regressor`."""

    booster: "xgb.Booster"

    @classmethod
    def fit(cls, rows: "xgb.DMatrix", parameters: Parameters, seed: int) -> Self:
        import xgboost as xgb

        options = {**_BINNING, **parameters, "seed": seed}
        rounds = options.pop("rounds")
        with xgb.config_context(nthread=1):
            booster = xgb.Booster(options, [rows])
            for number in range(rounds):  # the callbacks of `xgb.train` add a third to a small fit
                booster.update(rows, number)
        return cls(booster)

    @classmethod
    def load(cls, stored: bytes) -> Self:
        import xgboost as xgb

        with xgb.config_context(nthread=1):
            return cls(xgb.Booster({"nthread": 1}, model_file=bytearray(stored)))

    def named(self, columns: Sequence[str]) -> Self:
        """Return these trees, with the names of their matrix's columns as the booster's feature names."""
        self.booster.feature_names = list(columns)
        return self

    def dump(self) -> bytes:
        return bytes(self.booster.save_raw("ubj"))

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        return self.booster.inplace_predict(matrix, validate_features=False).astype(np.float64)

    def contributions(self, matrix: np.ndarray, background: np.ndarray) -> tuple[np.ndarray, float]:
        return self._shap.values(matrix), self._shap.base

    @cached_property
    def _shap(self) -> TreeShap:
        return TreeShap.of(self.booster)


def fit_trees(rows: Rows, parameters: Parameters, seed: int) -> Trees:
    """Return trees fitted to the rows' log values."""
    bins = binned(rows.matrix, rows.log_value, max_bin=(_BINNING | dict(parameters))["max_bin"])
    return Trees.fit(bins, parameters, seed).named(rows.encoder.columns)
