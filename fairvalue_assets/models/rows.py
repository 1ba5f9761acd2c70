"""The rows that a model learns from: holding players out, and the arrays that algorithms take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from fairvalue_assets.features.encoding import Encoder

LOG_VALUE = pl.col("market_value_eur").log().alias("log_value")
CURRENT = pl.col("years_ago") == 0


def with_targets(features: pl.DataFrame, population: pl.DataFrame) -> pl.DataFrame:
    """This snapshot's features, or earlier ones', beside their population's values."""
    key = [name for name in ("snapshot", "player_id") if name in features]
    years_ago = pl.col("half_years_ago") / 2 if "snapshot" in key else 0.0
    targets = population.select(
        *key, "club_id", "tier", LOG_VALUE, valued_on="valuation_date", years_ago=years_ago
    )
    return features.join(targets, on=key).sort(key).drop("snapshot", strict=False)


def snapshot_of(latest: date) -> pl.Expr:
    """The date of each row's population."""
    return pl.lit(latest).dt.offset_by(pl.format("-{}mo", (12 * pl.col("years_ago")).cast(pl.Int64)))


@dataclass(frozen=True)
class Rows:
    table: pl.DataFrame  # as a `training_rows_` asset
    features: Sequence[str]  # all that a fit is shown of it

    def with_folds(self, folds: pl.DataFrame) -> Self:
        """A player's fold holds out every row of his."""
        undealt = self.table.drop("fold", strict=False)
        return replace(self, table=undealt.join(folds, on="player_id", how="left", maintain_order="left"))

    def where(self, kept: pl.Expr) -> Self:
        return replace(self, table=self.table.filter(kept))

    def without(self, fold: int) -> Self:
        return self.where(pl.col("fold").ne_missing(fold))

    def held_out(self, fold: int) -> pl.DataFrame:
        return self.table.filter(CURRENT, fold=fold)

    @property
    def folds(self) -> list[int]:
        return self.table["fold"].drop_nulls().unique().sort().to_list()

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder.fit(self.table, self.features)

    @cached_property
    def matrix(self) -> np.ndarray:
        """Numbers with nothing missing, in the order of `encoder.columns`."""
        return self.encoder.matrix(self.table)

    @property
    def log_value(self) -> np.ndarray:
        return self.table["log_value"].to_numpy()

    def fold_matrix(self, fold: int) -> pl.DataFrame:
        """Every row, encoded as the rows outside that fold dictate."""
        split = pl.when(fold=fold).then(pl.lit("test")).otherwise(pl.lit("train"))
        encoded = self.without(fold).encoder.encode(self.table)
        return self.table.select("player_id", fold=fold, split=split).hstack(encoded)
