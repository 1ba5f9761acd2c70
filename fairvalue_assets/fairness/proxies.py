"""How far a model's features stand in for a group. These fits see the group, and no estimate uses them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fairvalue_assets.fairness.contrasts import NO_GROUP
from fairvalue_assets.features.encoding import Encoder

_PENALTY_A_COLUMN = 5  # as if the features explained a sixth of the variance
_CROSSED = 10  # principal components
_NEWTON_STEPS = 8


class Proxies:
    """Ridge regressions on the features, their squares and their main interactions, held out by `fold`.

    What is slow does not depend on the target, so a hundred groupings cost little more than one.
    """

    def __init__(self, rows: pl.DataFrame, features: Sequence[str]) -> None:
        encoder = Encoder.fit(rows, features)
        encoded, numeric = encoder.matrix(rows), max(len(encoder.medians), 1)
        matrix = _standard(np.hstack([*_with_curves(encoded[:, :numeric]), encoded[:, numeric:]]))
        fold = rows["fold"].to_numpy()
        self._folds = [np.flatnonzero(fold == number) for number in np.unique(fold)]
        self._parts = [matrix[held_out] for held_out in self._folds]
        grams = np.array([part.T @ part for part in self._parts])
        penalty = _PENALTY_A_COLUMN * matrix.shape[1] * np.eye(matrix.shape[1])
        self._inverses = np.linalg.inv(grams.sum(axis=0) - grams + penalty)

    def predict(self, targets: np.ndarray) -> np.ndarray:
        """For each row of `targets`, which have a mean of zero, the held-out predictions."""
        moments = np.array(
            [targets[:, rows] @ part for rows, part in zip(self._folds, self._parts, strict=True)]
        )
        slopes = (moments.sum(axis=0) - moments) @ self._inverses
        predicted = np.empty(targets.shape)
        for rows, part, slope in zip(self._folds, self._parts, slopes, strict=True):
            predicted[:, rows] = slope @ part.T
        return predicted

    def probabilities(self, group: np.ndarray) -> np.ndarray:
        """For each group that has rows, every row's chance of being in it."""
        known = group != NO_GROUP
        members = group == np.unique(group[known])[:, None]
        scores = self.predict(known * (members - members[:, known].mean(axis=1, keepdims=True)))
        return np.array([_logistic(*pair, known) for pair in zip(scores, members, strict=True)])


def _with_curves(numbers: np.ndarray) -> list[np.ndarray]:
    """As normal scores, so that no square runs away; then squared, and their leading components crossed."""
    from scipy.special import ndtri

    # Tied ranks are halves, so twice each is a whole number, and its score can be looked up.
    ranks = (
        pl.DataFrame(numbers, orient="row").select((pl.all().rank() * 2).cast(pl.Int32)).to_numpy(order="c")
    )
    scores = _standard(ndtri(np.linspace(0, 1, 2 * len(ranks) + 3)).take(ranks))
    components = scores @ np.linalg.eigh(scores.T @ scores)[1][:, -_CROSSED:]
    one, other = np.triu_indices(components.shape[1])
    return [scores, scores**2, components[:, one] * components[:, other]]


def _standard(matrix: np.ndarray) -> np.ndarray:
    centred = matrix - matrix.mean(axis=0)
    centred /= np.sqrt(np.einsum("i...,i...", centred, centred) / len(centred)).clip(1e-9)
    return centred


def _logistic(score: np.ndarray, member: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The score as a probability. scikit-learn would take longer to import than a whole audit takes."""
    design = np.array([np.ones(len(score)), _standard(score)])
    share = member[known].mean().clip(1e-6, 1 - 1e-6)
    line = np.array([np.log(share / (1 - share)), 0.0])
    for _ in range(_NEWTON_STEPS):
        chance = 0.5 + 0.5 * np.tanh(line @ design / 2)
        curvature = (design * (known * chance * (1 - chance))) @ design.T + np.eye(2)
        line += np.linalg.solve(curvature, design @ (known * (member - chance))).clip(-1, 1)
    return chance
