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
_CLUB_STEP, _LEAGUE_STEP = 0.025, 0.012  # how far one goal of surprise moves a standing, and a level
_PROMOTED = -0.45  # the standing of a club that is new to its league
_NO_LEAGUE = ""  # the league of a club that has played in none of the release's


def rate_clubs(games: pl.DataFrame, competitions: pl.DataFrame) -> pl.DataFrame:
    """Return each played club game from both sides, with the ratings after it."""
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
        is_rated=in_league | in_europe,
        first_season=pl.col("season") == pl.col("season").first().over("competition_id"),
    )
    sides = club_games(played).with_columns(in_league=in_league, in_europe=in_europe)
    return sides.join(_ratings_after_each_game(results), on=["game_id", "club_id"]).drop(
        "season", "opponent_id"
    )


def _ratings_after_each_game(results: pl.DataFrame) -> pl.DataFrame:
    """Return two rows a game, updating the ratings as Elo does: by the margin less the expected one."""
    standing: dict[int, float] = defaultdict(float)
    level: dict[str, float] = defaultdict(float)
    league_of: dict[int, str] = defaultdict(lambda: _NO_LEAGUE)

    def rating(club: int) -> float:
        return standing[club] + level[league_of[club]]

    rows = []
    for game, home, away, margin, league, is_rated, first_season in results.iter_rows():
        for club in (home, away):
            if league and league_of[club] != league:
                league_of[club] = league
                standing[club] = 0.0 if first_season else _PROMOTED
        expected_margin = rating(home) - rating(away) + _HOME_ADVANTAGE
        surprise = margin - expected_margin
        if is_rated:
            standing[home] += _CLUB_STEP * surprise
            standing[away] -= _CLUB_STEP * surprise
            if league_of[home] != league_of[away]:
                level[league_of[home]] += _LEAGUE_STEP * surprise
                level[league_of[away]] -= _LEAGUE_STEP * surprise
        rows.append((game, home, rating(home), level[league_of[home]], rating(away), surprise))
        rows.append((game, away, rating(away), level[league_of[away]], rating(home), -surprise))
    measures = dict.fromkeys(("rating", "league_level", "opponent_rating", "surprise"), pl.Float64)
    return pl.DataFrame(rows, schema={"game_id": pl.Int64, "club_id": pl.Int64, **measures}, orient="row")
