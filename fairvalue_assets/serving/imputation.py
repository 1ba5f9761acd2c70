"""Multiple imputation of the inputs that a typed profile lacks, by a Gaussian copula for each position.

Each number becomes a normal score: where it stands among the players in that position. The missing scores are
regressed on the typed ones, and each imputation adds the residuals of one real player. Those players are
the same for every profile, so the imputations move smoothly with what was typed.

The work is in NumPy, which is far quicker than Polars for the API's few rows.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
import polars as pl

from fairvalue_assets.features.encoding import Encoder, source_feature
from fairvalue_assets.frames import from_matrix
from fairvalue_assets.linear import Standardiser
from fairvalue_assets.serving.profiles import PUBLISHED, Given

IMPUTATIONS = 16
_PENALTY = 3.0  # a few players' worth: it matters only in a small population
# The scores at which each input's quantiles are kept. Between them, it is a straight line.
_SCORES = np.linspace(-3, 3, 61)
_LEVELS = [NormalDist().cdf(score) for score in _SCORES]
# An input predicts the others only if this share of the players differ from its median. Otherwise
# a goalkeeper's goal would make him the one goalkeeper who has scored.
_FEWEST_DIFFERING = 0.05
_RECENT = "minutes_last_365"  # imputed as a share of his minutes, so that it fits those that were typed


class _Regressions:
    """Ridge regressions of every score on any of the predictors, from sums that are computed once."""

    def __init__(self, predictors: np.ndarray, scores: np.ndarray, donors: np.ndarray) -> None:
        self._predictor_means, self._score_means = predictors.mean(axis=0), scores.mean(axis=0)
        predictors, scores = predictors - self._predictor_means, scores - self._score_means
        self._gram, self._cross = predictors.T @ predictors, predictors.T @ scores
        self._players, self._variances = len(scores), scores.var(axis=0)
        self._donor_predictors, self._donor_scores = predictors[donors], scores[donors]

    def draw(self, typed: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Return each typed row's expected scores from its `known` columns, then one set for each donor."""
        gram, cross = self._gram[np.ix_(known, known)], self._cross[known]
        slopes = np.linalg.solve(gram + _PENALTY * np.eye(len(gram)), cross)
        expected = self._score_means + (typed - self._predictor_means)[:, known] @ slopes
        explained = (slopes * (2 * cross - gram @ slopes)).sum(axis=0) / self._players
        spread = np.sqrt((self._variances - explained).clip(0))
        # So few players are a poor sample, so their residuals get the mean and the spread of everyone's.
        residuals = self._donor_scores - self._donor_predictors[:, known] @ slopes
        residuals = Standardiser.fit(residuals).transform(residuals) * spread
        return expected[:, None] + np.vstack([np.zeros_like(spread), residuals])


@dataclass(frozen=True, eq=False)
class Imputer:
    players: pl.DataFrame  # the features of the population's players in one position

    def impute(self, profiles: Sequence[Given]) -> pl.DataFrame:
        """Return 1 + IMPUTATIONS whole rows for each profile: the typical player, then the imputations.

        Numbers come back as floats. A null that was typed means unknown, and stays.
        """
        typed = pl.DataFrame(profiles, self._typed_schema)

        def typed_or(name: str, imputed: np.ndarray) -> np.ndarray:
            is_typed = np.array([name in given for given in profiles])
            return np.where(is_typed[:, None], typed[name].to_numpy()[:, None], imputed)

        # Each input is an array with a row for each profile, and a column for each of his rows.
        scores = self._draw_scores(profiles, typed)
        inputs = {
            name: np.interp(scores[:, :, place], _SCORES, quantiles)
            for place, (name, quantiles) in enumerate(self._quantiles.items())
        }
        inputs |= {name: np.tile(values, (len(profiles), 1)) for name, values in self._categories.items()}
        for name in self._typed_schema.keys() & set().union(*profiles):
            inputs[name] = typed_or(name, inputs[name])
        recent_minutes = (inputs[_RECENT] * inputs["minutes"]).round().clip(0, self._most_recent_minutes)
        games = (inputs["minutes"] / inputs["minutes_per_appearance"]).round().clip(1)
        inputs[_RECENT] = typed_or(_RECENT, recent_minutes)
        inputs["appearances"] = typed_or("appearances", games)

        numbers = np.column_stack([inputs[name].ravel() for name in self._quantiles])
        text = [pl.Series(name, inputs[name].ravel().tolist(), pl.String) for name in self._categories]
        return from_matrix(numbers, list(self._quantiles)).hstack(text)

    def _draw_scores(self, profiles: Sequence[Given], typed: pl.DataFrame) -> np.ndarray:
        """Return the scores by profile, row and input. Profiles that give the same inputs share a fit."""
        alike = defaultdict(list)
        for index, given in enumerate(profiles):
            alike[frozenset(given)].append(index)
        predictors = self._encoder.matrix(self._as_scores(typed))
        scores = np.empty((len(profiles), 1 + IMPUTATIONS, len(self._quantiles)))
        for names, indexes in alike.items():
            known = np.array([name in names for name in self._predictor_inputs])
            scores[indexes] = self._regressions.draw(predictors[indexes], known)
        return scores

    def _as_scores(self, table: pl.DataFrame) -> pl.DataFrame:
        """Return the table with normal scores in place of its numbers."""
        names = [name for name in table.columns if name in self._quantiles]
        scores = []
        for name, values in zip(names, _numbers(table, names).T, strict=True):
            quantiles = self._quantiles[name]
            # A value that many share, such as no red cards, gets the middle of their scores.
            lowest = -np.interp(-values, -quantiles[::-1], _SCORES)
            highest = np.interp(values, quantiles, _SCORES)
            scores.append((lowest + highest) / 2)
        text = [column for column in table if column.dtype == pl.String]
        return from_matrix(np.nan_to_num(np.column_stack(scores)), names).hstack(text)

    @cached_property
    def _typed_schema(self) -> dict[str, type[pl.DataType]]:
        schema = self.players.schema
        return {
            name: pl.String if schema[name] == pl.String else pl.Float64
            for name in schema
            if name in PUBLISHED
        }

    @cached_property
    def _encoder(self) -> Encoder:
        """From typed inputs, as scores, to predictors."""
        numbers = self._scores[list(self._quantiles)]
        differing = numbers.select((pl.all() != pl.all().median()).mean()).row(0, named=True)
        telling = [name for name in self._typed_schema if differing.get(name, 1) >= _FEWEST_DIFFERING]
        return Encoder.fit(self._scores, telling)

    @cached_property
    def _predictor_inputs(self) -> list[str]:
        return [source_feature(column) for column in self._encoder.columns]

    @cached_property
    def _scores(self) -> pl.DataFrame:
        return self._as_scores(self.players.drop("player_id"))

    @cached_property
    def _regressions(self) -> _Regressions:
        return _Regressions(
            self._encoder.matrix(self._scores), self._scores[list(self._quantiles)].to_numpy(), self._donors
        )

    @cached_property
    def _quantiles(self) -> dict[str, np.ndarray]:
        """For each numeric input, its value at each of _SCORES."""
        numeric = pl.selectors.numeric()
        names = self.players.drop("player_id").select(numeric).columns
        numbers = from_matrix(_numbers(self.players, names), names)
        known = numbers.select(numeric.fill_null(numeric.median()).fill_null(0))
        return dict(zip(known.columns, np.quantile(known.to_numpy(), _LEVELS, axis=0).T, strict=True))

    @cached_property
    def _donors(self) -> np.ndarray:
        """The rows of the players who lend their residuals: evenly spread over the roles and the minutes."""
        in_order = self.players.with_row_index().sort("sub_position", "minutes", "player_id")["index"]
        middles = (np.arange(IMPUTATIONS) + 0.5) / IMPUTATIONS
        return in_order.to_numpy()[(middles * len(in_order)).astype(int)]

    @cached_property
    def _categories(self) -> dict[str, np.ndarray]:
        """For each category, the commonest value, and then each donor's."""
        text = self.players.select(pl.selectors.string())
        values = pl.concat([text.select(pl.all().drop_nulls().mode().min()), text[self._donors]])
        return {column.name: column.to_numpy() for column in values}

    @cached_property
    def _most_recent_minutes(self) -> int:
        return self.players[_RECENT].to_numpy().max()


def _numbers(table: pl.DataFrame, names: list[str]) -> np.ndarray:
    """Return those columns as floats, NaN where missing, with the last year's minutes as a share."""
    numbers = table[names].to_numpy().astype(float)
    numbers[:, names.index(_RECENT)] /= numbers[:, names.index("minutes")]
    return numbers
