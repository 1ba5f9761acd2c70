"""Upstream's `games`, `appearances` and `game_events`, from the part of history that it would publish."""

import numpy as np
import polars as pl

from fairvalue_assets.simulation import names
from fairvalue_assets.simulation.fixtures import SECOND_DIVISION
from fairvalue_assets.simulation.matches import History
from fairvalue_assets.simulation.timeline import SEASONS, season_of
from fairvalue_assets.simulation.tournaments import play_tournaments
from fairvalue_assets.simulation.world import World

FIRST_GAME_ID = 3_000_001
DATE = pl.col("day").cast(pl.Date)
GAME_ID = pl.col("game").cast(pl.Int64) + FIRST_GAME_ID


def look_up(column: pl.Series, rows: str) -> pl.Expr:
    """Return the entries of a column of the world's clubs or players, at the row numbers in `rows`."""
    return pl.lit(column).gather(pl.col(rows))


def match_tables(
    rng: np.random.Generator, world: World, history: History, competitions: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    national_games, national_lineups = play_tournaments(rng, world, first_game=len(history.games))
    games = pl.concat([_club_games(rng, world, history), national_games], how="diagonal_relaxed")
    lineups = (
        pl.concat([_club_lineups(world, history), national_lineups], how="diagonal_relaxed")
        .with_columns(
            day=look_up(games["day"], "game"),
            competition_id=look_up(games["competition_id"], "game"),
            player_id=look_up(world.players["player_id"], "player"),
        )
        .sort("day", "game", "player_id")
    )
    return {
        "games": _games(rng, games.filter(pl.col("competition_id") != SECOND_DIVISION), competitions),
        "appearances": _appearances(world, lineups),
        "game_events": _game_events(rng, world, lineups),
    }


def _club_games(rng: np.random.Generator, world: World, history: History) -> pl.DataFrame:
    games, clubs = history.games, world.clubs
    sides = [
        look_up(clubs[name], side).alias(f"{side}_{name}")
        for side in ("home", "away")
        for name in ("club_id", "club_name", "coach")
    ]
    return games.with_columns(
        *sides,
        season=season_of(games["day"].to_numpy()),
        stadium=look_up(clubs["town"], "home") + " Arena",
        attendance=(look_up(clubs["seats"], "home") * rng.beta(8, 2, len(games))).cast(pl.Int64),
    )


def _club_lineups(world: World, history: History) -> pl.DataFrame:
    """Return the line-ups of covered top-flight clubs alone, so a cup game may list one side or none."""
    lineups = history.lineups
    listed = history.top_flight & world.clubs["covered"].to_numpy()
    seasons = season_of(lineups["day"].to_numpy()) - SEASONS.start
    return lineups.filter(listed[seasons, lineups["club"].to_numpy()]).with_columns(
        club_id=look_up(world.clubs["club_id"], "club"), club_name=look_up(world.clubs["club_name"], "club")
    )


def _games(rng: np.random.Generator, games: pl.DataFrame, competitions: pl.DataFrame) -> pl.DataFrame:
    kind = pl.col("competition_id").replace_strict(competitions["competition_id"], competitions["type"])
    return games.sort("day", "game").select(
        GAME_ID.alias("game_id"),
        "competition_id",
        "season",
        round=pl.when(kind == "domestic_league")
        .then(pl.format("{}. Matchday", "round"))
        .otherwise(pl.format("Round {}", "round")),
        date=DATE,
        home_club_id="home_club_id",
        away_club_id="away_club_id",
        home_club_goals="home_goals",
        away_club_goals="away_goals",
        home_club_position=pl.lit(None, pl.Int64),
        away_club_position=pl.lit(None, pl.Int64),
        home_club_manager_name="home_coach",
        away_club_manager_name="away_coach",
        stadium="stadium",
        attendance="attendance",
        referee=names.full_names(rng, 200).gather(rng.integers(200, size=len(games))),
        url=pl.lit(None, pl.String),
        home_club_formation=pl.lit("4-3-3"),
        away_club_formation=pl.lit("4-3-3"),
        home_club_name="home_club_name",
        away_club_name="away_club_name",
        aggregate=pl.format("{}:{}", "home_goals", "away_goals"),
        competition_type=kind,
    )


def _appearances(world: World, lineups: pl.DataFrame) -> pl.DataFrame:
    return lineups.select(
        pl.format("{}_{}", GAME_ID, "player_id").alias("appearance_id"),
        GAME_ID.alias("game_id"),
        "player_id",
        pl.col("club_id").alias("player_club_id"),
        look_up(world.clubs["club_id"].gather(world.last_club), "player").alias("player_current_club_id"),
        DATE.alias("date"),
        look_up(world.players["name"], "player").alias("player_name"),
        "competition_id",
        pl.col("yellow_cards", "red_cards", "goals", "assists").cast(pl.Int64),
        minutes_played=pl.col("minutes").cast(pl.Int64),
    )


def _game_events(rng: np.random.Generator, world: World, lineups: pl.DataFrame) -> pl.DataFrame:
    def events(count: str, kind: str, description: str) -> pl.DataFrame:
        rows = lineups[np.repeat(np.arange(len(lineups)), lineups[count])]
        minutes = rng.integers(rows["on"].to_numpy(), rows["off"].to_numpy()) + 1
        return rows.with_columns(
            minute=pl.col("off") if count == "red_cards" else minutes,
            type=pl.lit(kind),
            description=pl.lit(description),
        )

    substitutions = lineups.filter(pl.col("replaces") >= 0).with_columns(
        minute="on",
        type=pl.lit("Substitutions"),
        description=pl.lit(", Tactical"),
        player_id=look_up(world.players["player_id"], "replaces"),
        player_in_id="player_id",
    )
    kinds = [
        substitutions,
        events("goals", "Goals", ", Right-footed shot"),
        events("yellow_cards", "Cards", "Yellow card, Foul"),
        events("red_cards", "Cards", "Red card, Serious foul"),
    ]
    return (
        pl.concat(kinds, how="diagonal_relaxed")
        .sort("day", "game", "minute", maintain_order=True)
        .select(
            pl.format("{}_{}", GAME_ID, pl.int_range(pl.len())).alias("game_event_id"),
            DATE.alias("date"),
            GAME_ID.alias("game_id"),
            "minute",
            "type",
            "club_id",
            "club_name",
            "player_id",
            "description",
            "player_in_id",
            player_assist_id=pl.lit(None, pl.Int64),
        )
    )
