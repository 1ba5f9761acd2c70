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
class Problem:
    rows: pl.DataFrame  # in order of season
    train: Mask
    kept: list[str]  # by pruning
    seed: int

    @property
    def target(self) -> Array:
        return self.rows["log_value"].to_numpy()

    def pruned(self) -> Array:
        features = linear_features(self.rows, self.train)
        return standardised(features, self.train, [name for name in self.kept if name in features])

    def unpruned(self) -> Array:
        features = every_feature(self.rows, self.train)
        return standardised(features, self.train, held_on_both_sides(features, self.train))

    def solved_by(self, estimator: Any, values: Array) -> Array:
        return np.asarray(estimator.fit(values[self.train], self.target[self.train]).predict(values), float)


def ols(problem: Problem) -> Array:
    from sklearn.linear_model import LinearRegression

    return problem.solved_by(LinearRegression(), problem.pruned())


def ridge(problem: Problem) -> Array:
    from sklearn.linear_model import RidgeCV

    return problem.solved_by(RidgeCV(alphas=np.logspace(-2, 3, 21)), problem.pruned())


def lasso(problem: Problem) -> Array:
    from sklearn.linear_model import LassoCV
    from sklearn.model_selection import PredefinedSplit

    folds = PredefinedSplit(player_folds(problem.rows.filter(problem.train)))
    return problem.solved_by(LassoCV(cv=folds, max_iter=20_000), problem.pruned())


def xgboost(problem: Problem) -> Array:
    values = problem.unpruned()
    known = binned(values[problem.train], problem.target[problem.train])
    return Trees.fit(known, _BOOSTING | _TREES, problem.seed).predict(values)


def kernel_ridge(problem: Problem) -> Array:
    """A smooth surface over the features that a ridge finds relevant, plus a plane, plus a level a club."""
    from scipy.linalg import solve
    from sklearn.linear_model import Ridge
    from sklearn.metrics.pairwise import euclidean_distances

    values, clubs = problem.unpruned(), problem.rows["club_id"].to_numpy()
    known = np.flatnonzero(problem.train)[-_KERNEL_ROWS:]
    target = problem.target[known]
    relevance = np.abs(Ridge(_RELEVANCE_ALPHA).fit(values[known], target).coef_) ** _RELEVANCE_POWER
    places = values * relevance / (np.linalg.norm(relevance * values[known].std(axis=0)) or 1)

    def kernel(rows: slice) -> Array:
        distance = euclidean_distances(places[rows], places[known]) * (np.sqrt(3) / _LENGTH_SCALE)
        matern: Array = _SMOOTH_WEIGHT * (1 + distance) * np.exp(-distance)
        same_club = clubs[rows, None] == clubs[known]
        return matern + _LINEAR_WEIGHT * values[rows] @ values[known].T + _CLUB_WEIGHT * same_club

    similarity = np.empty((len(values), len(known)))
    for start in range(0, len(values), _BLOCK):
        similarity[start : start + _BLOCK] = kernel(slice(start, start + _BLOCK))
    with_noise = similarity[known]
    with_noise[np.diag_indices(len(known))] += 1
    weights = solve(with_noise.T, target - target.mean(), assume_a="pos", overwrite_a=True)
    return np.asarray(similarity @ weights + target.mean())


ALGORITHMS: dict[str, Callable[[Problem], Array]] = {
    algorithm.__name__: algorithm for algorithm in (kernel_ridge, xgboost, lasso, ridge, ols)
}


def player_folds(rows: pl.DataFrame) -> Array:
    """Five folds that keep each player's seasons together."""
    return (rows["player_id"].rank("dense") % 5).to_numpy()
