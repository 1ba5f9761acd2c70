"""Enriched features of a player's club: its results, crowds and squad by his valuation date."""

import polars as pl

from fairvalue_assets.features.timeline import Timeline, ratio

_IN_LEAGUE, _IN_EUROPE = pl.col("in_league"), pl.col("in_europe")


def describe_clubs(clubs: Timeline) -> pl.DataFrame:
    """Return the `ClubStanding` and `Squad` features."""
    recent = clubs.decayed_sums(
        180,
        games=_IN_LEAGUE,
        scored=_IN_LEAGUE * pl.col("goals_for"),
        conceded=_IN_LEAGUE * pl.col("goals_against"),
        surprise=_IN_LEAGUE * pl.col("surprise"),
        europe=_IN_EUROPE,
    )
    lasting = clubs.decayed_sums(
        900, games=_IN_LEAGUE, europe=_IN_EUROPE, champions=pl.col("competition_id") == "CL"
    )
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
        club_league_games_recent=clubs.decayed_sums(365, games=_IN_LEAGUE)["games"],
        club_european_games_recent=recent["europe"],
        club_european_games=lasting["europe"],
        club_champions_league_games=lasting["champions"],
    )
