"""Who started, which only the substitutions tell."""

import polars as pl


def with_came_on(appearances: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """`came_on` is true for a substitute, and missing for a starter."""
    in_these_games = events.filter(pl.col("game_id").is_in(appearances["game_id"].unique().implode()))
    substitutes = in_these_games.select(_in_game("player_in_id")).to_series().implode()
    return appearances.with_columns(came_on=pl.when(_in_game("player_id").is_in(substitutes)).then(True))


def _in_game(player: str) -> pl.Expr:
    """Both ids as one number, which is looked up in half the time of a join, and copies no rows."""
    return pl.col("game_id").cast(pl.Int128) * 2**64 + pl.col(player)
