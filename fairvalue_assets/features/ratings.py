"""Club ratings, learnt game by game from league and European results, so none looks ahead.

A rating is in goals a game: a club's standing within its league, plus that league's level. Only games
between leagues move a level.
"""

from collections import defaultdict

import polars as pl

from fairvalue_assets.population.football import club_games
from fairvalue_assets.sources.leagues import league_ids, settle_games
from fairvalue_assets.sources.vocabulary import EUROPEAN_COMPETITIONS, NATIONAL_TEAM_COMPETITIONS

_HOME_ADVANTAGE = 0.33
_WIDEST_MARGIN = 4  # also blunts shoot-outs, whose goals are added to the score
_CLUB_STEP, _LEAGUE_STEP = 0.025, 0.012
_PROMOTED = -0.45
_ELSEWHERE = ""  # the league of a club that has played in none of the release's


def rate_clubs(games: pl.DataFrame, competitions: pl.DataFrame) -> pl.DataFrame:
    """Each played club game from both sides, with the ratings that it left behind."""
    played = (
        settle_games(games, competitions)
        .filter(~pl.col("competition_id").is_in(NATIONAL_TEAM_COMPETITIONS))
        .drop_nulls(["home_club_goals", "away_club_goals"])
        .filter(pl.col("home_club_id") != pl.col("away_club_id"))
        .sort("date", "game_id")
    )
    in_league = pl.col("competition_id").is_in(league_ids(competitions))
    in_europe = pl.col("competition_id").is_in(EUROPEAN_COMPETITIONS)
    results = played.select(
        "game_id",
        "home_club_id",
        "away_club_id",
        margin=(pl.col("home_club_goals") - pl.col("away_club_goals")).clip(-_WIDEST_MARGIN, _WIDEST_MARGIN),
        league=pl.when(in_league).then("competition_id"),
        counts=in_league | in_europe,
        first_season=pl.col("season") == pl.col("season").first().over("competition_id"),
    )
    sides = club_games(played).with_columns(in_league=in_league, in_europe=in_europe)
    return sides.join(_replay(results), on=["game_id", "club_id"]).drop("season", "opponent_id")


def _replay(results: pl.DataFrame) -> pl.DataFrame:
    standing: dict[int, float] = defaultdict(float)
    level: dict[str, float] = defaultdict(float)
    league_of: dict[int, str] = defaultdict(lambda: _ELSEWHERE)

    def rating(club: int) -> float:
        return standing[club] + level[league_of[club]]

    rows = []
    for game, home, away, margin, league, counts, first_season in results.iter_rows():
        for club in (home, away):
            if league and league_of[club] != league:
                league_of[club], standing[club] = league, 0.0 if first_season else _PROMOTED
        surprise = margin - (rating(home) - rating(away) + _HOME_ADVANTAGE)
        sides = ((home, away, surprise), (away, home, -surprise))
        for club, _, its_surprise in sides if counts else ():
            standing[club] += _CLUB_STEP * its_surprise
            if league_of[home] != league_of[away]:
                level[league_of[club]] += _LEAGUE_STEP * its_surprise
        rows += [(game, us, rating(us), level[league_of[us]], rating(them), by) for us, them, by in sides]
    measures = dict.fromkeys(("rating", "league_level", "opponent_rating", "surprise"), pl.Float64)
    return pl.DataFrame(rows, schema={"game_id": pl.Int64, "club_id": pl.Int64, **measures}, orient="row")
