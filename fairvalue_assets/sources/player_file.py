"""A user's own file about players: `player_id`, perhaps `observed_on`, and columns of any name."""

import re
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Self

import polars as pl

from fairvalue_assets.contract import Table, column
from fairvalue_assets.errors import UserError
from fairvalue_assets.sources.columns import parse_numbers
from fairvalue_assets.sources.reader import named_columns, read_table

_FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


class _Undated(Table):
    player_id: int = column("Transfermarkt's id.")

    class Config:
        unique = ("player_id",)


class _Dated(Table):
    player_id: int = column("Transfermarkt's id.")
    observed_on: date = column("The day on which the row became known.")

    class Config:
        unique = ("player_id", "observed_on")


def plain_name(heading: str) -> str:
    """Return a name of letters, digits and single underscores: `Pass %` is `pass_percent`."""
    return re.sub(r"[\W_]+", "_", heading.lower().replace("%", "_percent")).strip("_")


@dataclass
class PlayerFile:
    keys: pl.DataFrame
    text: pl.DataFrame
    name: str
    problems: list[str] = field(default_factory=list)

    @classmethod
    def open(cls, path: Path) -> Self:
        names = named_columns(path, ["player_id"])
        keys = _Dated if "observed_on" in names else _Undated
        further = [name for name in names if name not in (*keys.dtypes(), "name", "player_name")]
        table = read_table(path, keys.with_columns(dict.fromkeys(further, str)), strict=True).table
        if keys is _Undated:
            table = table.with_columns(observed_on=pl.lit(None, pl.Date))
        return cls(table.select("player_id", "observed_on"), table.select(further), path.name)

    def plain_names(self) -> dict[str, str]:
        return {heading: plain_name(heading) for heading in self.text.columns}

    def holds_numbers(self, heading: str) -> bool:
        return self.numbers(heading).count() == self.text[heading].count()

    def numbers(self, heading: str) -> pl.Series:
        return parse_numbers(self.text[heading].str.to_lowercase().replace(_FLAGS))

    def labels(self, heading: str) -> pl.Series:
        return self.text[heading]

    def refuse_if_wrong(self) -> None:
        if self.problems:
            raise UserError(f"{self.name}: {'; '.join(self.problems)}.")
