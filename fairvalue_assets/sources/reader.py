"""The one reader of input tables: find the file and its header, type the columns, set dirty rows aside."""

import logging
import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple, TypeVar

import polars as pl

from fairvalue_assets.contract import Table
from fairvalue_assets.errors import UserError
from fairvalue_assets.sources.cells import ROW, File, Sheet, open_sheet, unpacked_checksum
from fairvalue_assets.sources.columns import BLANKS, AmbiguousCell, dates_as, parse_dates, parse_numbers
from fairvalue_assets.sources.releases import table_of

Folder = TypeVar("Folder", bound=File)
log = logging.getLogger("fairvalue")

# Beyond these, the trouble is with the file and not with a few of its rows.
MAX_UNREADABLE_SHARE = 0.001
MAX_DIRTY_SHARE, FEW_ROWS = 0.02, 10


class Parsed(NamedTuple):
    table: pl.DataFrame
    set_aside: int


class _Dirt(NamedTuple):
    column: str
    rows: pl.Series
    problems: list[str]  # of each row, or of the first


def find_table(folder: Folder, name: str) -> Folder | None:
    """The folder's `<name>.csv`, `.csv.gz` or `.parquet`, in any case. Two must be copies of each other."""
    found = sorted((file for file in folder.iterdir() if table_of(file.name) == name.lower()), key=str)
    if len(found) > 1 and len({unpacked_checksum(file) for file in found}) > 1:
        names = " and ".join(file.name for file in found)
        raise UserError(f"{folder} holds both {names}. Keep only the one that you mean.")
    return found[0] if found else None  # type: ignore[return-value]


def read_cells(path: File) -> pl.DataFrame:
    """Every row, headers and empty ones too, as trimmed text or null. Index 0 is the file's row 1."""
    sheet = open_sheet(path)
    width = max(map(len, sheet.head))
    header = [] if sheet.separator else [pl.DataFrame(sheet.head[:1], orient="row")]
    rows = [batch.drop(ROW) for batch in sheet.batches(range(width), after=0, width=width)]
    names = [f"column_{position + 1}" for position in range(width)]
    return pl.concat(part.rename(dict(zip(part.columns, names, strict=True))) for part in header + rows)


def read_table(
    path: File,
    contract: type[Table],
    *,
    optional: Collection[str] = (),
    only: pl.Expr | None = None,
    strict: bool = False,
) -> Parsed:
    """The file as `contract` describes it. Rows that repeat another count once.

    `optional` columns may be absent. `only` picks rows by their text, and may name further columns.
    With `strict`, for tables typed by hand, one dirty row is an error.
    """
    dtypes = contract.dtypes()
    table, unreadable = _typed(open_sheet(path), dtypes, optional, only)
    height = table.height
    table = _set_aside(table, unreadable, 0 if strict else height * MAX_UNREADABLE_SHARE, path)
    limit = 0 if strict else most_dirty_rows(height)
    table = _set_aside(table, list(_broken_rules(table, contract)), limit, path)
    set_aside = height - table.height
    table = _without_repeats(table, contract.key() or list(dtypes), path)
    return Parsed(contract.conform(table), set_aside)


def read_every_row(
    sheet: Sheet, dtypes: Mapping[str, pl.DataType], respelt: Collection[pl.Expr] = ()
) -> tuple[pl.DataFrame, dict[int, str]]:
    """In the file's order, with `ROW` and with repeats. Beside it, by row, a cell that could not be read.

    `respelt` rewrites columns of text before they are read.
    """
    table, unreadable = _typed(sheet, dtypes, (), None, respelt)
    return table, {
        row: f"{found.column}: {problem}"
        for found in reversed(unreadable)
        for row, problem in zip(found.rows, found.problems, strict=True)
    }


def named_columns(path: File, required: Collection[str]) -> list[str]:
    """The header's names, but for a column of row numbers that has none."""
    header, _ = find_header(open_sheet(path), list(required))
    return [name for name in dict.fromkeys(header) if is_named(name)]


def is_named(heading: str) -> bool:
    """Return False for the headings that programs give a column of row numbers."""
    return not re.fullmatch(r"\W*|unnamed:_\d+|\.\.\.\d+|__index_level_\d+__", heading)


def most_dirty_rows(height: int) -> float:
    """Return how many rows of a table may be set aside."""
    return min(max(FEW_ROWS, height * MAX_DIRTY_SHARE), height / 2)


def plain_text(text: pl.Series) -> pl.Series:
    """Return the text in one form of Unicode, with null for every spelling of a missing value."""
    # NFKC, so that a Mac's accents and a web page's spaces spell the same name as anyone's.
    plain = text.str.normalize("NFKC") if text.str.contains(r"[^\x00-\x7f]").any() else text
    return plain.replace(BLANKS, None)


def column_name(heading: str) -> str:
    """`Player ID` is `player_id`."""
    return re.sub(r"[\s-]+", "_", heading.strip().lower())


def find_header(sheet: Sheet, wanted: list[str], optional: Collection[str] = ()) -> tuple[list[str], int]:
    """Return the header's names, and its row."""
    rows = [[column_name(cell) for cell in row] for row in sheet.head]
    header = max(rows, key=lambda row: len(set(row).intersection(wanted)))
    row = rows.index(header) + 1
    if missing := [name for name in wanted if name not in header and name not in optional]:
        hint = " Only a workbook's first sheet is read." if sheet.path.suffix.lower() == ".xlsx" else ""
        raise UserError(f"{sheet.path.name}, row {row}: the header has no column {', '.join(missing)}.{hint}")
    if twice := [name for name in wanted if header.count(name) > 1]:
        raise UserError(f"{sheet.path.name}, row {row}: the header has column {twice[0]} twice.")
    return header, row


def _typed(
    sheet: Sheet,
    dtypes: Mapping[str, pl.DataType],
    optional: Collection[str],
    only: pl.Expr | None,
    respelt: Collection[pl.Expr] = (),
) -> tuple[pl.DataFrame, list[_Dirt]]:
    typed, odd = [], []
    for batch in _named_batches(sheet, list(dtypes), optional, only):
        text = batch.with_columns(*respelt)
        plain = text.with_columns(_parse_plain(text[name], dtype) for name, dtype in dtypes.items())
        typed.append(plain)
        odd.append(_odd_cells(text, plain))
    return _parse_odd(pl.concat(typed, rechunk=False), pl.concat(odd), sheet)


def _named_batches(
    sheet: Sheet, names: list[str], optional: Collection[str], only: pl.Expr | None
) -> Iterator[pl.DataFrame]:
    """The wanted columns as text, without the title, the header and empty rows."""
    wanted = list(dict.fromkeys([*names, *([] if only is None else only.meta.root_names())]))
    header, row = find_header(sheet, wanted, optional)
    present = [name for name in wanted if name in header]
    absent = [pl.lit(None, pl.String).alias(name) for name in wanted if name not in header]
    yield pl.DataFrame(schema={ROW: pl.UInt32} | dict.fromkeys(names, pl.String))
    for batch in sheet.batches([header.index(name) for name in present], after=row, width=len(header)):
        batch.columns = [ROW, *present]
        filled = batch.filter(pl.any_horizontal(pl.col(present).is_not_null())).with_columns(absent)
        yield (filled if only is None else filled.filter(only)).select(ROW, *names)


def _parse_plain(text: pl.Series, dtype: pl.DataType) -> pl.Series:
    """The quick way, for cells that mean the same whatever the rest of their column holds."""
    if dtype == pl.String:
        return plain_text(text)
    if dtype == pl.Date:
        return dates_as(text, "%Y-%m-%d")
    return text.cast(pl.Int64, strict=False).cast(dtype)


def _odd_cells(text: pl.DataFrame, plain: pl.DataFrame) -> pl.DataFrame:
    """The text that the quick way could not read, with null for all that it could."""
    names = [name for name in plain.columns if name != ROW and plain[name].dtype != pl.String]
    odd = text.select(ROW, *(pl.when(plain[name].is_null()).then(pl.col(name)).alias(name) for name in names))
    return odd.filter(pl.any_horizontal(pl.lit(False), pl.exclude(ROW).is_not_null()))


def _parse_odd(table: pl.DataFrame, odd: pl.DataFrame, sheet: Sheet) -> tuple[pl.DataFrame, list[_Dirt]]:
    unreadable = []
    for name in odd.columns[1:]:
        cells = odd.select(ROW, text=name).filter(~pl.col("text").is_in(BLANKS))
        if cells.is_empty():
            continue
        spellings, dtype = cells["text"].unique(maintain_order=True), table[name].dtype
        try:
            if dtype == pl.Date:
                meanings, kind = parse_dates(spellings), "date"
            else:
                whole = dtype.is_integer()
                meanings = parse_numbers(spellings, decimal_comma=sheet.separator == ";", whole=whole)
                kind = "whole number" if whole else "number"
        except AmbiguousCell as error:
            row = cells.filter(text=error.text)[ROW][0]
            raise UserError(f"{sheet.path.name}, column {name}, row {row}: {error}") from None
        values = cells["text"].replace_strict(spellings, meanings.cast(dtype))
        table = table.with_columns(table[name].scatter(table[ROW].search_sorted(cells[ROW]), values))
        if (bad := cells.filter(values.is_null())).height:
            unreadable.append(
                _Dirt(name, bad[ROW], [f"{text[:40]!r} is not a {kind}" for text in bad["text"]])
            )
    return table, unreadable


def _broken_rules(table: pl.DataFrame, contract: type[Table]) -> Iterator[_Dirt]:
    for name, column in contract.to_schema().columns.items():
        if not column.nullable and table[name].has_nulls():
            yield _Dirt(name, table[ROW].filter(table[name].is_null()), ["the value is missing"])
        for check in column.checks:
            passed = check(table.lazy().select(name), name).check_output.collect().to_series()
            if (bad := table.select(ROW, name).filter(~passed).drop_nulls()).height:
                yield _Dirt(name, bad[ROW], [f"{bad[name][0]} breaks the rule {check.error}"])


def _set_aside(table: pl.DataFrame, dirt: list[_Dirt], limit: float, path: File) -> pl.DataFrame:
    if not dirt:
        return table
    rows = pl.concat([found.rows for found in dirt]).unique()
    for found in sorted(dirt, key=lambda found: -len(found.rows)):
        where = f"{path.name}, column {found.column}, row {found.rows[0]}: {found.problems[0]}"
        if len(rows) > limit:
            raise UserError(f"{where}. Rows to put right: {len(rows):,} of {table.height:,}.")
        log.warning("%s. Rows like it set aside: %d.", where, len(found.rows))
    return table.filter(~pl.col(ROW).is_in(rows.implode()))


def _without_repeats(table: pl.DataFrame, key: list[str], path: File) -> pl.DataFrame:
    table = table.sort(key, nulls_last=True, maintain_order=True)
    repeats = pl.all_horizontal(
        pl.col(key).eq_missing(pl.col(key).shift()), pl.col(ROW).shift().is_not_null()
    )
    repeated = table.select(repeats).to_series().arg_true()
    if repeated.is_empty():
        return table.drop(ROW)
    first, second = table[repeated - 1], table[repeated]
    for name in table.drop(ROW).columns:
        for at in first[name].ne_missing(second[name]).arg_true().head(1):
            which = ", ".join(f"{part} {first[part][at]}" for part in key)
            raise UserError(
                f"{path.name}, column {name}, rows {first[ROW][at]} and {second[ROW][at]}: duplicate rows "
                f"for {which} conflict ({first[name][at]} and {second[name][at]}). Keep one of them."
            )
    return table.filter(~repeats).drop(ROW)
