"""What a folder holds that the study does not get. It is archived with the tables, so every run can tell."""

from collections.abc import Sequence

import polars as pl

COLUMNS, ROWS = "columns", "rows"


def some(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


class Losses:
    def __init__(self) -> None:
        self._found: list[tuple[str, str]] = []

    def add(self, kind: str, message: str) -> None:
        self._found.append((kind, message))

    def of_rows(self, file: str, problem: str, rows: Sequence[str]) -> None:
        if rows:
            self.add(ROWS, f"{file}: {len(rows):,} row(s) {problem}: {some(rows)}.")

    def table(self) -> pl.DataFrame:
        return pl.DataFrame(self._found, {"kind": pl.String, "message": pl.String}, orient="row")
