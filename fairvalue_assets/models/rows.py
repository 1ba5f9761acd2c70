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
CURRENT = pl.col("years_ago") == 0  # a row of this snapshot's, and not of an earlier one


def with_targets(features: pl.DataFrame, population: pl.DataFrame) -> pl.DataFrame:
    """Return this snapshot's features, or earlier snapshots', beside their population's values."""
    is_earlier = "snapshot" in features
    key = ["snapshot", "player_id"] if is_earlier else ["player_id"]
    years_ago = pl.col("half_years_ago") / 2 if is_earlier else 0.0
    targets = population.select(
        *key, "club_id", "tier", LOG_VALUE, valued_on="valuation_date", years_ago=years_ago
    )
    return features.join(targets, on=key).sort(key).drop("snapshot", strict=False)


def snapshot_of(latest: date) -> pl.Expr:
    """Return the date of each row's population."""
    months_ago = (12 * pl.col("years_ago")).cast(pl.Int64)
    return pl.lit(latest).dt.offset_by(pl.format("-{}mo", months_ago))


@dataclass(frozen=True)
class Rows:
    table: pl.DataFrame  # as a `training_rows_` asset
    features: Sequence[str]  # all that a fit is shown of it
    # The model's `fold_features_` asset. With it, each fold's matrices are read from there, and not encoded.
    fold_features: pl.DataFrame | None = None
    held_out_fold: int | None = None  # the fold that these are the training rows of

    def with_folds(self, folds: pl.DataFrame) -> "Rows":
        """Return them with each player's fold, which holds out every row of his."""
        of_rows = self.table.select("player_id").join(
            folds, on="player_id", how="left", maintain_order="left"
        )
        return Rows(self.table.with_columns(of_rows["fold"]), self.features)

    def where(self, kept: pl.Expr) -> "Rows":
        return Rows(self.table.filter(kept), self.features)

    def current(self) -> "Rows":
        """Return this snapshot's rows. A model with `fold_features` has no others."""
        return self.where(CURRENT) if self.fold_features is None else self

    def without(self, fold: int) -> Self:
        """Return the training rows of a fold."""
        return replace(self, table=self.table.filter(pl.col("fold").ne_missing(fold)), held_out_fold=fold)

    def held_out(self, fold: int) -> pl.DataFrame:
        """Return the test rows of a fold."""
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
        return self.matrix_in_fold(self.table, self.held_out_fold, self.encoder)

    @property
    def log_value(self) -> np.ndarray:
        return self.table["log_value"].to_numpy()

    def matrix_in_fold(self, players: pl.DataFrame, fold: int | None, encoder: Encoder) -> np.ndarray:
        """Return some of the rows as that fold's fits see them. `encoder` is the fold's."""
        if self.fold_features is None or fold is None:
            return encoder.matrix(players)
        of_the_fold = self.fold_features.filter(fold=fold)
        in_order = players.select("player_id").join(of_the_fold, on="player_id", maintain_order="left")
        return in_order.select(encoder.columns).to_numpy(order="c")

    def encode_fold(self, fold: int) -> pl.DataFrame:
        """Return every row, imputed and encoded by what the rows outside that fold show."""
        split = pl.when(fold=fold).then(pl.lit("test")).otherwise(pl.lit("train"))
        encoded = self.without(fold).encoder.encode(self.table)
        return self.table.select("player_id", fold=fold, split=split).hstack(encoded)
