"""The enriched model's rows: the published features, and what a player's whole record adds to them."""

import polars as pl

from fairvalue_assets.features.career import (
    describe_career,
    describe_form,
    describe_leagues,
    describe_on_pitch,
    games_played,
)
from fairvalue_assets.features.club_standing import describe_clubs
from fairvalue_assets.features.playing import Matches
from fairvalue_assets.features.timeline import Timeline


def enrich(
    published: pl.DataFrame, population: pl.DataFrame, matches: Matches, club_ratings: pl.DataFrame
) -> pl.DataFrame:
    """Return `published` with the enriched features, each row's as of its valuation in `population`."""
    key = [name for name in ("player_id", "snapshot") if name in published]
    players = published.select(*key, "age").join(
        population.select(*key, "club_id", date="valuation_date"), on=key, maintain_order="left"
    )
    played = Timeline.of(games_played(players, matches, club_ratings).collect(), "player_id", players)
    clubs = Timeline.of(club_ratings, "club_id", players)
    time_of_year = (pl.col("date").dt.ordinal_day() - 1) / 366
    parts = [
        describe_clubs(clubs),
        describe_form(played, clubs),
        describe_on_pitch(played),
        describe_leagues(played),
        describe_career(played, players),
        players.select(calendar_year=pl.col("date").dt.year() + time_of_year, time_of_year=time_of_year),
    ]
    return published.hstack([column for part in parts for column in part])
