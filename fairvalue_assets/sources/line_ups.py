"""Who started, which only the substitutions tell."""

import polars as pl


def with_came_on(appearances: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """Return `appearances` with `came_on`: true for a substitute, and null for a starter."""
    in_these_games = events.filter(pl.col("game_id").is_in(appearances["game_id"].unique().implode()))
    substitutes = in_these_games.select(_game_and_player("player_in_id")).to_series().implode()
    return appearances.with_columns(
        came_on=pl.when(_game_and_player("player_id").is_in(substitutes)).then(True)
    )


def _game_and_player(player: str) -> pl.Expr:
    """Return both ids as one number, which is looked up in half the time of a join, and copies no rows."""
    return pl.col("game_id").cast(pl.Int128) * 2**64 + pl.col(player)
