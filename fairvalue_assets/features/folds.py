"""Dealing players into folds, so that one changed player does not redeal everyone."""

from hashlib import blake2b

import polars as pl

from fairvalue_assets.errors import UserError

FOLDS = 5
FEWEST_PLAYERS = 50


def assign_folds(population: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Within each tier, players are ordered by a hash of seed and id and cut into blocks."""
    if population.height < FEWEST_PLAYERS:
        raise UserError(
            f"Only {population.height} players are eligible, and the models need {FEWEST_PLAYERS}. "
            "Lower min_minutes or pick another snapshot; `fairvalue show population_funnel` has the counts."
        )
    return population.with_columns(draw=_draws(population["player_id"], seed)).select(
        "player_id", fold=_block().over("tier")
    )


def extend_folds(folds: pl.DataFrame, rows: pl.DataFrame, seed: int) -> pl.DataFrame:
    """With a fold, by the same hash, for each player of `rows` who has none."""
    others = rows.select("player_id").unique().join(folds, on="player_id", how="anti")
    dealt = others.with_columns(draw=_draws(others["player_id"], seed)).select("player_id", fold=_block())
    return pl.concat([folds, dealt])


def assign_club_folds(population: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Folds that keep team-mates together."""
    clubs = population.select("club_id").unique()
    dealt = clubs.with_columns(draw=_draws(clubs["club_id"], seed)).with_columns(fold=_block())
    players = population.select("player_id", "club_id")
    return players.join(dealt, on="club_id", nulls_equal=True).select("player_id", "fold")


def _draws(ids: pl.Series, seed: int) -> pl.Series:
    return pl.Series(
        [blake2b(f"{seed}:{id_}".encode(), digest_size=8).hexdigest() for id_ in ids], dtype=pl.String
    )


def _block() -> pl.Expr:
    return ((pl.col("draw").rank("ordinal") - 1) * FOLDS // pl.len()).cast(pl.Int64)
