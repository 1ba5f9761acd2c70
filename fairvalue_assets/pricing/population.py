"""Which matched seasons the study keeps, and the market value that each is set against."""

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.population.football import age_on
from fairvalue_assets.pricing.matching import OTHER_SEASON
from fairvalue_assets.pricing.statistics import LEAGUES, SEASON, season_label
from fairvalue_assets.settings import PricingSettings

PART_SEASON = "part season"
_WHOLE = 0.95  # of the rounds; a postponed game does not make a part season


def value_seasons(
    rows: pl.DataFrame,
    players: pl.DataFrame,
    valuations: pl.DataFrame,
    games: pl.DataFrame,
    settings: PricingSettings,
) -> pl.DataFrame:
    """Return FBref's matched `rows` with the last value from March to June, and why any is left out."""
    unfinished = _part_seasons(rows, games)
    spring = (
        valuations.filter(pl.col("date").dt.month().is_between(3, 6), pl.col("market_value_in_eur") > 0)
        .sort("date")
        .group_by("player_id", pl.col("date").dt.year().cast(pl.Int64).alias(SEASON))
        .agg(valuation_date=pl.last("date"), market_value_eur=pl.last("market_value_in_eur"))
    )
    profiles = players.select("player_id", "date_of_birth", "sub_position", "height_in_cm")
    excluded = (
        pl.when(pl.col(SEASON).is_in(unfinished[SEASON].implode()))
        .then(pl.lit(PART_SEASON))
        .when(pl.col("method") == OTHER_SEASON)
        .then(pl.lit(OTHER_SEASON))
        .when(pl.col("position") == "GK")
        .then(pl.lit("goalkeeper"))
        .when(pl.col("minutes") < settings.min_season_minutes)
        .then(pl.lit("too few minutes"))
        .when(pl.col("player_id").is_null() | pl.col("club_id").is_null())
        .then(pl.lit("unmatched"))
        .when(pl.col("valuation_date").is_null())
        .then(pl.lit("no valuation from March to June"))
        .when(pl.col("date_of_birth").is_null() | pl.col("position").is_null())
        .then(pl.lit("no date of birth or position"))
    )
    valued = (
        rows.join(spring, on=["player_id", SEASON], how="left")
        .join(profiles, on="player_id", how="left")
        .select(
            *("row_id", SEASON, "player_id", "club_id", "valuation_date", "market_value_eur", "sub_position"),
            age=age_on(pl.col("valuation_date")),
            height_cm=pl.when(pl.col("height_in_cm").is_between(150, 215)).then("height_in_cm"),
            excluded=excluded,
        )
    )
    _refuse_unusable_split(valued, unfinished, settings)
    return valued


def _part_seasons(rows: pl.DataFrame, games: pl.DataFrame) -> pl.DataFrame:
    """Return the leagues whose tables hold fewer rounds than their season has.

    That is a double round robin, unless the release shows that the season ended early, or that all do.
    """
    schedules = (
        games.filter(pl.col("competition_id").is_in(list(LEAGUES.values())))
        .group_by((pl.col("season") + 1).alias(SEASON), code="competition_id")
        .agg(clubs=pl.col("home_club_id").n_unique(), games=pl.len())
    )
    ended = pl.col(SEASON) < pl.col(SEASON).max().over("code")
    rounds_in_release = 2 * pl.col("games") // pl.col("clubs")
    usual = pl.min_horizontal(2 * (pl.col("clubs") - 1), rounds_in_release.filter(ended).max().over("code"))
    rounds = pl.when(ended).then(rounds_in_release).otherwise(pl.max_horizontal(rounds_in_release, usual))
    return (
        rows.group_by(SEASON, "league")
        .agg(
            played=pl.max_horizontal(pl.max("minutes"), pl.sum("minutes") / 11 / pl.n_unique("club_id")) / 90
        )
        .with_columns(code=pl.col("league").replace(LEAGUES))
        .join(schedules.with_columns(rounds=rounds), on=[SEASON, "code"])
        .filter(pl.col("played") < _WHOLE * pl.col("rounds"))
        .sort(SEASON, "league")
    )


def _refuse_unusable_split(valued: pl.DataFrame, unfinished: pl.DataFrame, settings: PricingSettings) -> None:
    usable = valued.filter(pl.col("excluded").is_null())[SEASON].unique().sort()
    advice = "Set train_seasons and test_season from the usable seasons, by the year in which each ends: "
    advice += ", ".join(map(str, usable)) or "there are none"
    unusable = {*settings.train_seasons, settings.test_season} - set(usable)
    if unusable:
        season = min(unusable)
        raise UserError(f"{season_label(season)} {_why_unusable(season, valued, unfinished)}. {advice}.")


def _why_unusable(season: int, valued: pl.DataFrame, unfinished: pl.DataFrame) -> str:
    reasons = valued.filter(pl.col(SEASON) == season)["excluded"]
    if reasons.is_empty():
        return "is not in the FBref tables"
    if PART_SEASON in reasons:
        part = unfinished.filter(pl.col(SEASON) == season).row(0, named=True)
        return f"is a part season: {part['league']} has {part['played']:.0f} of {part['rounds']} rounds"
    if OTHER_SEASON in reasons:
        return "has other minutes in the FBref tables than in the release: its rows may be another season's"
    return f"has no player left to study ({'; '.join(reasons.unique().sort())})"
