"""How much worse a model of the reference year does a year on."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.drift.coverage import compared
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
    """As published: cross-validated in the reference year, then refitted on all of it."""
    rows = model.rows(years.reference).with_folds(assign_folds(years.reference, seed))
    splits = [(rows, years.current), *((rows.without(fold), rows.held_out(fold)) for fold in rows.folds)]
    a_year_on, *held_out = _estimates(model, splits, seed)
    return _compare(model, pl.concat(held_out), a_year_on, seed)


def decay_with_history(model: Model, rows: Rows, reference: date, seed: int) -> dict[str, Any] | None:
    """Its rows up to the reference date. Each half of the players is scored in both years by the other's fit.

    A fit that had a player's earlier rows would recall his value, and hide the decay.
    """
    halved = rows.table.with_columns(fold=pl.col("player_id").rank("dense") % 2)
    # By date, since a valuation that stayed a player's latest is filed under a later snapshot.
    known = pl.col("valued_on") <= reference
    then = model.rows(halved.filter(known).with_columns((pl.col("years_ago") - 1).clip(0)))
    if then.table.filter(CURRENT).height < FEWEST_PLAYERS:
        return None
    scored = halved.filter(CURRENT | known & (pl.col("years_ago") <= 1))
    found = pl.concat(
        _estimates(model, [(then.without(half), scored.filter(fold=half)) for half in (0, 1)], seed)
    )
    return _compare(model, found.filter(known), found.filter(CURRENT), seed)


def _estimates(model: Model, splits: list[tuple[Rows, pl.DataFrame]], seed: int) -> list[pl.DataFrame]:
    algorithm = next((own for own in model.algorithms if not own.search), XGBOOST)
    return side_by_side(lambda split: fit(algorithm.name, split[0], seed).estimated(split[1]), splits)


def _compare(model: Model, before: pl.DataFrame, after: pl.DataFrame, seed: int) -> dict[str, Any]:
    then, now = (errors.select(LOG_RMSE).item() for errors in (before, after))
    decay = {"decay": now / then - 1, "decay_low": lowest_decay(before, after, seed)} if then else {}
    return {"model": model.name, "reference_log_rmse": then, "current_log_rmse": now, **decay}


def lowest_decay(before: pl.DataFrame, after: pl.DataFrame, seed: int) -> float:
    """The one-sided 95% bound. Team-mates err together, so the bootstrap weights whole clubs."""
    clubs, squares = (
        pl.concat([before.select(part), after.select(part)]).to_series().fill_null(-1).to_numpy()
        for part in ("club_id", RESIDUAL**2)
    )
    club, is_after = np.unique(clubs, return_inverse=True)[1], np.arange(len(clubs)) >= before.height
    weights = np.random.default_rng(seed).exponential(size=(_REPLICATES, count := club.max() + 1))
    then, now = (
        weights
        @ np.bincount(club[year], squares[year], count)
        / (weights @ np.bincount(club[year], None, count))
        for year in (~is_after, is_after)
    )
    return float(np.quantile(np.sqrt(now / then), 0.05)) - 1
