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
    """The games of players or of clubs, and the dates at which features are wanted.

    Every method returns one row for each row of `queries`, in its order.
    """

    games: pl.DataFrame
    owner: str  # the column that says whose game it is: `player_id` or `club_id`
    queries: pl.DataFrame  # an owner, a `date`, and `last`: the row in `games` of his last game by then

    @classmethod
    def of(cls, games: pl.DataFrame, owner: str, queries: pl.DataFrame) -> Self:
        games = sorted_by(games, owner, "date", "game_id")
        numbered = games.select(owner, "date").with_row_index("last")
        found = (
            queries.select(owner, "date")
            .with_row_index("order")
            .sort("date")
            .join_asof(numbered, on="date", by=owner, check_sortedness=False)
            .sort("order")
        )
        return cls(games, owner, found)

    def latest(self, *columns: str, **running: str | pl.Expr) -> pl.DataFrame:
        """Return those columns and expressions as they stood at the last game, or null if there was none.

        An expression sees one owner's games, and may only look backwards.
        """

        def at_last_game(value: str | pl.Expr) -> pl.Series:  # one at a time, as the games may be millions
            by_owner = value if isinstance(value, str) else value.over(self.owner)
            return self.games.select(by_owner).to_series().gather(self.queries["last"])

        wanted = {name: name for name in columns} | running
        return pl.DataFrame({name: at_last_game(value) for name, value in wanted.items()})

    def decayed_sums(self, half_life: int, **amounts: pl.Expr) -> pl.DataFrame:
        """Return the sum of each amount, in which a game's weight halves every `half_life` days.

        The weight 2^((game - query) / half_life) is the game's growth over the query's. So one running
        total of amount × growth serves every query.
        """
        game_growth = self.games.select(_growth(half_life)).to_series()
        query_growth = self.queries.select(_growth(half_life)).to_series()
        owners, starts, block_of_query = self._blocks

        def sum_by_block(amount: pl.Expr) -> np.ndarray:
            weighted = self.games.select(amount.cast(pl.Float64).fill_null(0) * game_growth)
            return np.add.reduceat(weighted.to_series().to_numpy(), starts)

        block_sums = pl.DataFrame({name: sum_by_block(amount) for name, amount in amounts.items()})
        running_totals = pl.all().cum_sum().over(owners)
        return block_sums.select(running_totals.gather(block_of_query).fill_null(0) / query_growth)

    @cached_property
    def _blocks(self) -> tuple[pl.Series, np.ndarray, pl.Series]:
        """Return the owner and first row of each block of games, and the block that each query ends.

        A block ends with an owner's games or at a query, so few running totals need be kept.
        """
        owners = self.games[self.owner]
        last_game = self.queries["last"]
        owners_first_games = owners.ne_missing(owners.shift()).arg_true()
        games_after_queries = last_game.drop_nulls() + 1
        starts = pl.concat([owners_first_games, games_after_queries]).unique().sort()
        starts = starts.filter(starts < self.games.height)
        block_of_query = starts.search_sorted(last_game, side="right").cast(pl.Int64) - 1
        block_of_query = block_of_query.set(last_game.is_null(), None)
        return owners.gather(starts).set_sorted(), starts.to_numpy(), block_of_query


def running_decayed_sum(amount: pl.Expr, half_life: int) -> pl.Expr:
    """Return the decayed sum as of each game, for `Timeline.latest`."""
    return (amount.fill_null(0) * _growth(half_life)).cum_sum() / _growth(half_life)


def ratio(numerator: pl.Series, denominator: pl.Series) -> pl.Series:
    """Return the quotient, or null where the denominator is zero."""
    return (numerator / denominator).set(denominator == 0, None)


def _growth(half_life: int) -> pl.Expr:
    return 2.0 ** ((pl.col("date") - _EPOCH).dt.total_days() / half_life)
