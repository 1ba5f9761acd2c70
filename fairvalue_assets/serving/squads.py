"""Today's estimates as lists: a club's squad, a league, and the movers."""

import polars as pl

from fairvalue_assets.league_names import LEAGUE_COUNTRIES
from fairvalue_assets.serving.answers import CurrentEstimate
from fairvalue_assets.serving.directory import NotFound, PlayerDirectory
from fairvalue_assets.serving.spellings import league_code

NOT_BUILT = (
    "These results hold no estimates as of the snapshot. `fairvalue run` adds them, "
    "with squads, movers and each player's history."
)
_MOVE = pl.col("tracker_eur") - pl.col("last_value_eur")


def today(directory: PlayerDirectory) -> pl.DataFrame | None:
    """Return everyone now playing, or None if these results lack their estimates."""
    if (stored := directory.results.optional("current_estimates")) is None:
        return None
    facts = directory.players.select("player_id", "position", "born", "last_played_on", "whereabouts")
    return (
        stored.join(facts, on="player_id")
        .with_columns(move_eur=_MOVE, move_percent=(100 * _MOVE / pl.col("last_value_eur")).round(1))
        .select(*CurrentEstimate.model_fields)
    )


def of_club_or_league(
    players: pl.DataFrame, directory: PlayerDirectory, club: str | None, league: str | None
) -> pl.DataFrame:
    """Return the players of the club and the league that were typed. Either may be left out."""
    if league is not None:
        players = players.filter(league=_league(league, dict(players["league", "league_name"].rows())))
    if club is not None:
        players = players.filter(club_id=directory.identify_club(club))
    return players


def dearest_first(players: pl.DataFrame) -> pl.DataFrame:
    return players.sort(-pl.coalesce("last_value_eur", "blind_eur"), -pl.col("blind_eur"), "player_id")


def largest_moves_first(players: pl.DataFrame) -> pl.DataFrame:
    """Return those with an expected move, by its size in euros: in percent, the cheapest would all lead."""
    return players.drop_nulls("move_eur").sort(-pl.col("move_eur").abs(), "player_id")


def _league(typed: str, covered: dict[str, str]) -> str:
    """Return the code of the league that was typed as a code, a name or a country."""
    for code in covered:
        if league_code(typed) in (code, LEAGUE_COUNTRIES.get(code, code).upper()):
            return code
    known = ", ".join(f"{name} ({code})" for code, name in sorted(covered.items()))
    raise NotFound(f"No league {typed!r} is covered here, only {known}.")
