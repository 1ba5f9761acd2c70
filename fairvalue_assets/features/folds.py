"""Assigning players to folds by a hash, so that one changed player does not reshuffle everyone."""

from hashlib import blake2b

import polars as pl

from fairvalue_assets.errors import UserError

FOLDS = 5
FEWEST_PLAYERS = 50


def assign_folds(population: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Return each player's fold, stratified on tier."""
    if population.height < FEWEST_PLAYERS:
        raise UserError(
            f"Only {population.height} players are eligible, and the models need {FEWEST_PLAYERS}. "
            "Lower min_minutes or pick another snapshot; `fairvalue show population_funnel` has the counts."
        )
    return population.with_columns(hash=_hashes(population["player_id"], seed)).select(
        "player_id", fold=_fold_by_hash().over("tier")
    )


def extend_folds(folds: pl.DataFrame, rows: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Return `folds`, with one added by the same hash for each player of `rows` who has none."""
    others = rows.select("player_id").unique().join(folds, on="player_id", how="anti")
    with_folds = others.with_columns(hash=_hashes(others["player_id"], seed)).select(
        "player_id", fold=_fold_by_hash()
    )
    return pl.concat([folds, with_folds])


def assign_club_folds(population: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Return each player's fold, such that team-mates share one."""
    clubs = population.select("club_id").unique()
    with_folds = clubs.with_columns(hash=_hashes(clubs["club_id"], seed)).with_columns(fold=_fold_by_hash())
    players = population.select("player_id", "club_id")
    return players.join(with_folds, on="club_id", nulls_equal=True).select("player_id", "fold")


def _hashes(ids: pl.Series, seed: int) -> pl.Series:
    return pl.Series(
        [blake2b(f"{seed}:{id_}".encode(), digest_size=8).hexdigest() for id_ in ids], dtype=pl.String
    )


def _fold_by_hash() -> pl.Expr:
    """Return each row's fold: the rows are ordered by their `hash`, and cut into equal blocks."""
    return ((pl.col("hash").rank("ordinal") - 1) * FOLDS // pl.len()).cast(pl.Int64)
