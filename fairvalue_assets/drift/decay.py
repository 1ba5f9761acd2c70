"""How much worse a model of the reference year does a year on."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from fairvalue_assets.features.folds import assign_folds
from fairvalue_assets.models.algorithms.xgboost import XGBOOST
from fairvalue_assets.models.cross_validation import fit
from fairvalue_assets.models.metrics import LOG_RMSE
from fairvalue_assets.models.model import Model
from fairvalue_assets.models.rows import with_targets
from fairvalue_assets.store.threads import side_by_side


@dataclass(frozen=True)
class TwoYears:
    reference_population: pl.DataFrame
    reference_features: pl.DataFrame
    population: pl.DataFrame
    player_features: pl.DataFrame

    @property
    def reference(self) -> pl.DataFrame:
        return with_targets(self.reference_features, self.reference_population)

    @property
    def current(self) -> pl.DataFrame:
        return with_targets(self.player_features, self.population)


def measure_decay(model: Model, years: TwoYears, seed: int) -> dict[str, Any]:
    rows = model.rows(years.reference).dealt(assign_folds(years.reference_population, seed))
    splits = [(rows, years.current), *((rows.without(fold), rows.held_out(fold)) for fold in rows.folds)]
    a_year_on, *held_out = side_by_side(
        lambda split: fit(XGBOOST.name, split[0], seed).estimated(split[1]), splits
    )
    before, after = (errors.select(LOG_RMSE).item() for errors in (pl.concat(held_out), a_year_on))
    decay = after / before - 1 if before else None
    return {"model": model.name, "reference_log_rmse": before, "current_log_rmse": after, "decay": decay}
