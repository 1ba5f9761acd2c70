"""Multiple imputation of the inputs that a typed profile lacks, by a Gaussian copula for each position.

Each number becomes a normal score: where it stands among the players in that position. The missing scores are
regressed on the typed ones, and each imputation adds the residuals of one real player. Those players are
the same for every profile, so the imputations move smoothly with what was typed.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
import polars as pl

from fairvalue_assets.features.encoding import Encoder, source_feature
from fairvalue_assets.frames import from_matrix, updated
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
# These are imputed as shares of his minutes, so that they fit the minutes that were typed.
_AS_SHARES = {"minutes_last_365": pl.col("minutes_last_365") / pl.col("minutes")}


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
        columns = zip(self._draw_scores(profiles, typed).T, self._quantiles.values(), strict=True)
        numbers = [np.interp(column, _SCORES, quantiles) for column, quantiles in columns]
        categories = self._categories[np.tile(np.arange(1 + IMPUTATIONS), typed.height)]
        rows = from_matrix(np.column_stack(numbers), list(self._quantiles)).hstack(categories)

        profile_of_row = np.arange(typed.height).repeat(1 + IMPUTATIONS)
        typed = typed[profile_of_row]

        def typed_or(name: str, imputed: pl.Expr) -> pl.Expr:
            is_typed = np.array([name in given for given in profiles])[profile_of_row]
            return pl.when(pl.Series(is_typed)).then(typed[name]).otherwise(imputed).alias(name)

        most_in_a_year = self.players["minutes_last_365"].to_numpy().max()
        recent_minutes = (pl.col("minutes_last_365") * pl.col("minutes")).round()
        return rows.with_columns(
            typed_or(name, pl.col(name)) for name in set(typed.columns) & set().union(*profiles)
        ).with_columns(
            typed_or("minutes_last_365", recent_minutes.clip(0, most_in_a_year)),
            typed_or("appearances", (pl.col("minutes") / pl.col("minutes_per_appearance")).round().clip(1)),
        )

    def _draw_scores(self, profiles: Sequence[Given], typed: pl.DataFrame) -> np.ndarray:
        """Return the scores of `impute`'s rows. Profiles that give the same inputs share a regression."""
        alike = defaultdict(list)
        for index, given in enumerate(profiles):
            alike[frozenset(given)].append(index)
        predictors = self._encoder.matrix(self._as_scores(typed))
        scores = np.empty((len(profiles), 1 + IMPUTATIONS, len(self._quantiles)))
        for names, indexes in alike.items():
            known = np.array([name in names for name in self._predictor_inputs])
            scores[indexes] = self._regressions.draw(predictors[indexes], known)
        return scores.reshape(-1, len(self._quantiles))

    def _as_scores(self, table: pl.DataFrame) -> pl.DataFrame:
        """Return the table with normal scores in place of its numbers."""
        table = _with_shares(table)
        names = [name for name in table.columns if name in self._quantiles]
        scores = []
        for name, values in zip(names, table[names].to_numpy().astype(float).T, strict=True):
            quantiles = self._quantiles[name]
            # A value that many share, such as no red cards, gets the middle of their scores.
            lowest = -np.interp(-values, -quantiles[::-1], _SCORES)
            highest = np.interp(values, quantiles, _SCORES)
            scores.append((lowest + highest) / 2)
        return updated(table, from_matrix(np.nan_to_num(np.column_stack(scores)), names))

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
        numbers = _with_shares(self.players.drop("player_id")).select(numeric.cast(float))
        known = numbers.select(numeric.fill_null(numeric.median()).fill_null(0))
        return dict(zip(known.columns, np.quantile(known.to_numpy(), _LEVELS, axis=0).T, strict=True))

    @cached_property
    def _donors(self) -> np.ndarray:
        """The rows of the players who lend their residuals: evenly spread over the roles and the minutes."""
        in_order = self.players.with_row_index().sort("sub_position", "minutes", "player_id")["index"]
        middles = (np.arange(IMPUTATIONS) + 0.5) / IMPUTATIONS
        return in_order.to_numpy()[(middles * len(in_order)).astype(int)]

    @cached_property
    def _categories(self) -> pl.DataFrame:
        """The commonest of each category, and then each donor's."""
        text = self.players.select(pl.selectors.string())
        return pl.concat([text.select(pl.all().drop_nulls().mode().min()), text[self._donors]])


def _with_shares(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(**{name: share for name, share in _AS_SHARES.items() if name in table})
