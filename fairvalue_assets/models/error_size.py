"""Small trees that predict how large an estimate's error is likely to be.

Conformal intervals divide each held-out error by its predicted size, so that they are wide for the players
whom a model knows least about.
"""

from typing import TYPE_CHECKING

import numpy as np

from fairvalue_assets.models.algorithm import Parameters
from fairvalue_assets.models.trees import Trees, binned_quickly

if TYPE_CHECKING:
    import xgboost as xgb

_PARAMETERS: Parameters = {
    "objective": "reg:gamma",
    "rounds": 24,
    "learning_rate": 0.25,
    "max_depth": 2,
    "min_child_weight": 30,
    "reg_lambda": 50,
}
_SMALLEST_ERROR = 1e-3  # the gamma loss takes no zero


def error_sizes(residuals: np.ndarray) -> np.ndarray:
    """Return the absolute errors, which are what the trees predict."""
    return np.abs(residuals).clip(_SMALLEST_ERROR)


def binned_errors(features: np.ndarray, residuals: np.ndarray) -> "xgb.DMatrix":
    """Return the training data of `fit_error_size`. Binning is slow, so several fits can share it."""
    return binned_quickly(features, error_sizes(residuals))


def fit_error_size(
    errors: "xgb.DMatrix", seed: int, *, train_mask: np.ndarray | None = None, **parameters: float
) -> Trees:
    """Return trees fitted on the errors that the mask selects, or on all. `parameters` replace the usual."""
    errors.set_weight(np.ones(errors.num_row()) if train_mask is None else train_mask)
    return Trees.fit(errors, {**_PARAMETERS, **parameters}, seed)
