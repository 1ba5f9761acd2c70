"""The user's controls as columns of a regression. Only the audit reads them, so caps and fees are allowed."""

import polars as pl

from fairvalue_assets.features.own import known_on

Blocks = dict[str, pl.DataFrame]  # by name, a block's columns, row for row with the audited valuations


def figures_by_block(own_controls: pl.DataFrame, valuations: pl.DataFrame) -> Blocks:
    """Return each file's columns as they stood at each valuation: numbers or categories, null if unknown."""
    blocks = {}
    for (block,), cells in own_controls.sort("block", "control").group_by("block", maintain_order=True):
        columns = [
            _as_of(valuations, its_cells).alias(str(control))
            for (control,), its_cells in cells.group_by("control", maintain_order=True)
        ]
        blocks[str(block)] = pl.DataFrame(columns)
    return blocks


def _as_of(valuations: pl.DataFrame, cells: pl.DataFrame) -> pl.Series:
    kind = "number" if cells["number"].count() else "category"
    return known_on(valuations, cells, [kind]).to_series()


def encoded(block: str, figures: pl.DataFrame) -> pl.DataFrame:
    """Return a block as numbers with nothing missing, under names that a formula can hold.

    A missing number takes the mean, beside an indicator. Each category but the commonest has an indicator.
    """
    columns = []
    for figure in figures:
        name, is_missing = f"{block}__{figure.name}", figure.is_null()
        if figure.dtype == pl.String:
            counts = figure.drop_nulls().rename("category").value_counts()
            categories = counts.sort("count", "category", descending=[True, False])["category"]
            for number, category in enumerate(categories[1:], start=2):
                columns.append(figure.eq_missing(category).alias(f"{name}__category_{number}"))
        else:
            columns.append(figure.fill_null(figure.mean() or 0).alias(name))
        if is_missing.any():
            columns.append(is_missing.alias(f"{name}__missing"))
    # One that never varies holds nothing equal.
    return pl.DataFrame([column.cast(pl.Float64) for column in columns if column.n_unique() > 1])


def looks_ahead(table: pl.DataFrame, name_column: str) -> str | None:
    """Return a warning if any of the user's groupings or blocks has no dates, for use over earlier years."""
    undated = table.filter(pl.col("observed_on").is_null())[name_column].unique(maintain_order=True)
    if undated.is_empty():
        return None
    names = ", ".join(undated.head(5)) + (" and others" if len(undated) > 5 else "")
    return (
        f"Undated, so it looks ahead in the earlier years: {names}. A player may have come by what it says "
        "after those valuations, and because of them. Give the file a column observed_on."
    )
