"""How two versions of a table differ, row by row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from fairvalue_assets.lineage.explanation import CellChange, RowCounts

_EXAMPLES = 3
_BEFORE = "_before"


@dataclass(frozen=True)
class Difference:
    key: list[str]
    added: pl.DataFrame
    removed: pl.DataFrame
    changed: pl.DataFrame  # each compared column twice, the second with the suffix _BEFORE
    compared: list[str]

    def counts(self) -> RowCounts:
        return RowCounts(self.added.height, self.removed.height, self.changed.height)

    def examples(self) -> list[str]:
        """Return a few of the changed, added and removed rows, in words."""

        def name(row: dict[str, Any]) -> str:
            return " ".join(f"{column}={row[column]}" for column in self.key)

        def moves(row: dict[str, Any]) -> str:
            moved = (column for column in self.compared if row[column] != row[column + _BEFORE])
            return ", ".join(f"{column} {row[column + _BEFORE]} → {row[column]}" for column in moved)

        return [
            *(f"changed {name(row)}: {moves(row)}" for row in self.changed.head(_EXAMPLES).to_dicts()),
            *(f"added {name(row)}" for row in self.added.head(_EXAMPLES).to_dicts()),
            *(f"removed {name(row)}" for row in self.removed.head(_EXAMPLES).to_dicts()),
        ]

    def cells(self, most: int, leading_columns: Sequence[str] = ()) -> list[CellChange]:
        """Return the cells that moved furthest for the size of their column, those of leading ones first."""
        found = [cell for column in self.compared for cell in self._largest_changes(column, most)]
        found.sort(key=lambda cell: (cell["name"] not in leading_columns, -cell["size"]))
        return [
            CellChange(cell["name"], cell["before"], cell["after"], cell["change"], cell["row"])
            for cell in found[:most]
        ]

    def _largest_changes(self, column: str, most: int) -> list[dict[str, Any]]:
        after, before = pl.col(column), pl.col(column + _BEFORE)
        if self.changed[column].dtype.is_numeric():
            change = after - before
            size = (change.abs() / (after.abs() + before.abs()).mean()).fill_null(0)
        else:
            change, size = pl.lit(None), pl.lit(0)
        cells = self.changed.select(
            row=pl.struct(self.key), name=pl.lit(column), before=before, after=after, change=change, size=size
        )
        moved = cells.filter(pl.col("after").ne_missing(pl.col("before")))
        return moved.sort("size", descending=True, maintain_order=True).head(most).to_dicts()


def compare(before: pl.DataFrame, after: pl.DataFrame, key: Sequence[str]) -> Difference:
    """Return how two tables differ. Without a `key`, a changed row counts as one removed and one added."""
    shared = [
        name
        for name, dtype in after.schema.items()
        if before.schema.get(name) == dtype and dtype != pl.Binary  # which holds fitted models
    ]
    key = [name for name in key if name in shared] or shared
    compared = [name for name in shared if name not in key]
    paired = after.select(shared).join(before.select(shared), on=key, suffix=_BEFORE, nulls_equal=True)
    moved = pl.any_horizontal(False, *(pl.col(name).ne_missing(pl.col(name + _BEFORE)) for name in compared))
    return Difference(
        key=key,
        added=after.join(before, on=key, how="anti", nulls_equal=True).sort(key),
        removed=before.join(after, on=key, how="anti", nulls_equal=True).sort(key),
        changed=paired.filter(moved).sort(key),
        compared=compared,
    )
