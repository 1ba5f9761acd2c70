"""The rows that `--where` picks, and which of them a reader wants first."""

from collections.abc import Mapping, Sequence

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.formatting import no_such
from fairvalue_assets.league_names import in_words, spellings
from fairvalue_assets.lineage.lookup import format_settings

_MOST_VALUES_OFFERED = 20
# What the rows behind a headline hold, in whichever of these columns a table has. The first counts most.
_HEADLINE = {
    "stratum": ["all"],
    "segment": ["all"],
    "selected": ["true"],
    "measure": ["adjusted_premium"],
    "metric": ["signed_gap"],
    "grouping": ["origin"],
    "reference": ["domestic", "UEFA"],
    "scope": ["snapshot"],
    "within": ["league"],
    "model": ["enriched"],
}


def rows_where(table: pl.DataFrame, where: Mapping[str, str]) -> pl.DataFrame:
    """Return the rows that have these values, as a user typed them."""
    if unknown := where.keys() - set(table.columns):
        raise UserError(no_such("column", min(unknown), table.columns))
    return table.filter(True, *(_holds(table[name], typed) for name, typed in where.items()))


def pick_in_both(
    before: pl.DataFrame, after: pl.DataFrame, key: Sequence[str], where: Mapping[str, str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return each version's rows that have these values in either, so that one which changed is not lost."""
    if not where:
        return before, after
    new_rows = rows_where(after, where)
    old_rows = rows_where(before, where) if where.keys() <= set(before.columns) else before.clear()
    if old_rows.is_empty() and new_rows.is_empty():
        raise UserError(_why_no_row(after, where))
    key = [name for name in key if before.schema.get(name) == after.schema[name]]
    if not key:
        return old_rows, new_rows
    picked = pl.concat([old_rows.select(key), new_rows.select(key)])
    return (
        before.join(picked, on=key, how="semi", nulls_equal=True, maintain_order="left"),
        after.join(picked, on=key, how="semi", nulls_equal=True, maintain_order="left"),
    )


def headline_rank(table: pl.DataFrame) -> pl.Series:
    """Return how far each row is from the headline: the nearest have rank 1, and subgroups come last."""
    departures = [
        ~pl.col(name).cast(pl.String).is_in(values).fill_null(False)
        for name, values in _HEADLINE.items()
        if name in table and table[name].dtype in (pl.String, pl.Boolean)
    ]
    if not departures:
        return pl.repeat(1, table.height, eager=True)
    return table.select(pl.struct(departures).rank("dense")).to_series()


def _holds(column: pl.Series, typed: str) -> pl.Series:
    """Return which cells of the column are the value that was typed."""
    dtype = column.dtype
    if dtype.is_nested() or dtype == pl.Binary:
        raise UserError(f"Rows cannot be picked by {column.name}, which holds no plain values.")
    if dtype.is_numeric():
        number = pl.Series([typed]).cast(dtype, strict=False)
        if number.has_nulls():
            kind = "whole numbers" if dtype.is_integer() else "numbers"
            raise UserError(f"The column {column.name} holds {kind}, and {typed!r} is not one.")
        return column == number
    text = typed.lower() if dtype == pl.Boolean else typed
    return column.cast(pl.String).is_in(spellings(column.name, text))


def _why_no_row(table: pl.DataFrame, where: Mapping[str, str]) -> str:
    """Return which value no row has, with some that rows do have."""
    for name, typed in where.items():
        column = table[name]
        if not _holds(column, typed).any():
            values = [in_words(name, cell) for cell in column.drop_nulls().unique().sort().cast(pl.String)]
            are_few = len(values) <= _MOST_VALUES_OFFERED
            offered = values if are_few or column.dtype == pl.String else []
            return no_such(f"row whose {name} is", typed, offered, or_list_all=are_few)
    return f"No one row has all of {format_settings(dict(where))}."
