"""A user's own file about players: `player_id`, and columns of any name.

Whatever is wrong with it is gathered in `problems`, so that one message can name it all.
"""

import logging
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.sources.cells import ROW, open_sheet
from fairvalue_assets.sources.columns import (
    BLANKS,
    AmbiguousCell,
    parse_dates,
    parse_integers,
    parse_numbers,
    tidy_labels,
    yes_and_no,
)
from fairvalue_assets.sources.reader import (
    MAX_UNREADABLE_SHARE,
    find_header,
    is_named,
    most_dirty_rows,
    plain_text,
    read_every_row,
)

log = logging.getLogger("fairvalue")
PLAYER_NAME = r"(player_?)?(full_?|first_?|last_?|short_?|sur)?name|player"
_ROW_NUMBERS = ("x", "v1", "obs", "index")  # as R, Stata, SAS and pandas name them
_CODES = r"(.*[\W_])?(id|code)"
_MEASUREMENT = r"(?i)^[€$£(+−-]*[\d.,'’\s]*\d(e[+-]?\d+)?\s?(%|€|cm|m|kg|k|\))?$"  # with or without a unit
_MOST_PROBLEMS = 30


def plain_name(heading: str) -> str:
    """Return a name of letters, digits and single underscores: `Pass %` is `pass_percent`."""
    return re.sub(r"[\W_]+", "_", heading.lower().replace("%", "_percent")).strip("_")


def players_in(path: Path) -> set[int]:
    """Return the ids of all of a file's players, whatever its other columns hold."""
    table, _ = read_every_row(open_sheet(path), {"player_id": pl.Int64()})
    return set(table["player_id"].drop_nulls())


class PlayerFile:
    """The file's cells as text. `numbers`, `dates` and `labels` each read one column, row for row."""

    def __init__(self, path: Path, wanted: Callable[[str], bool] = lambda heading: True) -> None:
        """Read `player_id`, and the columns whose headings are `wanted`. No other is judged."""
        self.name = path.name
        self.problems: list[str] = []
        sheet = open_sheet(path)
        self._decimal_comma = sheet.separator == ";"
        header, header_row = find_header(sheet, ["player_id"])
        self.headings = [name for name in dict.fromkeys(header) if is_named(name) and name != "player_id"]
        names = ["player_id", *filter(wanted, self.headings)]
        self.problems += [f"the header has column {name} twice" for name in names if header.count(name) > 1]

        batches = sheet.batches([header.index(name) for name in names], after=header_row, width=len(header))
        parts = [pl.DataFrame(dict(zip([ROW, *names], batch, strict=True))) for batch in batches]
        text = pl.concat([pl.DataFrame(schema={ROW: pl.UInt32} | dict.fromkeys(names, pl.String)), *parts])
        self.text = text.filter(pl.any_horizontal(pl.exclude(ROW).is_not_null()))
        if self.text.is_empty():
            raise UserError(f"{self.name} has a header and no rows.")

        integers = partial(parse_integers, decimal_comma=self._decimal_comma)
        self.player_ids = self._parsed("player_id", integers, "whole number").cast(pl.Int64)
        self.set_aside("player_id", self.cells("player_id").is_null(), "the value is missing")

    def further_columns(self, names: str | None = PLAYER_NAME) -> list[str]:
        """Return the headings read, but for the keys, row numbers, and those that `names` matches."""
        further = []
        for heading in self.text.drop(ROW, "player_id", "observed_on", strict=False).columns:
            if (names and re.fullmatch(names, heading)) or self._numbers_the_rows(heading):
                log.info("%s: column %s only names the rows, and is passed over.", self.name, heading)
            else:
                further.append(heading)
        return further

    def plain_names(self, headings: Iterable[str]) -> dict[str, str]:
        """Return each heading by its plain name. No two may share one."""
        named: dict[str, str] = {}
        for heading in headings:
            name = plain_name(heading)
            first = named.setdefault(name, heading)
            if first != heading:
                self.problems.append(f"columns {first} and {heading} are both `{name}`. Rename one")
        return named

    def cells(self, heading: str) -> pl.Series:
        """Return a column's text, with null for every spelling of a missing value."""
        return self.text[heading].replace(BLANKS, None)

    def holds_numbers(self, heading: str) -> bool:
        """Return whether a column is meant as numbers, or as yes and no, stray words or not."""
        spellings = self.cells(heading).drop_nulls().unique()
        if len(yes_and_no(spellings)) == len(spellings):
            return True
        if re.fullmatch(_CODES, heading):
            return False
        return 2 * spellings.str.contains(_MEASUREMENT).sum() > len(spellings)

    def numbers(self, heading: str, *, strict: bool = True) -> pl.Series:
        """Return a column as floats; yes is 1 and no is 0. Unless `strict`, a rare bad cell is set aside."""

        def parse(spellings: pl.Series) -> pl.Series:
            flags = spellings.replace_strict(yes_and_no(spellings), default=None, return_dtype=pl.Float64)
            return flags.fill_null(parse_numbers(spellings, decimal_comma=self._decimal_comma))

        tolerated = 0 if strict else self.text.height * MAX_UNREADABLE_SHARE
        return self._parsed(heading, parse, "number", tolerated).cast(pl.Float64)

    def dates(self, heading: str) -> pl.Series:
        return self._parsed(heading, parse_dates, "date").cast(pl.Date)

    def labels(self, heading: str) -> pl.Series:
        """Return a column as categories, each under its commonest spelling."""
        return tidy_labels(plain_text(self.text[heading]))

    def observed_on(self) -> pl.Series:
        """Return each row's date, which is null throughout a file that has none."""
        if "observed_on" not in self.text.columns:
            return pl.repeat(None, self.text.height, dtype=pl.Date, eager=True)
        self._report("observed_on", self.cells("observed_on").is_null(), "the value is missing")
        return self.dates("observed_on")

    def set_aside(self, heading: str, rows: pl.Series, problem: str) -> None:
        """Warn of a few such rows. More than a few are a fault of the file."""
        self._report(heading, rows, problem, most_dirty_rows(self.text.height))

    def table(
        self,
        columns: Mapping[str, pl.Series],
        *,
        observed_on: pl.Series | None = None,
        rows: pl.Series | None = None,
    ) -> pl.DataFrame:
        """Return the columns, with one row for each player and date, or refuse the file for all its problems.

        `rows` marks those to keep.
        """
        keys = {"player_id": self.player_ids}
        if observed_on is not None:
            keys["observed_on"] = observed_on
        table = pl.DataFrame({ROW: self.text[ROW], **keys, **columns})
        if rows is not None:
            table = table.filter(rows)
        table = table.drop_nulls("player_id")
        if "observed_on" in keys and "observed_on" in self.text.columns:
            table = table.drop_nulls("observed_on")  # already among the problems
        self._report_conflicts(table, list(keys))
        self.refuse_if_wrong()
        return table.drop(ROW).unique(list(keys), maintain_order=True)

    def refuse_if_wrong(self) -> None:
        if len(self.problems) == 1:
            (problem,) = self.problems
            joint = ", " if problem.startswith("column ") else ": "
            raise UserError(f"{self.name}{joint}{problem}.")
        if self.problems:
            lines = [f"- {problem}." for problem in self.problems[:_MOST_PROBLEMS]]
            if len(self.problems) > _MOST_PROBLEMS:
                lines.append(f"- and {len(self.problems) - _MOST_PROBLEMS:,} more.")
            raise UserError(f"{self.name} has {len(self.problems):,} faults:", *lines)

    def _numbers_the_rows(self, heading: str) -> bool:
        if heading not in _ROW_NUMBERS or self.text.height < 3:
            return False
        steps = self.text[heading].cast(pl.Int64, strict=False).diff().slice(1)
        return steps.eq_missing(1).all()

    def _parsed(
        self, heading: str, parse: Callable[[pl.Series], pl.Series], kind: str, tolerated: float = 0
    ) -> pl.Series:
        """Return a column's values, and report the cells that `parse` cannot read."""
        cells = self.cells(heading)
        spellings = cells.drop_nulls().unique(maintain_order=True)
        try:
            meanings = parse(spellings)
        except AmbiguousCell as error:
            self._report(heading, cells == error.text, str(error).removesuffix("."))
            return cells.clear(len(cells))
        values = cells.replace_strict(spellings, meanings, default=None)
        unreadable = spellings.filter(meanings.is_null())
        if len(unreadable):
            examples = " or ".join(repr(text[:40]) for text in unreadable.head(3))
            rows = cells.is_not_null() & values.is_null()
            self._report(heading, rows, f"{examples} is not a {kind}", tolerated)
        return values

    def _report(self, heading: str, rows: pl.Series, problem: str, tolerated: float = 0) -> None:
        numbers = self.text[ROW].filter(rows)
        if numbers.is_empty():
            return
        others = f" and {len(numbers) - 1:,} more" if len(numbers) > 1 else ""
        message = f"column {heading}, row {numbers[0]}{others}: {problem}"
        if len(numbers) > tolerated:
            self.problems.append(message)
        else:
            log.warning("%s, %s. Rows set aside: %d.", self.name, message, len(numbers))

    def _report_conflicts(self, table: pl.DataFrame, key: list[str]) -> None:
        """Report each column in which two rows with one key differ."""
        repeated = table.filter(pl.len().over(key) > 1)
        for name in table.drop(ROW, *key).columns:
            conflicts = repeated.select(ROW, *key, name).unique(
                [*key, name], keep="first", maintain_order=True
            )
            conflicts = conflicts.filter(pl.len().over(key) > 1).sort(*key, ROW)
            if conflicts.is_empty():
                continue
            first, second = conflicts.head(2).to_dicts()
            which = ", ".join(f"{part} {first[part]}" for part in key if first[part] is not None)
            others = conflicts["player_id"].n_unique() - 1
            likewise = f", as do those of {others:,} more players" if others else ""
            self.problems.append(
                f"column {name}, rows {first[ROW]} and {second[ROW]}: duplicate rows for {which} conflict "
                f"({first[name]} and {second[name]}){likewise}. Keep one of them"
            )
