"""Small neural networks of one hidden layer, averaged. They learn the gentle slopes that trees learn slowly.

A column's contribution is its Aumann-Shapley value, or expected gradient: what it adds on the straight path
from a typical player to this one. With one hidden layer that has a closed form, so the values add up exactly.
"""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from fairvalue_assets.frames import row_blocks
from fairvalue_assets.models.algorithm import Parameters

_SAMPLED = 4000  # rows, which are enough to place a column's range
_TAILS = (0.001, 0.999)  # the quantiles that a column is clipped to
_SKEWED = 0.5  # a column with more skewness than this has its square root taken
_SPREAD = 0.4  # the standard deviation of a term without emphasis
_BATCH = 256  # rows in a step of training
_FLOOR = 1e-9  # what an unused weight decays to: arithmetic on numbers near zero is very slow
_AT_ONCE = 16  # rows explained together, which should fit in the processor's cache
_TYPICAL = 16  # players that a contribution is measured from, each the mean of a band of estimates


class Terms(NamedTuple):
    """A network's inputs. Each is one column, clipped so that nothing is extrapolated, and standardised.

    Each array has an entry for each term.
    """

    columns: np.ndarray  # of the matrix
    lows: np.ndarray
    highs: np.ndarray
    rooted: np.ndarray  # whether its square root is taken
    centres: np.ndarray
    scales: np.ndarray

    @classmethod
    def fit(cls, matrix: np.ndarray, emphasis: np.ndarray, pieces: Mapping[int, int]) -> Self:
        """Return a term for each column, and for those in `pieces` that many more: a linear spline.

        `emphasis` multiplies each column's scale.
        """
        sample = matrix[:: 1 + len(matrix) // _SAMPLED].astype(np.float64)
        ranges = list(enumerate(np.quantile(sample, _TAILS, axis=0).T))
        for column, count in pieces.items():
            # Not by quantiles: a piece could then be one round's few days, which only tell leagues apart.
            low, high = ranges[column][1]
            knots = np.linspace(low, high, count + 1)
            ranges += [(column, knots[piece : piece + 2]) for piece in range(count)]
        columns = np.array([column for column, _ in ranges])
        lows, highs = np.array([ends for _, ends in ranges]).T
        count = len(columns)
        is_whole_column = np.arange(count) < matrix.shape[1]
        terms = cls(columns, lows, highs, np.zeros(count, bool), np.zeros(count), np.ones(count))

        clipped = terms.of(sample)
        third_moment = ((clipped - clipped.mean(axis=0)) ** 3).mean(axis=0)
        is_skewed = third_moment > _SKEWED * clipped.std(axis=0) ** 3
        terms = terms._replace(rooted=is_whole_column & is_skewed)

        unscaled = terms.of(sample)
        # Scaled by its standard deviation, a rare category would outweigh everything else.
        two_valued = ((unscaled == 0) | (unscaled == unscaled.max(axis=0))).all(axis=0)
        spread = np.where(two_valued, unscaled.max(axis=0) / 2, unscaled.std(axis=0))
        wanted_spread = _SPREAD * np.where(is_whole_column, emphasis[columns], 1)
        scales = wanted_spread / np.where(spread > 0, spread, np.inf)  # a constant becomes zero
        return terms._replace(centres=unscaled.mean(axis=0), scales=scales)

    def of(self, matrix: np.ndarray) -> np.ndarray:
        """Return each row's terms."""
        terms = np.empty((len(matrix), len(self.columns)))
        for block in row_blocks(len(matrix)):
            clipped = (matrix[block].take(self.columns, axis=1) - self.lows).clip(0, self.highs - self.lows)
            np.sqrt(clipped, out=clipped, where=self.rooted)
            terms[block] = (clipped - self.centres) * self.scales
        return terms


class Network(NamedTuple):
    """The members of the average side by side, as one wide network. It takes `Terms`."""

    weights: np.ndarray  # a row for each term, a column for each hidden unit
    biases: np.ndarray
    outputs: np.ndarray  # each hidden unit's weight in the estimate
    typical: np.ndarray  # the rows of terms that contributions are measured from

    @classmethod
    def fit(
        cls,
        terms: np.ndarray,
        target: np.ndarray,
        sample_weight: np.ndarray,
        parameters: Parameters,
        seed: int,
    ) -> Self:
        """Return a network that predicts the target less its weighted mean."""
        centred = target - np.average(target, weights=sample_weight)
        layers = _train_layers(terms, centred, sample_weight, parameters, seed)
        network = cls(layers[:-2], layers[-2], layers[-1] / parameters["members"], terms[:0])
        sample = terms[_systematic_sample(sample_weight, _SAMPLED)]
        ranked = sample[network.predict(sample).argsort(kind="stable")]
        return network._replace(typical=ranked.reshape(_TYPICAL, -1, terms.shape[1]).mean(axis=1))

    def predict(self, terms: np.ndarray) -> np.ndarray:
        estimates = np.empty(len(terms))
        for block in row_blocks(len(terms)):
            hidden = terms[block] @ self.weights + self.biases
            estimates[block] = np.maximum(hidden, 0) @ self.outputs
        return estimates

    def importance(self, terms: np.ndarray) -> np.ndarray:
        """Return roughly how far each term moves the estimates of these rows."""
        spread = terms[:: 1 + len(terms) // _SAMPLED].std(axis=0)
        return spread * np.linalg.norm(self.weights * self.outputs, axis=1)

    @property
    def base(self) -> float:
        """The estimate that contributions add to."""
        return float(self.predict(self.typical).mean())

    def contributions(self, terms: np.ndarray) -> np.ndarray:
        """Return each term's expected gradient: its mean slope on the path, times the path's length."""
        # Each hidden unit's input at the two ends of the paths.
        ends, starts = terms @ self.weights + self.biases, self.typical @ self.weights + self.biases
        parts = []
        for batch in np.array_split(np.arange(len(terms)), 1 + len(terms) // _AT_ONCE):
            end = ends[batch, None]
            # The input is linear along a path, so this is the share of it on which the ReLU is active.
            active_share = (end.clip(0) + starts.clip(0)) / (abs(end) + abs(starts) + 1e-300)
            slopes = active_share @ (self.outputs * self.weights).T
            parts.append(((terms[batch, None] - self.typical) * slopes).mean(axis=1))
        return np.concatenate(parts)


def _train_layers(
    terms: np.ndarray, target: np.ndarray, sample_weight: np.ndarray, parameters: Parameters, seed: int
) -> np.ndarray:
    """Return a column for each hidden unit: its input weights, its bias, and then its output weight.

    It is Adam on squared error, with an L2 penalty and a learning rate that falls to zero. It must stay in
    float64: in float32 a processor's rounding switches some unit on or off, and the fits then diverge.
    """
    random, members, units = np.random.default_rng(seed), parameters["members"], parameters["units"]
    steps = round(parameters["effort"] * np.sqrt(len(terms)))
    # Milder than the trees' weights, as a network needs more rows.
    drawn = _systematic_sample(np.sqrt(sample_weight), steps * _BATCH)
    layers = random.normal(0, 0.1, (terms.shape[1] + 2, members * units))
    membership = np.eye(members).repeat(units, axis=0)
    first_moment, second_moment = np.zeros_like(layers), np.zeros_like(layers)
    for step, batch in enumerate(random.permutation(drawn).reshape(steps, _BATCH), 1):
        inputs = np.column_stack([terms[batch], np.ones(_BATCH)])
        gradient = _gradient(layers, membership, inputs, target[batch])
        gradient += parameters["penalty"] / len(terms) * (layers + _FLOOR)
        first_moment += 0.1 * (gradient - first_moment)
        second_moment += max(0.01, 1 / step) * (gradient**2 - second_moment)
        learning_rate = parameters["rate"] * (1 - step / steps)
        layers -= learning_rate * first_moment / (np.sqrt(second_moment) + 1e-8)
    return layers


def _gradient(
    layers: np.ndarray, membership: np.ndarray, inputs: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """Return the gradient of each member's half mean squared error, in the shape of `layers`.

    `membership` has a row for each unit, with a 1 for its member. So the members share each matrix product,
    where scikit-learn would fit them in turn.
    """
    hidden_weights, output_weights = layers[:-1], membership * layers[-1][:, None]
    hidden = inputs @ hidden_weights
    np.maximum(hidden, 0, out=hidden)
    output_gradient = (hidden @ output_weights - target[:, None]) / len(target)
    hidden_gradient = output_gradient @ output_weights.T
    hidden_gradient *= hidden > 0
    output_weight_gradient = (hidden.T @ output_gradient * membership).sum(axis=1)
    return np.vstack([inputs.T @ hidden_gradient, output_weight_gradient])


def _systematic_sample(sample_weight: np.ndarray, count: int) -> np.ndarray:
    """Return that many row numbers, each as often as its weight is due."""
    cumulative = sample_weight.cumsum()
    return np.searchsorted(cumulative, np.linspace(0, cumulative[-1], count, endpoint=False))
