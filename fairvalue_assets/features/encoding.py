"""From features to numbers, by medians and categories learnt from training rows alone."""

from collections.abc import Sequence
from itertools import repeat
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
        numbers, start = players[list(self.medians)].to_numpy(order="c"), len(self.medians)
        matrix = np.zeros((players.height, start + sum(map(len, self.categories.values()))))
        matrix[:, :start] = numbers
        rows, columns = np.isnan(numbers).nonzero()
        matrix[rows, columns] = np.fromiter(self.medians.values(), float)[columns]
        for name, values in self.categories.items():
            column_of = {value: start + place for place, value in enumerate(values)}
            columns = np.fromiter(map(column_of.get, players[name].to_list(), repeat(-1)), int)
            matrix[columns >= 0, columns[columns >= 0]] = 1
            start += len(values)
        return matrix

    def encode(self, players: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame(self.matrix(players), schema=self.columns, orient="row")


def source_feature(encoded: str) -> str:
    """The feature behind an encoded column: `league` for `league=GB1`."""
    return encoded.partition("=")[0]
