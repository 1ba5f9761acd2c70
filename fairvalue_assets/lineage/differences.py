"""How two versions of a table differ, row by row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

_EXAMPLES = 3
_BEFORE = "_before"


@dataclass(frozen=True)
class Difference:
    key: list[str]
    added: pl.DataFrame
    removed: pl.DataFrame
    changed: pl.DataFrame  # each compared column twice, the second with the suffix _BEFORE
    compared: list[str]

    def counts(self) -> dict[str, int]:
        return {"added": self.added.height, "removed": self.removed.height, "changed": self.changed.height}

    def examples(self) -> list[str]:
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

    def cells(self, most: int, leading: Sequence[str] = ()) -> list[dict[str, Any]]:
        """The cells that moved furthest, for the size of their column's values; `leading` columns first."""
        found = []
        for column in self.compared:
            after, before = pl.col(column), pl.col(column + _BEFORE)
            numeric = self.changed[column].dtype.is_numeric()
            change = after - before if numeric else pl.lit(None)
            size = change.abs() / (after.abs() + before.abs()).mean() if numeric else pl.lit(0)
            moved = self.changed.with_columns(_size=size.fill_null(0)).filter(after.ne_missing(before))
            found += (
                moved.sort("_size", descending=True, maintain_order=True)
                .head(most)
                .select(
                    "_size",
                    row=pl.struct(self.key),
                    name=pl.lit(column),
                    before=before,
                    after=after,
                    change=change,
                )
                .to_dicts()
            )
        found.sort(key=lambda cell: (cell["name"] not in leading, -cell.pop("_size")))
        return found[:most]


def compare(before: pl.DataFrame, after: pl.DataFrame, key: Sequence[str]) -> Difference:
    """Rows are paired by `key`; without one, a changed row is one removed and one added."""
    shared = [name for name, dtype in after.schema.items() if before.schema.get(name) == dtype != pl.Binary]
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
