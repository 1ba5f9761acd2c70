"""Small neural networks of one hidden layer, averaged. They learn the gentle slopes that trees learn slowly.

A column's contribution is its Aumann-Shapley value, or expected gradient: what it adds along the straight way
from a typical player to this one. With one hidden layer that has a closed form, so the values add up exactly.
"""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from fairvalue_assets.models.algorithm import Parameters

_SAMPLED = 4000  # rows, which are enough to place a column's range
_TAILS = (0.001, 0.999)
_SKEWED = 0.5
_SPREAD = 0.4  # of a term without emphasis
_BATCH = 256
_FLOOR = 1e-9  # what an unused weight decays to: arithmetic on numbers near zero is very slow
_AT_ONCE = 16  # rows explained, whose ways should fit in the processor's cache
_TYPICAL = 16  # players that a contribution is measured from, each the mean of a band of estimates


class Terms(NamedTuple):
    """A network's inputs. Each is one column, held to a range, so that nothing is extrapolated."""

    columns: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    rooted: np.ndarray
    centres: np.ndarray
    scales: np.ndarray

    @classmethod
    def fit(cls, matrix: np.ndarray, emphasis: np.ndarray, pieces: Mapping[int, int]) -> Self:
        """A term for each column, and `pieces` more for some, which let their curves bend."""
        some = matrix[:: 1 + len(matrix) // _SAMPLED]
        ranges = list(enumerate(np.quantile(some, _TAILS, axis=0).T))
        for column, count in pieces.items():
            # Not by quantiles: a piece could then be one round's few days, which only tell leagues apart.
            low, high = ranges[column][1]
            knots = np.linspace(low, high, count + 1)
            ranges += [(column, knots[place : place + 2]) for place in range(count)]
        columns, ends = map(np.array, zip(*ranges, strict=True))
        whole, nothing = np.arange(len(columns)) < matrix.shape[1], np.zeros(len(columns))
        terms = cls(columns, ends[:, 0], ends[:, 1], nothing > 0, nothing, nothing + 1)
        held = terms.of(some)
        skewed = ((held - held.mean(axis=0)) ** 3).mean(axis=0) > _SKEWED * held.std(axis=0) ** 3
        found = (terms := terms._replace(rooted=whole & skewed)).of(some)
        # By its spread, a rare category would outweigh everything else.
        two_valued = ((found == 0) | (found == found.max(axis=0))).all(axis=0)
        spread = np.where(two_valued, found.max(axis=0) / 2, found.std(axis=0))
        scales = _SPREAD * np.where(whole, emphasis[columns], 1) / np.where(spread > 0, spread, np.inf)
        return terms._replace(centres=found.mean(axis=0), scales=scales)

    def of(self, matrix: np.ndarray) -> np.ndarray:
        found = matrix.take(self.columns, axis=1)
        found -= self.lows
        found.clip(0, self.highs - self.lows, out=found)
        np.sqrt(found, out=found, where=self.rooted)
        found -= self.centres
        found *= self.scales
        return found


class Network(NamedTuple):
    """The members of the average side by side, as one wide network. It takes `Terms`."""

    weights: np.ndarray
    biases: np.ndarray
    outputs: np.ndarray
    typical: np.ndarray

    @classmethod
    def fit(
        cls, terms: np.ndarray, target: np.ndarray, counts: np.ndarray, parameters: Parameters, seed: int
    ) -> Self:
        """It predicts the target less its mean. `counts` is what each row counts for."""
        layers = _descend(terms, target - np.average(target, weights=counts), counts, parameters, seed)
        network = cls(layers[:-2], layers[-2], layers[-1] / parameters["members"], terms[:0])
        some = np.searchsorted(counts.cumsum(), np.linspace(0, counts.sum(), _SAMPLED, endpoint=False))
        ranked = terms[some[network.predict(terms[some]).argsort(kind="stable")]]
        return network._replace(typical=ranked.reshape(_TYPICAL, -1, terms.shape[1]).mean(axis=1))

    def predict(self, terms: np.ndarray) -> np.ndarray:
        """In the precision of the terms."""
        hidden = terms @ self.weights.astype(terms.dtype, copy=False)
        hidden += self.biases
        return np.maximum(hidden, 0, out=hidden) @ self.outputs.astype(terms.dtype, copy=False)

    def sway(self, terms: np.ndarray) -> np.ndarray:
        """Roughly how far each term moves the estimates of these rows."""
        spread = terms[:: 1 + len(terms) // _SAMPLED].std(axis=0)
        return spread * np.linalg.norm(self.weights * self.outputs, axis=1)

    @property
    def base(self) -> float:
        return float(self.predict(self.typical).mean())

    def contributions(self, terms: np.ndarray) -> np.ndarray:
        ends, starts = (rows @ self.weights + self.biases for rows in (terms, self.typical))
        found = []
        for some in np.array_split(np.arange(len(terms)), 1 + len(terms) // _AT_ONCE):
            end = ends[some, None]
            # The share of each way on which each unit is switched on.
            switched_on = (end.clip(0) + starts.clip(0)) / (abs(end) + abs(starts) + 1e-300)
            slopes = switched_on @ (self.outputs * self.weights).T
            found.append(((terms[some, None] - self.typical) * slopes).mean(axis=1))
        return np.concatenate(found)


def _descend(
    terms: np.ndarray, target: np.ndarray, counts: np.ndarray, parameters: Parameters, seed: int
) -> np.ndarray:
    """Adam on squared error. The members share each product, where scikit-learn would fit them in turn."""
    random, members, units = np.random.default_rng(seed), parameters["members"], parameters["units"]
    inputs = np.column_stack([terms, np.ones(len(terms))]).astype(np.float32)
    steps, target = round(parameters["effort"] * np.sqrt(len(terms))), target.astype(np.float32)
    shares = np.sqrt(counts).cumsum()  # milder than the trees' weights, as a network needs more rows
    drawn = np.searchsorted(shares, np.linspace(0, shares[-1], steps * _BATCH, endpoint=False))
    # Each unit's column holds its weights, its bias, and then its output.
    layers = random.normal(0, 0.1, (inputs.shape[1] + 1, members * units)).astype(np.float32)
    member = np.eye(members, dtype=np.float32).repeat(units, axis=0)
    slope, mean, square = np.zeros((3, *layers.shape), np.float32)
    for step, rows in enumerate(random.permutation(drawn).reshape(steps, _BATCH), 1):
        batch, outputs = inputs[rows], member * layers[-1][:, None]
        hidden = batch @ layers[:-1]
        errors = (np.maximum(hidden, 0, out=hidden) @ outputs - target[rows, None]) / _BATCH
        slope[-1] = (errors.T @ hidden * member.T).sum(axis=0)
        blame = errors @ outputs.T
        blame *= hidden > 0
        np.matmul(batch.T, blame, out=slope[:-1])
        slope += parameters["penalty"] / len(terms) * (layers + _FLOOR)
        mean += 0.1 * (slope - mean)
        square += max(0.01, 1 / step) * (slope * slope - square)
        layers -= parameters["rate"] * (1 - step / steps) * mean / (np.sqrt(square) + 1e-8)
    return layers.astype(np.float64)
