"""Playing the seasons: injuries, line-ups, substitutions, goals and cards, in every division."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fairvalue_assets.simulation.fixtures import SECOND_DIVISION, promote_and_relegate, schedule
from fairvalue_assets.simulation.timeline import SEASONS, WINDOW_DAYS
from fairvalue_assets.simulation.world import SQUAD, World

# How many players of each position start, and how many of those are replaced.
FORMATION = {"Goalkeeper": (1, 0), "Defender": (4, 1), "Midfield": (3, 1), "Attack": (3, 2)}
# A position's relative rates of goals and assists.
OUTPUT = {
    "Goalkeeper": (0.0, 0.02),
    "Centre-Back": (0.4, 0.2),
    "Left-Back": (0.3, 1.0),
    "Right-Back": (0.3, 1.0),
    "Defensive Midfield": (0.5, 0.6),
    "Central Midfield": (1.0, 1.2),
    "Attacking Midfield": (2.0, 2.0),
    "Left Winger": (2.5, 1.9),
    "Right Winger": (2.5, 1.9),
    "Centre-Forward": (4.2, 1.3),
}
INJURY_CHANCE_PER_PERIOD = 0.3


@dataclass(frozen=True)
class History:
    games: pl.DataFrame  # `game` is the row number
    lineups: pl.DataFrame  # a row per player on the pitch, from minute `on` to minute `off`
    injuries: pl.DataFrame
    top_flight: np.ndarray  # true at [season number, club]


def play_seasons(rng: np.random.Generator, world: World) -> History:
    ladders = [np.flatnonzero(world.clubs["league"] == number) for number in range(len(world.leagues))]
    divisions = [SECOND_DIVISION, *(league.id for league in world.leagues)]
    top_flight = np.zeros((len(SEASONS), len(world.clubs)), dtype=bool)
    games: list[pl.DataFrame] = []
    lineups, injuries = [], []
    for season in range(len(SEASONS)):
        for league, ladder in zip(world.leagues, ladders, strict=True):
            top_flight[season, ladder[: league.clubs]] = True
        for period in (2 * season, 2 * season + 1):
            fixtures = schedule(rng, world, ladders, period)
            fixtures = fixtures.with_columns(game=np.arange(len(fixtures)) + sum(map(len, games)))
            injuries.append(_injure(rng, world, period))
            results, sheets = _play(rng, world, fixtures, injuries[-1], period)
            games.append(results)
            lineups.append(sheets)
        league_games = pl.concat(games[-2:]).filter(pl.col("competition_id").is_in(divisions))
        points = _points(league_games, len(world.clubs))
        ladders = [
            promote_and_relegate(ladder, league.clubs, points)
            for league, ladder in zip(world.leagues, ladders, strict=True)
        ]
    return History(pl.concat(games), pl.concat(lineups), pl.concat(injuries), top_flight)


def points_won(scored: pl.Expr, conceded: pl.Expr) -> pl.Expr:
    return 3 * (scored > conceded) + (scored == conceded)


def _points(games: pl.DataFrame, club_count: int) -> np.ndarray:
    home, away = pl.col("home_goals"), pl.col("away_goals")
    won = games.select(home=points_won(home, away), away=points_won(away, home))
    return np.sum([np.bincount(games[side], won[side], club_count) for side in ("home", "away")], axis=0)


def _injure(rng: np.random.Generator, world: World, period: int) -> pl.DataFrame:
    """Return a period's injuries: at most one spell a player, over by the next window."""
    players = world.squads[period].ravel()
    players = players[rng.random(len(players)) < INJURY_CHANCE_PER_PERIOD]
    opens, closes = WINDOW_DAYS[period : period + 2]
    hurt = rng.integers(opens, closes - 25, len(players))
    fit = np.minimum(hurt + 3 + rng.lognormal(2.9, 0.9, len(players)).astype(int), closes - 1)
    return pl.DataFrame({"player": players, "hurt": hurt, "fit": fit})


def _play(
    rng: np.random.Generator, world: World, fixtures: pl.DataFrame, injuries: pl.DataFrame, period: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return results and line-ups. Arrays have a row per side: the home sides, then the away sides."""
    count = len(fixtures)
    clubs = np.concatenate([fixtures["home"], fixtures["away"]])
    days = np.tile(fixtures["day"], 2)[:, None]
    squads = world.squads[period, clubs]

    ages = (WINDOW_DAYS[period] - world.players["born"].to_numpy()) / 365.25
    ability = world.players["talent"].to_numpy() - 0.008 * (ages - 27) ** 2
    favour = ability + rng.normal(0, 0.3, len(ability))
    hurt_on = np.zeros(len(ability), dtype=int)
    fit_on = np.zeros(len(ability), dtype=int)
    hurt_on[injuries["player"]] = injuries["hurt"]
    fit_on[injuries["player"]] = injuries["fit"]
    is_injured = (hurt_on[squads] <= days) & (days <= fit_on[squads])
    favour_on_the_day = favour[squads] + rng.gumbel(0, 0.42, squads.shape)
    favour_on_the_day[is_injured] -= 99  # picked only if no one else is left
    places, on, off = _pick_teams(rng, favour_on_the_day)
    players = np.take_along_axis(squads, places, axis=1)
    minutes = off - on

    strength = np.average(ability[players], weights=minutes, axis=1)
    opponents_strength = np.roll(strength, count)
    home_advantage = np.repeat([0.35, -0.35], count)
    advantage = strength - opponents_strength + home_advantage
    team_goals = rng.poisson(1.3 * np.exp(0.33 * advantage.clip(-3, 3)))
    involvement = minutes * np.exp(world.players["flair"].to_numpy() + 0.3 * ability)[players]
    scoring, creating = np.array([OUTPUT[sub_position] for _, sub_position in SQUAD]).T
    scoring_share = _shares(involvement * scoring[places])
    creating_share = _shares(involvement * creating[places])

    by_player = {
        "game": np.tile(fixtures["game"], 2)[:, None],
        "day": days,
        "club": clubs[:, None],
        "scored": team_goals[:, None],
        "conceded": np.roll(team_goals, count)[:, None],
        "player": players,
        "on": on,
        "off": off,
        "minutes": minutes,
        "replaces": _replaced_players(players, off),
        "goals": rng.multinomial(team_goals, scoring_share),
        "assists": rng.multinomial(rng.binomial(team_goals, 0.72), creating_share),
        "yellow_cards": rng.binomial(2, minutes / 90 * 0.085),
        # Only those who finish the game are sent off, in its last minute, so that minutes still add up.
        "red_cards": rng.binomial(1, np.where(off == 90, 0.005, 0)),
    }
    lineups = {
        name: np.broadcast_to(column, players.shape).astype(np.int32).ravel()
        for name, column in by_player.items()
    }
    results = fixtures.with_columns(home_goals=team_goals[:count], away_goals=team_goals[count:])
    return results, pl.DataFrame(lineups)


def _pick_teams(rng: np.random.Generator, favour: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the squad places of those who play, and their minutes on and off.

    The columns are those who play the whole game, then those who are replaced, then their substitutes.
    """
    stay, leave, enter = [], [], []
    for position, (starters, changes) in FORMATION.items():
        places = np.flatnonzero([place_position == position for place_position, _ in SQUAD])
        ranked = places[np.argsort(-favour[:, places], axis=1, kind="stable")]
        stay.append(ranked[:, : starters - changes])
        leave.append(ranked[:, starters - changes : starters])
        enter.append(ranked[:, starters : starters + changes])
    team = np.hstack(stay + leave + enter)
    changed_at = rng.integers(46, 89, np.hstack(enter).shape)
    on, off = np.zeros_like(team), np.full_like(team, 90)
    n_changes = changed_at.shape[1]
    off[:, 11 - n_changes : 11] = changed_at
    on[:, 11:] = changed_at
    return team, on, off


def _replaced_players(players: np.ndarray, off: np.ndarray) -> np.ndarray:
    """Return, for each substitute, the player whom he came on for; -1 for a starter."""
    replaced = np.full_like(players, -1)
    replaced[:, 11:] = players[off < 90].reshape(len(players), -1)
    return replaced


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=1, keepdims=True)
