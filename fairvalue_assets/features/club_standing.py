"""Enriched features of a player's club: its results, crowds and squad by his valuation date."""

import polars as pl

from fairvalue_assets.features.timeline import Timeline, ratio

_LEAGUE, _EUROPE = pl.col("in_league"), pl.col("in_europe")


def describe_clubs(clubs: Timeline) -> pl.DataFrame:
    recent = clubs.faded(
        180,
        games=_LEAGUE,
        scored=_LEAGUE * pl.col("goals_for"),
        conceded=_LEAGUE * pl.col("goals_against"),
        surprise=_LEAGUE * pl.col("surprise"),
        europe=_EUROPE,
    )
    lasting = clubs.faded(900, games=_LEAGUE, europe=_EUROPE, champions=pl.col("competition_id") == "CL")
    return clubs.latest(
        "league_level",
        "squad_pedigree",
        "squad_recruitment",
        "squad_age",
        "squad_youth",
        club_rating="rating",
        club_lasting_rating="lasting_rating",
        club_home_crowd="home_crowd",
        club_away_crowd="away_crowd",
    ).with_columns(
        club_momentum=recent["surprise"] / (recent["games"] + 5),
        club_goals_for=ratio(recent["scored"], recent["games"]),
        club_goals_against=ratio(recent["conceded"], recent["games"]),
        club_league_games=lasting["games"],
        club_league_games_recent=clubs.faded(365, games=_LEAGUE)["games"],
        club_european_games_recent=recent["europe"],
        club_european_games=lasting["europe"],
        club_champions_league_games=lasting["champions"],
    )
