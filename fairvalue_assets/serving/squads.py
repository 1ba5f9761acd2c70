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


def playing_now(directory: PlayerDirectory) -> pl.DataFrame | None:
    """Return everyone now playing, the dearest first, or None if these results lack their estimates."""
    if (stored := directory.results.optional("current_estimates")) is None:
        return None
    facts = directory.players.select("player_id", "position", "born", "last_played_on", "whereabouts")
    return (
        stored.join(facts, on="player_id")
        .with_columns(move_eur=_MOVE, move_percent=(100 * _MOVE / pl.col("last_value_eur")).round(1))
        .sort(-pl.coalesce("last_value_eur", "blind_eur"), -pl.col("blind_eur"), "player_id")
        .select(*CurrentEstimate.model_fields)
    )


def list_players(
    directory: PlayerDirectory, club: str | None, league: str | None, *, movers: bool
) -> pl.DataFrame:
    """Return those of a club or a league, or everyone. With `movers`, the largest expected moves are first.

    Moves are ranked in euros: in percent, the largest would all be of players valued at next to nothing.
    """
    if (players := playing_now(directory)) is None:
        raise NotFound(NOT_BUILT)
    if movers and not players["move_eur"].count():
        raise NotFound("Movers need the tracker, and these results have none: see the `models` setting.")
    if league is not None:
        players = players.filter(league=_league(league, dict(players["league", "league_name"].rows())))
    if club is not None:
        players = players.filter(club_id=directory.identify_club(club))
    if movers:
        return players.drop_nulls("move_eur").sort(-pl.col("move_eur").abs(), "player_id")
    return players


def _league(typed: str, covered: dict[str, str]) -> str:
    """Return the code of the league that was typed as a code, a name or a country."""
    for code in covered:
        if league_code(typed) in (code, LEAGUE_COUNTRIES.get(code, code).upper()):
            return code
    known = ", ".join(f"{name} ({code})" for code, name in sorted(covered.items()))
    raise NotFound(f"No league {typed!r} is covered here, only {known}.")
