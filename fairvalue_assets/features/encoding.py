"""From features to numbers, by medians and categories learnt from training rows alone."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from fairvalue_assets.errors import UserError
from fairvalue_assets.frames import row_blocks
from fairvalue_assets.pandas_frames import Frame, as_polars


class Encoder(BaseModel, frozen=True):
    medians: dict[str, float]
    categories: dict[str, list[str]]

    @classmethod
    def fit(cls, train: pl.DataFrame, features: Sequence[str]) -> Self:
        """Return an encoder with the medians and categories of the training rows."""
        medians: dict[str, Any] = {}
        categories = {}
        for column in train.select(features):
            if column.dtype == pl.String:
                categories[column.name] = column.drop_nulls().unique().sort().to_list()
            else:
                medians[column.name] = column.median() or 0  # an empty column has none
        return cls(medians=medians, categories=categories)

    @property
    def features(self) -> list[str]:
        return [*self.medians, *self.categories]

    @property
    def columns(self) -> list[str]:
        one_hot = [f"{name}={value}" for name, values in self.categories.items() for value in values]
        return [*self.medians, *one_hot]

    def matrix(self, players: Frame, dtype: type = np.float64) -> np.ndarray:
        """Return a row of numbers for each player, in the order of `columns`. Other columns are ignored.

        A missing number is the median. A category that is missing, or new, is zero in all of its columns.
        The work is in NumPy, which is far quicker than Polars for the API's single rows.
        """
        table = as_polars(players)
        present = set(table.columns)
        if missing := [name for name in self.features if name not in present]:
            raise UserError(f"The model needs columns that the frame lacks: {', '.join(missing)}.")
        n_numeric = len(self.medians)
        n_one_hot = sum(len(values) for values in self.categories.values())
        matrix: np.ndarray = np.zeros((table.height, n_numeric + n_one_hot), dtype)

        numeric = table[list(self.medians)]
        medians = np.fromiter(self.medians.values(), float)
        for block in row_blocks(numeric.height):
            numbers = _as_numbers(numeric[block])
            matrix[block, :n_numeric] = np.where(np.isnan(numbers), medians, numbers)

        start = n_numeric
        for name, values in self.categories.items():
            column_of = {value: start + index for index, value in enumerate(values)}
            columns = np.array([column_of.get(value, -1) for value in table[name].to_list()], dtype=int)
            known = columns >= 0
            matrix[known, columns[known]] = 1
            start += len(values)
        return matrix

    def encode(self, players: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame(self.matrix(players), schema=self.columns, orient="row")


def _as_numbers(table: pl.DataFrame) -> np.ndarray:
    """Return the columns as one array, NaN where missing. Numbers may come as text, as DiCE gives them."""
    numbers = table.to_numpy(order="c")
    if numbers.dtype != object:
        return numbers
    columns = []
    for column in table:
        readable = column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column
        try:
            columns.append(readable.cast(pl.Float64))
        except pl.exceptions.PolarsError:
            raise UserError(f"The column {column.name} must hold numbers.") from None
    return pl.DataFrame(columns).to_numpy(order="c")


def source_feature(encoded: str) -> str:
    """Return the feature behind an encoded column: `league` for `league=GB1`."""
    return encoded.partition("=")[0]
