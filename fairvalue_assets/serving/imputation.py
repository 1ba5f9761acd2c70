"""Multiple imputation of the inputs that a typed profile lacks, by a Gaussian copula for each position.

Each number becomes a normal score: where it stands among the players in that position. The missing scores are
regressed on the typed ones, and each imputation adds the residuals of one real player. Those players are
the same for every profile, so the imputations move smoothly with what was typed.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from statistics import NormalDist

import numpy as np
import polars as pl

from fairvalue_assets.features.encoding import Encoder
from fairvalue_assets.frames import from_matrix, updated
from fairvalue_assets.linear import Standardiser, ridge_coefficients

IMPUTATIONS = 16
_PENALTY = 3.0  # a few players' worth: it matters only in a small population
# The scores at which each input's quantiles are kept. Between them, it is a straight line.
_SCORES = np.linspace(-3, 3, 61)
_LEVELS = [NormalDist().cdf(score) for score in _SCORES]
_TYPED_SETS = 256  # whose regressions are kept
# These are imputed as shares of his minutes, so that they fit the minutes that were typed.
_AS_SHARES = {"minutes_last_365": pl.col("minutes_last_365") / pl.col("minutes")}


@dataclass(frozen=True)
class _Regression:
    """Every input's score on the typed inputs."""

    encoder: Encoder
    intercepts: np.ndarray
    slopes: np.ndarray
    residuals: np.ndarray  # a row of zeros, for the typical player, and then one for each imputation


@dataclass(frozen=True, eq=False)
class Imputer:
    players: pl.DataFrame  # the features of the population's players in one position

    def impute(self, typed: pl.DataFrame) -> pl.DataFrame:
        """Return 1 + IMPUTATIONS whole rows for each typed one: the typical player, then the imputations.

        Numbers come back as floats. A null that was typed means unknown, and stays.
        """
        regression = self._regression(tuple(typed.columns))
        predictors = regression.encoder.matrix(self._as_scores(typed))
        expected = regression.intercepts + predictors @ regression.slopes
        scores = (expected[:, None] + regression.residuals).reshape(-1, len(self._quantiles))
        columns = zip(scores.T, self._quantiles.values(), strict=True)
        numbers = [np.interp(column, _SCORES, quantiles) for column, quantiles in columns]
        categories = self._categories[np.tile(np.arange(1 + IMPUTATIONS), typed.height)]
        rows = from_matrix(np.column_stack(numbers), list(self._quantiles)).hstack(categories)
        rows = updated(rows, typed[np.arange(typed.height).repeat(1 + IMPUTATIONS)])
        follow_minutes = {
            "minutes_last_365": (pl.col("minutes_last_365") * pl.col("minutes")).round(),
            "appearances": (pl.col("minutes") / pl.col("minutes_per_appearance")).round().clip(1),
        }
        return rows.with_columns(
            **{name: value for name, value in follow_minutes.items() if name not in typed}
        )

    @lru_cache(_TYPED_SETS)  # noqa: B019
    def _regression(self, typed: tuple[str, ...]) -> _Regression:
        encoder = Encoder.fit(self._scores, typed)
        predictors = encoder.matrix(self._scores)
        scores = self._scores[list(self._quantiles)].to_numpy()
        slopes = ridge_coefficients(predictors - predictors.mean(axis=0), scores, _PENALTY)
        intercepts = scores.mean(axis=0) - predictors.mean(axis=0) @ slopes
        residuals = scores - intercepts - predictors @ slopes
        # So few players are a poor sample, so their residuals get the mean and the spread of everyone's.
        chosen = residuals[self._donors]
        chosen = Standardiser.fit(chosen).transform(chosen) * residuals.std(axis=0)
        return _Regression(encoder, intercepts, slopes, np.vstack([np.zeros_like(intercepts), chosen]))

    def _as_scores(self, table: pl.DataFrame) -> pl.DataFrame:
        """Return the table with normal scores in place of its numbers."""
        table = _with_shares(table)
        scores = {}
        for name in self._quantiles.keys() & table.columns:
            values, quantiles = table[name].cast(float).to_numpy(), self._quantiles[name]
            # A value that many share, such as no red cards, gets the middle of their scores.
            lowest = -np.interp(-values, -quantiles[::-1], _SCORES)
            highest = np.interp(values, quantiles, _SCORES)
            scores[name] = np.nan_to_num((lowest + highest) / 2)
        return updated(table, pl.DataFrame(scores))

    @cached_property
    def _scores(self) -> pl.DataFrame:
        return self._as_scores(self.players.drop("player_id"))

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
