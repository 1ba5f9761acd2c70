"""From a file as someone saved it to rows of text: CSV, Parquet, Excel, Stata or SAS, within limits."""

import csv
import gzip
import io
import re
import struct
import zipfile
import zlib
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import polars as pl

from fairvalue_assets.errors import UserError

File = Path | zipfile.Path
ROW = "#row"  # counted from 1, as a spreadsheet shows it

MAX_BYTES = 4 * 10**9
MAX_PACKED_BYTES = 10**9
MAX_LOADED_BYTES = 5 * 10**8  # of a workbook, or a file of Stata or SAS, which is held whole
MAX_EXPANSION = 100
MAX_ROWS = 60_000_000
MAX_COLUMNS = 2000
_BLOCK = 2**23
_HEAD_ROWS = 100
_NOT_UTF8 = "the encoding is not UTF-8. Save the file as CSV UTF-8"
_SEPARATORS = ";\t,|"


@dataclass(frozen=True)
class Sheet:
    """A file, and the first rows of it, among which its header stands."""

    path: File
    head: list[list[str]]
    separator: str | None = None  # of a text file
    body: pl.LazyFrame | None = None  # of any other: the rows below the first

    def batches(self, positions: Sequence[int], *, after: int, width: int) -> Iterator[pl.DataFrame]:
        """The rows below row `after`, in pieces: `ROW`, and the trimmed text at each position."""
        names = [f"column_{position + 1}" for position in positions]
        done = 0 if self.separator else 1
        with _explaining(self.path):
            for batch in self._csv(names, width) if self.separator else self._columns(positions, names):
                trimmed = batch.select(pl.all().str.strip_chars().replace("", None))
                rows = trimmed.with_row_index(ROW, done + 1).slice(max(after - done, 0))
                done += batch.height
                _within(self.path, done, MAX_ROWS, "rows")
                if rows.height and (beyond := f"column_{width + 1}") in rows.columns:
                    for row in rows.drop_nulls(beyond)[ROW].head(1):
                        raise UserError(
                            f"{self.path.name}, row {row}: more cells than the {width} columns. "
                            f"Put quotes around any value that holds {self.separator!r}."
                        )
                yield rows.select(ROW, *names)

    def _csv(self, names: list[str], width: int) -> Iterator[pl.DataFrame]:
        assert self.separator
        every = [f"column_{position + 1}" for position in range(width + 1)]
        header = (self.separator.join(every) + "\n").encode()
        lines = 0
        for text in _blocks(self.path, _BLOCK):
            try:
                yield pl.read_csv(
                    header + self._utf8(text, lines),
                    columns=[*names, every[-1]],
                    separator=self.separator,
                    infer_schema=False,
                    truncate_ragged_lines=True,
                )
            except pl.exceptions.ComputeError:
                cell = f'(?:"(?:[^"]|"")*+"|[^"{self.separator}\\n]*+)'
                sound = re.match(f"(?:{cell}[{self.separator}\\n])*+", text)
                raise self._fault(
                    sound[0] if sound else "", lines, 'a stray or unclosed quote. Write O"Neil as "O""Neil"'
                ) from None
            lines += text.count("\n")
            unfinished = text.rpartition("\n")[2]
            # A long file was written by a program, which would have finished its last row.
            if unfinished.strip() and lines > _HEAD_ROWS and unfinished.count(self.separator) < width - 1:
                raise UserError(f"{self.path.name}, row {lines + 1}: the file is cut short. Copy it again.")

    def _utf8(self, text: str, lines: int) -> bytes:
        try:
            return text.encode()
        except UnicodeEncodeError as error:
            raise self._fault(text[: error.start], lines, _NOT_UTF8) from None

    def _fault(self, before: str, lines: int, problem: str) -> UserError:
        """An error at the place where the text `before` it ends, `lines` into the file."""
        *above, line = before.split("\n")
        column = len(next(csv.reader([line + "?"], delimiter=self.separator or ",")))
        return UserError(f"{self.path.name}, column {column}, row {lines + len(above) + 1}: {problem}.")

    def _columns(self, positions: Sequence[int], names: list[str]) -> Iterator[pl.DataFrame]:
        assert self.body is not None
        wanted = (pl.nth(at).cast(pl.String).alias(name) for at, name in zip(positions, names, strict=True))
        yield from self.body.select(wanted).collect_batches(chunk_size=200_000)


def open_sheet(path: File) -> Sheet:
    with _explaining(path):
        _within(path, _size(path), MAX_BYTES, "bytes")
        suffix = path.suffix.lower()
        if suffix == ".parquet":
            table = _scan_parquet(path)
            return _table_sheet(path, [table.collect_schema().names()], table)
        if suffix == ".xlsx":
            cells = _read_workbook(path)
            head = [list(row) for row in cells.head(_HEAD_ROWS).fill_null("").rows()]
            return _table_sheet(path, head, cells.slice(1).lazy())
        if suffix in (".dta", ".sas7bdat"):
            cells = _read_stata_or_sas(path)
            return _table_sheet(path, [cells.columns], cells.lazy())
        with closing(_blocks(path, 2**18)) as blocks:
            text = next(blocks, "")
        if not text.strip():
            raise UserError(f"{path.name} is empty.")
        if "\0" in text[:8]:
            raise UserError(f"{path.name}, row 1: {_NOT_UTF8}.")
        heads = {mark: _first_rows(text, mark) for mark in _SEPARATORS}
        separator = max(heads, key=lambda mark: _regularity(heads[mark]))
        _within(path, max(map(len, heads[separator])), MAX_COLUMNS, "columns")
        return Sheet(path, heads[separator], separator)


def unpacked_checksum(path: File) -> int:
    """The same for a CSV file and its gzipped copy."""
    checksum = 0
    with _explaining(path):
        for block in _blocks(path, _BLOCK):
            checksum = zlib.crc32(block.encode(errors="surrogateescape"), checksum)
    return checksum


def _table_sheet(path: File, head: list[list[str]], body: pl.LazyFrame) -> Sheet:
    _within(path, len(head[0]), MAX_COLUMNS, "columns")
    _within(path, body.select(pl.len()).collect().item(), MAX_ROWS, "rows")
    return Sheet(path, head, body=body)


def _read_workbook(path: File) -> pl.DataFrame:
    """Return every cell of the first sheet as text, from row 1. A formula's error is null."""
    import fastexcel

    with path.open("rb") as raw, zipfile.ZipFile(raw) as workbook:
        unpacked = sum(member.file_size for member in workbook.infolist())
    _refuse_bomb(path, unpacked, _size(path))
    _within(path, unpacked, MAX_LOADED_BYTES, "bytes")
    try:
        sheet = fastexcel.read_excel(path.read_bytes()).load_sheet(
            0, header_row=None, skip_rows=0, dtypes="string"
        )
    except fastexcel.FastExcelError as error:
        raise _unreadable(path, error) from None
    _within(path, sheet.width, MAX_COLUMNS, "columns")
    if not sheet.width:
        raise UserError(f"The first sheet of {path.name} is empty.")
    return sheet.to_polars()


def _read_stata_or_sas(path: File) -> pl.DataFrame:
    """Return the table as text, with Stata's value labels in place of their codes."""
    import pandas as pd

    _within(path, _size(path), MAX_LOADED_BYTES, "bytes")
    with path.open("rb") as raw:
        try:
            if path.suffix.lower() == ".dta":
                table = pd.read_stata(raw)
            else:
                table = pd.read_sas(raw, format="sas7bdat", encoding="infer")
        except (ValueError, LookupError, AttributeError, struct.error) as error:  # pandas', on a damaged file
            raise _unreadable(path, error) from None
    return pl.from_pandas(table.astype("string"))


def _first_rows(text: str, separator: str) -> list[list[str]]:
    return list(islice(csv.reader(io.StringIO(text), delimiter=separator), _HEAD_ROWS))


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows share one width, and that width: the true separator cuts rows alike."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _blocks(path: File, size: int) -> Generator[str, None, None]:
    """The text in pieces that end with a row, so that memory does not grow with the file."""
    with path.open("rb") as raw:
        packed = raw.peek(2)[:2] == b"\x1f\x8b"  # type: ignore[attr-defined]
        if packed:
            _within(path, _size(path), MAX_PACKED_BYTES, "gzipped bytes")
        stream = gzip.GzipFile(fileobj=raw) if packed else raw
        text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape")
        while block := text.read(size) + text.readline(size):
            for _ in range(_HEAD_ROWS):  # a quoted value may run over several lines
                if block.count('"') % 2 == 0:
                    break
                block += text.readline(size)
            _refuse_bomb(path, stream.tell(), raw.tell())
            # Gzip does not state its size, so one that is heading well past the limit stops here.
            heading_for = stream.tell() * _size(path) // raw.tell() if stream.tell() > _BLOCK else 0
            _within(path, max(stream.tell(), heading_for * 4 // 5), MAX_BYTES, "bytes")
            yield block


def _scan_parquet(path: File) -> pl.LazyFrame:
    return pl.scan_parquet(path if isinstance(path, Path) else path.read_bytes(), glob=False)


def _size(path: File) -> int:
    if isinstance(path, Path):
        return path.stat().st_size
    member = path.root.getinfo(path.at)
    _refuse_bomb(path, member.file_size, member.compress_size)
    return member.file_size


def _refuse_bomb(path: File, unpacked: int, packed: int) -> None:
    if unpacked > 4 * _BLOCK:
        _within(path, unpacked // max(packed, 1), MAX_EXPANSION, "times its packed size")


def _within(path: File, found: int, limit: int, unit: str) -> None:
    if found > limit:
        raise UserError(f"{path.name} is too large: the limit for one table is {limit:,} {unit}.")


@contextmanager
def _explaining(path: File) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise UserError(f"{path.name} is truncated or damaged ({error}). Copy it again.") from None
    except (OSError, RuntimeError, csv.Error, pl.exceptions.PolarsError) as error:
        raise _unreadable(path, error) from None


def _unreadable(path: File, error: Exception) -> UserError:
    first_line = str(error).strip().partition("\n")[0]
    return UserError(f"Cannot read {path.name}: {first_line[:200]}")
