"""Running totals over each player's or club's games, read off at any date.

A total at a game holds that game and earlier ones alone, so no later game can move a feature.
"""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from fairvalue_assets.frames import sorted_by

NEW_CLUB = (pl.col("club_id") != pl.col("club_id").shift()).fill_null(True)
_EPOCH = date(2020, 1, 1)  # any fixed day; a near one keeps the powers of two small


@dataclass(frozen=True)
class Timeline:
    """Every answer has one row for each row of `asked`, in its order."""

    games: pl.DataFrame
    owner: str
    asked: pl.DataFrame  # with `last`, the row of the owner's last game by its `date`

    @classmethod
    def of(cls, games: pl.DataFrame, owner: str, asked: pl.DataFrame) -> Self:
        games = sorted_by(games, owner, "date", "game_id")
        numbered = games.select(owner, "date").with_row_index("last")
        found = (
            asked.select(owner, "date")
            .with_row_index("order")
            .sort("date")
            .join_asof(numbered, on="date", by=owner, check_sortedness=False)
            .sort("order")
        )
        return cls(games, owner, found)

    def latest(self, *columns: str, **running: str | pl.Expr) -> pl.DataFrame:
        """As of the last game, if any. An expression sees one owner's games, and may only look backwards."""
        by_owner = {
            name: value if isinstance(value, str) else value.over(self.owner)
            for name, value in running.items()
        }
        return self.games.select(*columns, **by_owner).select(pl.all().gather(self.asked["last"]))

    def faded(self, half_life: int, **amounts: pl.Expr) -> pl.DataFrame:
        """Sums in which a game counts half as much for every `half_life` days since it."""
        then, now = (table.select(_growth(half_life)).to_series() for table in (self.games, self.asked))
        grown = self.games.select(
            amount.cast(pl.Float64).fill_null(0).mul(then).alias(name) for name, amount in amounts.items()
        )
        owners, starts, places = self._stretches
        sums = pl.DataFrame({column.name: np.add.reduceat(column.to_numpy(), starts) for column in grown})
        return sums.select(pl.all().cum_sum().over(owners).gather(places).fill_null(0) / now)

    @cached_property
    def _stretches(self) -> tuple[pl.Series, np.ndarray, pl.Series]:
        """The games cut after each one that is asked about, so that few running totals need be kept.

        Each stretch's owner and first row, and the stretch that each row of `asked` ends.
        """
        owners, last = self.games[self.owner], self.asked["last"]
        cuts = (
            pl.concat([owners.ne_missing(owners.shift()).arg_true(), last.drop_nulls() + 1]).unique().sort()
        )
        starts = cuts.filter(cuts < self.games.height)
        places = (starts.search_sorted(last, side="right").cast(pl.Int64) - 1).set(last.is_null(), None)
        return owners.gather(starts).set_sorted(), starts.to_numpy(), places


def faded_so_far(amount: pl.Expr, half_life: int) -> pl.Expr:
    """The faded sum at each game, for `Timeline.latest`."""
    return (amount.fill_null(0) * _growth(half_life)).cum_sum() / _growth(half_life)


def ratio(top: pl.Series, bottom: pl.Series) -> pl.Series:
    """Missing where there is nothing to divide by."""
    return (top / bottom).set(bottom == 0, None)


def _growth(half_life: int) -> pl.Expr:
    return 2.0 ** ((pl.col("date") - _EPOCH).dt.total_days() / half_life)
