"""The five algorithms. Each is fitted on the training rows and gives a log value for every row."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.models.trees import Trees, binned
from fairvalue_assets.pricing.design import (
    Array,
    Mask,
    every_feature,
    held_on_both_sides,
    linear_features,
    standardised,
)

# Chosen on training seasons alone, each predicted from the other. The weights are prior variances, in
# units of the noise's.
_RELEVANCE_ALPHA, _RELEVANCE_POWER = 300, 0.75
_SMOOTH_WEIGHT, _LENGTH_SCALE, _LINEAR_WEIGHT, _CLUB_WEIGHT = 15, 2.5, 0.001, 0.1
_KERNEL_ROWS = 6000  # memory grows with the square of the rows, so beyond this only the latest are used
_BLOCK = 256
_BOOSTING = {"rounds": 600, "eta": 0.06, "max_depth": 3, "lambda": 10}
_TREES = {"min_child_weight": 10, "subsample": 0.7, "colsample_bytree": 0.3}


@dataclass(frozen=True)
class TrainTestSplit:
    rows: pl.DataFrame  # in order of season
    train_mask: Mask
    kept_features: list[str]  # by pruning
    seed: int

    @property
    def target(self) -> Array:
        return self.rows["log_value"].to_numpy()

    def pruned(self) -> Array:
        """Return the standardised matrix of the features that pruning kept."""
        features = linear_features(self.rows, self.train_mask)
        return standardised(
            features, self.train_mask, [name for name in self.kept_features if name in features]
        )

    def unpruned(self) -> Array:
        """Return the standardised matrix of every feature."""
        features = every_feature(self.rows, self.train_mask)
        return standardised(features, self.train_mask, held_on_both_sides(features, self.train_mask))

    def fit_predict(self, estimator: Any) -> Array:
        """Return every row's prediction by a scikit-learn estimator, fitted on the pruned training rows."""
        matrix = self.pruned()
        estimator.fit(matrix[self.train_mask], self.target[self.train_mask])
        return np.asarray(estimator.predict(matrix), float)


def ols(split: TrainTestSplit) -> Array:
    from sklearn.linear_model import LinearRegression

    return split.fit_predict(LinearRegression())


def ridge(split: TrainTestSplit) -> Array:
    from sklearn.linear_model import RidgeCV

    return split.fit_predict(RidgeCV(alphas=np.logspace(-2, 3, 21)))


def lasso(split: TrainTestSplit) -> Array:
    from sklearn.linear_model import LassoCV
    from sklearn.model_selection import PredefinedSplit

    folds = PredefinedSplit(player_folds(split.rows.filter(split.train_mask)))
    return split.fit_predict(LassoCV(cv=folds, max_iter=20_000))


def xgboost(split: TrainTestSplit) -> Array:
    matrix = split.unpruned()
    training = binned(matrix[split.train_mask], split.target[split.train_mask])
    return Trees.fit(training, _BOOSTING | _TREES, split.seed).predict(matrix)


def kernel_ridge(split: TrainTestSplit) -> Array:
    """Return predictions under a sum of three kernels: Matérn 3/2, linear, and being at the same club.

    The Matérn kernel's distances weight each feature by its coefficient in a first, plain ridge.
    """
    from scipy.linalg import solve
    from sklearn.linear_model import Ridge
    from sklearn.metrics.pairwise import euclidean_distances

    matrix = split.unpruned()
    clubs = split.rows["club_id"].to_numpy()
    train_rows = np.flatnonzero(split.train_mask)[-_KERNEL_ROWS:]
    target = split.target[train_rows]
    coefficients = Ridge(_RELEVANCE_ALPHA).fit(matrix[train_rows], target).coef_
    relevance = np.abs(coefficients) ** _RELEVANCE_POWER
    total_spread = np.linalg.norm(relevance * matrix[train_rows].std(axis=0)) or 1
    weighted = matrix * relevance / total_spread

    def kernel(rows: slice) -> Array:
        distance = euclidean_distances(weighted[rows], weighted[train_rows]) * (np.sqrt(3) / _LENGTH_SCALE)
        matern: Array = _SMOOTH_WEIGHT * (1 + distance) * np.exp(-distance)
        linear = _LINEAR_WEIGHT * matrix[rows] @ matrix[train_rows].T
        same_club = clubs[rows, None] == clubs[train_rows]
        return matern + linear + _CLUB_WEIGHT * same_club

    similarity = np.empty((len(matrix), len(train_rows)))
    for start in range(0, len(matrix), _BLOCK):  # in blocks, to bound memory
        block = slice(start, start + _BLOCK)
        similarity[block] = kernel(block)
    gram = similarity[train_rows]
    gram[np.diag_indices(len(train_rows))] += 1  # the noise's variance
    # The transpose is the same matrix, in the layout that LAPACK can overwrite without a copy.
    dual_coefficients = solve(gram.T, target - target.mean(), assume_a="pos", overwrite_a=True)
    return np.asarray(similarity @ dual_coefficients + target.mean())


ALGORITHMS: dict[str, Callable[[TrainTestSplit], Array]] = {
    algorithm.__name__: algorithm for algorithm in (kernel_ridge, xgboost, lasso, ridge, ols)
}


def player_folds(rows: pl.DataFrame) -> Array:
    """Return each row's fold, of five that keep a player's seasons together."""
    return (rows["player_id"].rank("dense") % 5).to_numpy()
