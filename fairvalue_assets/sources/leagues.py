"""Which league and season each game belongs to. Whatever needs either asks here, and trusts no one row."""

import polars as pl

from fairvalue_assets.sources.vocabulary import EUROPEAN_COMPETITIONS, NATIONAL_TEAM_COMPETITIONS

SIDE = 11  # players
_SUPER_CUP_GAMES = 3
_MISFILED = "misfiled"  # the competition of a league game between clubs of different leagues
_COMPETITION = pl.col("competition_id")
_DOMESTIC = ~_COMPETITION.is_in(EUROPEAN_COMPETITIONS + NATIONAL_TEAM_COMPETITIONS)


def season_of(day: pl.Expr) -> pl.Expr:
    """Return the year in which the day's season starts. Seasons turn on 1 July."""
    return (day.dt.year() - (day.dt.month() < 7)).cast(pl.Int64)


def league_ids(competitions: pl.DataFrame) -> list[str]:
    return competitions.filter(_DOMESTIC, type="domestic_league")["competition_id"].to_list()


def recorded_days(appearances: pl.DataFrame) -> pl.DataFrame:
    """Return each competition, as `league`, with every `date` that has a whole side's appearances."""
    return appearances.group_by("date", league="competition_id").len().filter(pl.col("len") >= SIDE)


def record_starts(appearances: pl.DataFrame, competitions: pl.DataFrame) -> pl.DataFrame:
    """Return each covered `league`, with the `start` of its record: the first of its recorded days."""
    return (
        recorded_days(appearances)
        .filter(pl.col("league").is_in(league_ids(competitions)))
        .group_by("league")
        .agg(start=pl.min("date"))
    )


def league_games(games: pl.DataFrame, competitions: pl.DataFrame) -> pl.DataFrame:
    return settle_games(games, competitions).filter(_COMPETITION.is_in(league_ids(competitions)))


def settle_games(games: pl.DataFrame, competitions: pl.DataFrame) -> pl.DataFrame:
    """Return `games`, with wrong seasons corrected, and league games and play-offs under their league."""
    in_league = _COMPETITION.is_in(league_ids(competitions))
    dated = games.with_columns(season=pl.when(in_league).then(_league_season()).otherwise("season"))
    leagues = leagues_of_clubs(dated.filter(in_league))
    for side in ("home", "away"):
        of_side = leagues.rename({"club_id": f"{side}_club_id", "league": f"{side}_league"})
        dated = dated.join(of_side, on=["season", f"{side}_club_id"], how="left", maintain_order="left")
    settled = (
        pl.when(in_league | _is_play_off(competitions), pl.col("home_league") == pl.col("away_league"))
        .then("home_league")
        .when(in_league)
        .then(pl.lit(_MISFILED))
        .otherwise(_COMPETITION)
    )
    return dated.with_columns(competition_id=settled).select(games.columns)


def leagues_of_clubs(games: pl.DataFrame) -> pl.DataFrame:
    """Return the `league` in which each `club_id` played most of these games in each `season`."""
    return (
        games.unpivot(["home_club_id", "away_club_id"], index=["season", "competition_id"])
        .group_by("season", club_id="value", league="competition_id")
        .len()
        .sort("len", "league")
        .unique(["season", "club_id"], keep="last")
        .drop("len")
    )


def _league_season() -> pl.Expr:
    """Return a league game's season: its date's, unless that week's games say that the last one overran."""
    day = pl.col("date")
    weeks_season = pl.col("season").quantile(0.5, "lower").over("competition_id", day.dt.truncate("1w"))
    overran = day.dt.month().is_in([7, 8]) & (weeks_season == season_of(day) - 1)  # as in 2020
    return season_of(day) - overran.cast(pl.Int64)


def _is_play_off(competitions: pl.DataFrame) -> pl.Expr:
    """Return whether a game is in a domestic competition of type `other` that is played in spring.

    Super cups and league cups are typed `other` too, but are smaller, or have begun by February.
    """
    typed = competitions.filter(pl.col("type") != "other")["competition_id"].implode()
    year = pl.col("season") + 1
    in_spring = pl.col("date").is_between(pl.date(year, 2, 1), pl.date(year, 7, 1))
    late = ((in_spring.mean() > 0.9) & (pl.len() > _SUPER_CUP_GAMES)).over("competition_id", "season")
    return _DOMESTIC & ~_COMPETITION.is_in(typed) & late
