"""The published features: who a player is on the pitch, and what he did in the window."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from fairvalue_assets.population.football import (
    YEAR,
    age_on,
    club_games,
    near_valuations,
    window_appearances,
    within,
)
from fairvalue_assets.sources.leagues import league_games
from fairvalue_assets.sources.line_ups import with_came_on
from fairvalue_assets.sources.vocabulary import EUROPEAN_COMPETITIONS

_MINUTES = pl.col("minutes_played")
_VALUATION_DATE = pl.col("valuation_date")


@dataclass(frozen=True)
class Matches:
    """What features are made from: no valuations, no transfers, nothing demographic."""

    player_profiles: pl.DataFrame
    raw_appearances: pl.DataFrame
    raw_game_events: pl.DataFrame
    raw_games: pl.DataFrame
    raw_competitions: pl.DataFrame

    @cached_property
    def league_results(self) -> pl.DataFrame:
        return club_games(league_games(self.raw_games, self.raw_competitions))


def describe_players(population: pl.DataFrame, matches: Matches) -> pl.DataFrame:
    """Return each player's published features, as of his own valuation date."""
    players = population.select("player_id", "valuation_date", "club_id")
    return (
        population.join(matches.player_profiles, on="player_id")
        .select(
            "player_id",
            "league",
            "position",
            "sub_position",
            "foot",
            "height_cm",
            age=age_on(_VALUATION_DATE),
        )
        .join(match_output(players, matches), on="player_id")
        .join(club_form(players, matches), on="player_id", how="left")
        .sort("player_id")
    )


def match_output(players: pl.DataFrame, matches: Matches) -> pl.DataFrame:
    """Return each player's totals and rates over the window to his valuation."""
    played = with_came_on(window_appearances(players, matches.raw_appearances), matches.raw_game_events)
    return (
        played.lazy()
        .group_by("player_id")
        .agg(
            appearances=pl.len(),
            minutes=_MINUTES.sum(),
            minutes_per_appearance=_MINUTES.sum() / pl.len(),
            start_share=pl.col("came_on").null_count() / pl.len(),
            goals_per90=per90(pl.col("goals")),
            assists_per90=per90(pl.col("assists")),
            goal_contributions_per90=per90(pl.col("goals") + pl.col("assists")),
            yellow_cards_per90=per90(pl.col("yellow_cards")),
            red_cards_per90=per90(pl.col("red_cards")),
            european_minute_share=minute_share(pl.col("competition_id").is_in(EUROPEAN_COMPETITIONS)),
            minutes_last_365=(_MINUTES * within(YEAR, _VALUATION_DATE)).sum(),
            days_since_last_match=(_VALUATION_DATE - pl.col("date")).min().dt.total_days(),
            current_club_minute_share=minute_share(pl.col("player_club_id") == pl.col("club_id")),
        )
        .collect()
    )


def club_form(players: pl.DataFrame, matches: Matches) -> pl.DataFrame:
    """Return the league points a game of each player's club, in the year to his valuation."""
    result = (pl.col("goals_for") - pl.col("goals_against")).sign()
    points = result.replace_strict({1: 3, 0: 1, -1: 0}, default=None)
    near = matches.league_results.filter(near_valuations(players, YEAR))
    results = near.select("club_id", "date", points=points).drop_nulls()
    club_and_day = ["club_id", "valuation_date"]
    form = (
        players.select(club_and_day)
        .unique()
        .join(results, on="club_id")
        .filter(within(YEAR, _VALUATION_DATE))
        .group_by(club_and_day)
        .agg(club_points_per_game=pl.col("points").sum() / pl.len())
    )
    return players.join(form, on=club_and_day).drop(club_and_day)


def per90(count: pl.Expr) -> pl.Expr:
    return 90 * count.sum() / _MINUTES.sum()


def minute_share(chosen: pl.Expr) -> pl.Expr:
    return (_MINUTES * chosen).sum() / _MINUTES.sum()
