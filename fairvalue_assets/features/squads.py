"""A club's reputation, as far as matches show it: its record, its crowds and who plays for it."""

import polars as pl

from fairvalue_assets.features.timeline import NEW_CLUB
from fairvalue_assets.frames import sorted_by
from fairvalue_assets.population.football import age_on, club_appearances

_SIDE = ["game_id", "club_id"]
_YOUNG = 23


def add_reputation(ratings: pl.DataFrame, appearances: pl.DataFrame, profiles: pl.DataFrame) -> pl.DataFrame:
    """Return `ratings` with running means of each club's rating, crowds and line-ups, up to each game."""
    crowd = pl.when(pl.col("in_league"), pl.col("attendance") > 0).then("attendance").log()
    lasting = ratings.sort("club_id", "date", "game_id").with_columns(
        lasting_rating=_running_mean(pl.when(pl.col("in_league") | pl.col("in_europe")).then("rating"), 100),
        home_crowd=_running_mean(pl.when("at_home").then(crowd), 30),
        away_crowd=_running_mean(pl.when(~pl.col("at_home")).then(crowd), 30),
    )
    line_ups = _line_up_means(lasting, appearances, profiles)
    return lasting.join(line_ups, on=_SIDE, how="left", maintain_order="left").with_columns(
        _running_mean(pl.col(name), 25) for name in line_ups.drop(_SIDE).columns
    )


def _running_mean(value: pl.Expr, half_life_games: int) -> pl.Expr:
    return value.ewm_mean(half_life=half_life_games, ignore_nulls=True).forward_fill().over("club_id")


def _line_up_means(sides: pl.DataFrame, appearances: pl.DataFrame, profiles: pl.DataFrame) -> pl.DataFrame:
    """Return, for each side in each game, means over those who played for it."""
    rating = pl.col("lasting_rating")
    age = age_on(pl.col("date"))
    played = (
        club_appearances(appearances)
        .select("game_id", "player_id", "date", "minutes_played", club_id="player_club_id")
        .join(sides.select(*_SIDE, rating).with_row_index("side"), on=_SIDE)
        .join(profiles.select("player_id", "date_of_birth"), on="player_id", how="left")
    )
    means = (
        sorted_by(played, "player_id", "date", "game_id")
        .with_columns(
            best=rating.cum_max().over("player_id"),
            previous=pl.when(NEW_CLUB).then(rating.shift()).forward_fill().over("player_id"),
        )
        .lazy()
        .group_by("side")
        .agg(
            squad_pedigree=_mean_by_minutes(pl.col("best")),
            squad_recruitment=_mean_by_minutes(pl.col("previous")),
            squad_age=_mean_by_minutes(age),
            squad_youth=_mean_by_minutes(age < _YOUNG),
        )
        .collect()
    )
    return sides.select(_SIDE)[means["side"]].hstack(means.drop("side"))


def _mean_by_minutes(value: pl.Expr) -> pl.Expr:
    """Return the mean weighted by minutes. Whole thousandths are summed, as their order cannot matter."""
    minutes = pl.col("minutes_played") * value.is_not_null()
    thousandths = (1000 * value.cast(pl.Float64)).round().cast(pl.Int64)
    return ((thousandths * minutes).sum() / minutes.sum() / 1000).fill_nan(None)
