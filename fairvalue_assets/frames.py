"""Quicker ways where Polars' usual ones are slow: for a few rows of a wide table, and for millions."""

from collections.abc import Sequence

import numpy as np
import polars as pl

_BLOCK = 1024  # rows


def updated(table: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """With some of its columns replaced."""
    names, replaced = table.columns, set(new.columns)
    kept = [name for name in names if name not in replaced]
    return (table[kept].hstack(new) if kept else new)[names]


def from_matrix(matrix: np.ndarray, names: Sequence[str]) -> pl.DataFrame:
    """NaN is missing."""
    cells = pl.Series(matrix.ravel(), nan_to_null=True)
    return cells.reshape(matrix.shape).arr.to_struct(names).struct.unnest()


def sorted_by(table: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """As `sort`, but a key at a time, which takes half as long."""
    order = table.select(keys).with_row_index("place")
    for key in reversed(keys):
        order = order.sort(key, maintain_order=True).drop(key)
    in_order = table if order["place"].is_sorted() else table[order["place"]]
    return in_order.set_sorted(keys[0])


def row_blocks(rows: int) -> list[slice]:
    """Return slices that cover so many rows. Work done a block at a time needs no second copy of them all."""
    return [slice(start, start + _BLOCK) for start in range(0, rows, _BLOCK)]
