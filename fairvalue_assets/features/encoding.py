"""From features to numbers, by medians and categories learnt from training rows alone."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel


class Encoder(BaseModel, frozen=True):
    medians: dict[str, float]
    categories: dict[str, list[str]]

    @classmethod
    def fit(cls, train: pl.DataFrame, features: Sequence[str]) -> Self:
        chosen = train.select(features)
        return cls(
            medians={found.name: found.median() or 0 for found in chosen if found.dtype != pl.String},  # type: ignore[misc]
            categories={
                found.name: found.drop_nulls().unique().sort().to_list()
                for found in chosen
                if found.dtype == pl.String
            },
        )

    @property
    def features(self) -> list[str]:
        return [*self.medians, *self.categories]

    @property
    def columns(self) -> list[str]:
        one_hot = [f"{name}={value}" for name, values in self.categories.items() for value in values]
        return [*self.medians, *one_hot]

    def matrix(self, players: pl.DataFrame) -> np.ndarray:
        """In NumPy, which is far quicker than Polars for the API's single rows.

        A category that is missing, or new, is zero in all of its columns.
        """
        numbers = players[list(self.medians)].to_numpy(order="c").astype(np.float64)
        one_hot = [
            players[name].to_numpy()[:, None] == np.array(values, dtype=object)
            for name, values in self.categories.items()
        ]
        return np.hstack([np.where(np.isnan(numbers), list(self.medians.values()), numbers), *one_hot])

    def encode(self, players: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame(self.matrix(players), schema=self.columns, orient="row")


def source_feature(encoded: str) -> str:
    """The feature behind an encoded column: `league` for `league=GB1`."""
    return encoded.partition("=")[0]
