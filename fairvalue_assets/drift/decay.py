"""How much worse a model of the reference year does a year on."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.drift.coverage import compared
from fairvalue_assets.drift.psi import club_codes
from fairvalue_assets.features.folds import FEWEST_PLAYERS, assign_folds
from fairvalue_assets.models.algorithms.xgboost import XGBOOST
from fairvalue_assets.models.cross_validation import fit
from fairvalue_assets.models.metrics import LOG_RMSE, RESIDUAL
from fairvalue_assets.models.model import Model
from fairvalue_assets.models.rows import CURRENT, Rows, with_targets
from fairvalue_assets.threads import side_by_side

_REPLICATES = 1000


@dataclass(frozen=True)
class TwoYears:
    """The players of both years, in the leagues on which drift is judged."""

    drift_leagues: pl.DataFrame
    reference_population: pl.DataFrame
    reference_features: pl.DataFrame
    population: pl.DataFrame
    player_features: pl.DataFrame

    @property
    def in_compared_league(self) -> pl.Expr:
        return pl.col("league").is_in(compared(self.drift_leagues)["league"].implode())

    @property
    def reference(self) -> pl.DataFrame:
        return with_targets(
            self.reference_features, self.reference_population.filter(self.in_compared_league)
        )

    @property
    def current(self) -> pl.DataFrame:
        return with_targets(self.player_features, self.population.filter(self.in_compared_league))


def decay_of_one_year(model: Model, years: TwoYears, seed: int) -> dict[str, Any]:
    """Return the decay as published: cross-validated in the reference year, then refitted on all of it."""
    rows = model.rows(years.reference).with_folds(assign_folds(years.reference, seed))
    cross_validation = [(rows.without(fold), rows.held_out(fold)) for fold in rows.folds]
    a_year_on, *held_out = _fit_and_predict(model, [(rows, years.current), *cross_validation], seed)
    return _decay_row(model, pl.concat(held_out), a_year_on, seed)


def decay_with_history(model: Model, rows: Rows, reference: date, seed: int) -> dict[str, Any] | None:
    """Return the decay of a model fitted on its rows up to the reference date, or None if they are too few.

    Each half of the players is scored in both years by the other half's fit. A fit that had a player's
    earlier rows would recall his value, and hide the decay.
    """
    halved = rows.table.with_columns(fold=pl.col("player_id").rank("dense") % 2)
    # By date, since a valuation that stayed a player's latest is filed under a later snapshot.
    known_then = pl.col("valued_on") <= reference
    training = model.rows(halved.filter(known_then).with_columns(years_ago=(pl.col("years_ago") - 1).clip(0)))
    if training.table.filter(CURRENT).height < FEWEST_PLAYERS:
        return None
    in_reference_year = known_then & (pl.col("years_ago") <= 1)
    test = halved.filter(CURRENT | in_reference_year)
    splits = [(training.without(half), test.filter(fold=half)) for half in (0, 1)]
    predicted = pl.concat(_fit_and_predict(model, splits, seed))
    return _decay_row(model, predicted.filter(known_then), predicted.filter(CURRENT), seed)


def _fit_and_predict(model: Model, splits: list[tuple[Rows, pl.DataFrame]], seed: int) -> list[pl.DataFrame]:
    """Return each split's test rows, predicted by the model's first algorithm that needs no tuning."""
    untuned = [algorithm for algorithm in model.algorithms if not algorithm.search]
    algorithm = untuned[0] if untuned else XGBOOST

    def predict(split: tuple[Rows, pl.DataFrame]) -> pl.DataFrame:
        training, test = split
        return fit(algorithm.name, training, seed).estimated(test)

    return side_by_side(predict, splits)


def _decay_row(model: Model, before: pl.DataFrame, after: pl.DataFrame, seed: int) -> dict[str, Any]:
    rmse_before = before.select(LOG_RMSE).item()
    rmse_after = after.select(LOG_RMSE).item()
    row = {"model": model.name, "reference_log_rmse": rmse_before, "current_log_rmse": rmse_after}
    if rmse_before:
        row |= {"decay": rmse_after / rmse_before - 1, "decay_low": lowest_decay(before, after, seed)}
    return row


def lowest_decay(before: pl.DataFrame, after: pl.DataFrame, seed: int) -> float:
    """Return the decay's one-sided 95% lower bound, by a Bayesian bootstrap.

    Team-mates err together, so the weights are of whole clubs, and a club has the same one in both years.
    """
    both = pl.concat(year.select("club_id", squared_error=RESIDUAL**2) for year in (before, after))
    club = club_codes(both)
    club_count = club.max() + 1
    squared_errors = both["squared_error"].to_numpy()
    weights = np.random.default_rng(seed).exponential(size=(_REPLICATES, club_count))

    def mean_squared_errors(year: slice) -> np.ndarray:
        totals = np.bincount(club[year], weights=squared_errors[year], minlength=club_count)
        players = np.bincount(club[year], minlength=club_count)
        return (weights @ totals) / (weights @ players)

    ratios = mean_squared_errors(slice(before.height, None)) / mean_squared_errors(slice(before.height))
    return float(np.quantile(np.sqrt(ratios), 0.05)) - 1
