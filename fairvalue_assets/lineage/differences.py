"""How two versions of a table differ, row by row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from fairvalue_assets.lineage.explanation import CellChange, RowCounts
from fairvalue_assets.lineage.picking import headline_rank

_EXAMPLES = 3
_BEFORE = "_before"
_ROUNDING = 1e-12  # a sum taken in another order may differ by this share
# A table's other columns, such as an interval's ends, only follow these.
_LEADING_COLUMNS = (
    "estimate_eur",
    "estimate",
    "predicted_log_value",
    "log_rmse",
    "premium_non_uefa",
    "premium_uefa_foreign",
)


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

    def cells(self, most: int) -> list[CellChange]:
        """Return the changed cells: leading columns and the headline's rows first, then the clearest."""
        rows = self.changed.with_columns(_rank=headline_rank(self.changed), _precision=self._precision())
        found = [cell for column in self.compared for cell in self._clearest_changes(rows, column, most)]
        found.sort(key=lambda cell: (cell["name"] not in _LEADING_COLUMNS, cell["rank"], -cell["size"]))
        return [
            CellChange(cell["name"], cell["before"], cell["after"], cell["change"], cell["row"])
            for cell in found[:most]
        ]

    def _precision(self) -> pl.Expr:
        """Return each row's weight, or the smallest groups would lead: they move most by chance."""
        numeric = self.changed.select(pl.selectors.numeric()).columns
        if "standard_error" in numeric:
            return 1 / pl.col("standard_error")
        return pl.col("players").sqrt() if "players" in numeric else pl.lit(1)

    def _clearest_changes(self, rows: pl.DataFrame, column: str, most: int) -> list[dict[str, Any]]:
        after, before = pl.col(column), pl.col(column + _BEFORE)
        has_moved = after.ne_missing(before)
        if rows[column].dtype.is_numeric():
            change = after - before
            has_moved &= ~(change.abs() <= _ROUNDING * before.abs()).fill_null(False)
            relative = change.abs() / (after.abs() + before.abs()).mean()
            size = (relative * pl.col("_precision")).fill_nan(0).fill_null(0)
        else:
            change, size = pl.lit(None), pl.lit(0)
        moved = rows.select(
            row=pl.struct(self.key),
            name=pl.lit(column),
            before=before,
            after=after,
            change=change,
            rank="_rank",
            size=size,
            has_moved=has_moved,
        ).filter("has_moved")
        return moved.sort("rank", -pl.col("size"), maintain_order=True).head(most).to_dicts()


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
