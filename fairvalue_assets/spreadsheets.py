"""Tables for spreadsheets."""

import json

import polars as pl
import polars.selectors as cs

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def as_csv(table: pl.DataFrame) -> str:
    """Any table as CSV, but for its binary columns, which hold fitted models.

    Lists and structs become JSON, and durations ISO 8601. Text that a spreadsheet would run as a formula
    gets a leading apostrophe.
    """
    table = table.drop(cs.binary())
    table = table.with_columns(_as_json(column) for column in table.select(cs.nested()))
    text = cs.string() | cs.categorical() | cs.enum()
    return table.with_columns(
        text.cast(pl.String).str.replace(_FORMULA, "'${1}"), cs.duration().dt.to_string("iso")
    ).write_csv()


def as_csv_file(table: pl.DataFrame) -> bytes:
    """The same as a file to download. Without its byte order mark, Excel would garble accented names."""
    return as_csv(table).encode("utf-8-sig")


def _as_json(column: pl.Series) -> pl.Series:
    cells = [
        None if cell is None else json.dumps(cell, ensure_ascii=False, default=str)
        for cell in column.to_list()
    ]
    return pl.Series(column.name, cells, pl.String)
