"""How far a model's features stand in for a group. These fits see the group, and no estimate uses them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fairvalue_assets.fairness.contrasts import NO_GROUP
from fairvalue_assets.features.encoding import Encoder

_PENALTY_PER_COLUMN = 5  # as if the features explained a sixth of the variance
_CROSSED_COMPONENTS = 10
_NEWTON_STEPS = 8


class Proxies:
    """Ridge regressions on the features, their squares and their main interactions, held out by `fold`.

    Each fold's Gram matrix is inverted once, so a hundred groupings cost little more than one.
    """

    def __init__(self, rows: pl.DataFrame, features: Sequence[str]) -> None:
        design = _design(rows, features)
        fold = rows["fold"].to_numpy()
        self._fold_rows = [np.flatnonzero(fold == number) for number in np.unique(fold)]
        self._fold_designs = [design[held_out] for held_out in self._fold_rows]
        fold_grams = np.array([part.T @ part for part in self._fold_designs])
        training_grams = fold_grams.sum(axis=0) - fold_grams
        columns = design.shape[1]
        self._inverse_grams = np.linalg.inv(training_grams + _PENALTY_PER_COLUMN * columns * np.eye(columns))

    def predict(self, targets: np.ndarray) -> np.ndarray:
        """Return held-out predictions of `targets`, which is targets × rows. Each has a mean of zero."""
        folds = list(zip(self._fold_rows, self._fold_designs, strict=True))
        fold_moments = np.array([targets[:, rows] @ design for rows, design in folds])
        training_moments = fold_moments.sum(axis=0) - fold_moments
        coefficients = training_moments @ self._inverse_grams
        predicted = np.empty(targets.shape)
        for fold, (rows, design) in enumerate(folds):
            predicted[:, rows] = coefficients[fold] @ design.T
        return predicted

    def probabilities(self, codes: np.ndarray) -> np.ndarray:
        """Return every row's held-out probability of being in each group that has rows, as groups × rows."""
        has_group = codes != NO_GROUP
        indicators = codes == np.unique(codes[has_group])[:, None]
        shares = indicators[:, has_group].mean(axis=1, keepdims=True)
        scores = self.predict(has_group * (indicators - shares))
        by_group = zip(scores, indicators, strict=True)
        return np.array([_platt_scaled(score, is_member, has_group) for score, is_member in by_group])


def _design(rows: pl.DataFrame, features: Sequence[str]) -> np.ndarray:
    """Return the standardised regressors: numbers, their squares and interactions, and categories."""
    encoder = Encoder.fit(rows, features)
    encoded = encoder.matrix(rows)
    number_count = max(len(encoder.medians), 1)
    numbers = _normal_scores(encoded[:, :number_count])  # so that no square runs away
    categories = encoded[:, number_count:]
    return _standardised(np.hstack([numbers, numbers**2, _interactions(numbers), categories]))


def _normal_scores(numbers: np.ndarray) -> np.ndarray:
    """Return each column's ranks as quantiles of the standard normal distribution."""
    from scipy.special import ndtri as normal_quantile

    # Tied ranks are halves, so twice each is a whole number, and its score can be looked up.
    twice_ranks = pl.DataFrame(numbers, orient="row").select((pl.all().rank() * 2).cast(pl.Int32))
    scores = normal_quantile(np.linspace(0, 1, 2 * len(numbers) + 3))
    return _standardised(scores.take(twice_ranks.to_numpy(order="c")))


def _interactions(numbers: np.ndarray) -> np.ndarray:
    """Return the product of every two of the leading principal components."""
    eigenvectors = np.linalg.eigh(numbers.T @ numbers).eigenvectors  # the largest last
    components = numbers @ eigenvectors[:, -_CROSSED_COMPONENTS:]
    first, second = np.triu_indices(components.shape[1])
    return components[:, first] * components[:, second]


def _standardised(matrix: np.ndarray) -> np.ndarray:
    """Return the matrix, overwritten with each column's z-scores. `Standardiser` would copy it."""
    matrix -= matrix.mean(axis=0)
    sums_of_squares = np.einsum("i...,i...", matrix, matrix)
    matrix /= np.sqrt(sums_of_squares / len(matrix)).clip(1e-9)
    return matrix


def _platt_scaled(score: np.ndarray, is_member: np.ndarray, train_mask: np.ndarray) -> np.ndarray:
    """Return the score as a probability, by a logistic regression of membership on it.

    It is fitted by Newton's method, as scikit-learn would take longer to import than a whole audit takes.
    """
    design = np.array([np.ones(len(score)), _standardised(score.copy())])
    share = is_member[train_mask].mean().clip(1e-6, 1 - 1e-6)
    coefficients = np.array([np.log(share / (1 - share)), 0.0])
    for _ in range(_NEWTON_STEPS):
        log_odds = coefficients @ design
        probability = 0.5 + 0.5 * np.tanh(
            log_odds / 2
        )  # the logistic function, in a form that cannot overflow
        gradient = design @ (train_mask * (is_member - probability))
        weights = train_mask * probability * (1 - probability)
        hessian = (design * weights) @ design.T + np.eye(2)
        coefficients += np.linalg.solve(hessian, gradient).clip(-1, 1)
    return probability
