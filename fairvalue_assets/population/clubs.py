"""The `fixtures` rule: a player's club and league on his valuation date, from what had happened by then."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Self

import polars as pl

from fairvalue_assets.population.football import YEAR, club_appearances, club_games

# A relegated club keeps its league until the next season is this old.
_SEASON_GRACE = timedelta(days=30)
_FORTNIGHT = timedelta(days=14)
# Upstream lacks most moves to uncovered leagues, so a player unseen this far into a season has usually left.
_GAMES_TO_BE_SEEN = 2


def club_at_valuation(valued: pl.DataFrame, appearances: pl.DataFrame, moves: pl.DataFrame) -> pl.DataFrame:
    """Return `valued` with `club_id` and `seen_on`, from his last game or transfer in the year before."""
    played = club_appearances(appearances).select("player_id", "date", club_id="player_club_id", moved=False)
    time_before_valuation = pl.col("valuation_date") - pl.col("date")
    last = (
        pl.concat([played, moves.with_columns(moved=True)])
        .join(valued.select("player_id", "valuation_date"), on="player_id")
        .filter(time_before_valuation.is_between(timedelta(0), YEAR))
        .filter(pl.col("date") == pl.col("date").max().over("player_id"))
        .sort("moved", "club_id")  # on one day, a transfer outranks an appearance
        .unique("player_id", keep="last")
    )
    return valued.join(last.select("player_id", "club_id", seen_on="date"), on="player_id", how="left")


@dataclass(frozen=True)
class Seasons:
    played: pl.DataFrame  # each club's league games, numbered within their season
    begun: pl.DataFrame  # by league and day, the latest season that has begun

    @classmethod
    def of(cls, league_games: pl.DataFrame) -> Self:
        played = club_games(league_games).select(
            "club_id",
            "date",
            "season",
            league="competition_id",
            games=pl.col("date").cum_count().over("club_id", "season"),
        )
        # One game on its own opens no season: another must follow within a fortnight.
        next_game_day = pl.col("date").shift(-2).over("league", "season")  # a game has a row for each side
        is_followed = next_game_day - pl.col("date") <= _FORTNIGHT
        begun = played.filter(is_followed).select(
            "league", begun_on="date", current_season=pl.col("season").cum_max().over("league")
        )
        return cls(played, begun)


def league_at_valuation(with_club: pl.DataFrame, seasons: Seasons) -> pl.DataFrame:
    """Return `with_club` with `league`: that of the club's last league game.

    It is null if a new season has begun without the club, or the club's season has begun without him.
    """
    still_in_league = pl.col("season") >= pl.col("current_season").fill_null(0)
    still_at_club = (pl.col("games") < _GAMES_TO_BE_SEEN) | (pl.col("seen_on") >= pl.date("season", 7, 1))
    return (
        with_club.sort("valuation_date")
        .with_columns(month_before=pl.col("valuation_date") - _SEASON_GRACE)
        .join_asof(
            seasons.played, left_on="valuation_date", right_on="date", by="club_id", check_sortedness=False
        )
        .join_asof(
            seasons.begun,
            left_on="month_before",
            right_on="begun_on",
            by="league",
            check_sortedness=False,
        )
        .select(*with_club.drop("seen_on").columns, pl.when(still_in_league & still_at_club).then("league"))
    )


def ends_of_chains(transfers: pl.DataFrame) -> pl.DataFrame:
    """Return the transfers that ended a day's moves: those to a club that he did not leave that day.

    A loan's end and the next loan often share a date. If the day's moves form a loop, all are kept.
    """
    day = ["player_id", "date"]
    moves = transfers.select("player_id", "from_club_id", date="transfer_date", club_id="to_club_id")
    left_again = moves.select(*day, club_id="from_club_id", left=True).unique()
    stayed = pl.col("left").is_null()
    is_loop = ~stayed.any().over(day)
    return (
        moves.join(left_again, on=[*day, "club_id"], how="left")
        .filter(stayed | is_loop)
        .select(*day, "club_id")
    )
