"""What a folder holds that the study does not get. It is archived with the tables, so every run can tell."""

from collections.abc import Sequence

import polars as pl

COLUMNS, ROWS = "columns", "rows"


def some(names: Sequence[str], most: int = 5) -> str:
    """Return the first few names, and a count of the rest."""
    listed = ", ".join(names[:most])
    if len(names) > most:
        return f"{listed} and {len(names) - most:,} more"
    return listed


class Losses:
    """Messages about the columns and rows that reading a folder leaves out."""

    def __init__(self) -> None:
        self._found: list[tuple[str, str]] = []

    def add(self, kind: str, message: str) -> None:
        self._found.append((kind, message))

    def of_rows(self, file: str, problem: str, rows: Sequence[str]) -> None:
        """Add one message for all the rows that have this problem, if there are any."""
        if rows:
            self.add(ROWS, f"{file}: {len(rows):,} row(s) {problem}: {some(rows)}.")

    def table(self) -> pl.DataFrame:
        return pl.DataFrame(self._found, {"kind": pl.String, "message": pl.String}, orient="row")
