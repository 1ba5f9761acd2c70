"""A few rows of a wide table. Polars' usual ways go column by column in Python, which is slow for so few."""

from collections.abc import Sequence

import numpy as np
import polars as pl


def updated(table: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """With some of its columns replaced."""
    names, replaced = table.columns, set(new.columns)
    return table[[name for name in names if name not in replaced]].hstack(new)[names]


def from_matrix(matrix: np.ndarray, names: Sequence[str]) -> pl.DataFrame:
    """NaN is missing."""
    cells = pl.Series(matrix.ravel(), nan_to_null=True)
    return cells.reshape(matrix.shape).arr.to_struct(names).struct.unnest()
