"""Tables and documents, each kept once under the hash of its content, and checked against it when read."""

import hashlib
import io
import json
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.orchestration.files import write_bytes

TABLE = ".parquet"
_DIGITS = 16


def digest(value: Any) -> str:
    """Return a short hash of any value that can be written as JSON."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:_DIGITS]


def content_hash(table: pl.DataFrame) -> str:
    """Return a hash of a table's names, types and values.

    Parquet's bytes and Polars' own hashes would not do, as they change between versions of Polars.
    """
    content = hashlib.sha256()
    for column in table:
        content.update(f"{column.name}:{column.dtype.base_type()}:{len(column)}".encode())
        content.update(column.is_null().to_numpy().tobytes())
        for part in _as_bytes(column.drop_nulls()):
            content.update(part)
    return content.hexdigest()[:_DIGITS]


def _as_bytes(values: pl.Series) -> list[bytes]:
    """Return a column's values as bytes that no other values of its type give."""
    if values.dtype == pl.String:
        return [values.str.len_bytes().to_numpy().tobytes(), values.str.join("").item().encode()]
    if values.dtype == pl.Binary:
        return [hashlib.sha256(value).digest() for value in values]
    if values.dtype.is_nested() or values.dtype in (pl.Categorical, pl.Enum, pl.Decimal, pl.Null):
        return [values.to_frame().write_ndjson().encode()]
    return [values.to_physical().to_numpy().tobytes()]


@dataclass(frozen=True)
class Objects:
    folder: Path
    # Hashing a table means parsing it, so bytes that have passed once leave a mark here, named by their CRC.
    marks: Path

    def path(self, version: str, suffix: str = TABLE) -> Path:
        return self.folder / (version + suffix)

    def intact(self, version: str, suffix: str = TABLE) -> bool:
        """Return whether that version's file is there, and still has that hash."""
        return self._verified(version, suffix) is not None

    def put_table(self, table: pl.DataFrame) -> str:
        """Store a table, unless it is stored already, and return its version."""
        table = table.rechunk()
        version = content_hash(table)
        if not self.intact(version):
            written = io.BytesIO()
            # One row group is read as one chunk. Joining several would take as much memory again.
            table.write_parquet(written, compression_level=1, row_group_size=max(table.height, 1))
            write_bytes(self.path(version), written.getvalue())
            self._leave_mark(version, written.getvalue())
        return version

    def put_document(self, text: str, suffix: str) -> str:
        """Store a document, and return its version."""
        version = digest(text)
        write_bytes(self.path(version, suffix), text.encode())
        return version

    def read(self, version: str, suffix: str = TABLE) -> bytes:
        """Return a stored file's bytes, or raise a UserError if it is missing or damaged."""
        if (stored := self._verified(version, suffix)) is not None:
            return stored
        if self.path(version, suffix).exists():
            raise UserError(f"{self.path(version, suffix)} is damaged. `fairvalue run` builds it again.")
        raise UserError(f"Version {version} is no longer kept. `fairvalue run` builds the current one.")

    def table(self, version: str) -> pl.DataFrame:
        return _parse(self.read(version))

    def _verified(self, version: str, suffix: str) -> bytes | None:
        """Return the file's bytes, or None if it is missing or its content has another hash."""
        try:
            stored = self.path(version, suffix).read_bytes()
        except FileNotFoundError:
            return None
        if suffix != TABLE:
            return stored if digest(stored.decode(errors="replace")) == version else None
        if self._mark(version, stored).exists():
            return stored
        try:
            if content_hash(_parse(stored)) != version:
                return None
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError):
            return None
        self._leave_mark(version, stored)
        return stored

    def _mark(self, version: str, stored: bytes) -> Path:
        return self.marks / f"{version}-{len(stored)}-{zlib.crc32(stored):08x}"

    def _leave_mark(self, version: str, stored: bytes) -> None:
        with suppress(OSError):  # a read-only home just checks again next time
            self.marks.mkdir(parents=True, exist_ok=True)
            self._mark(version, stored).touch()


def _parse(stored: bytes) -> pl.DataFrame:
    # One chunk, so that sums add up in the same order on any number of cores.
    return pl.read_parquet(stored).rechunk()
