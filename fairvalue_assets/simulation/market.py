"""What players are worth, when they are valued, and what clubs pay for them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from fairvalue_assets.simulation.geography import NON_UEFA_COUNTRIES
from fairvalue_assets.simulation.matches import History
from fairvalue_assets.simulation.timeline import SEASONS, WINDOW_DAYS, day_of, period_of, season_of
from fairvalue_assets.simulation.world import World, contract_end_year

TYPICAL_LOG_VALUE = 14.75
TYPICAL_YEAR = {"minutes": 1400, "goals": 2, "assists": 1.5}
POSITION_EFFECTS = {"Goalkeeper": -0.35, "Defender": -0.05, "Midfield": 0.0, "Attack": 0.05}
# Transfermarkt's values move in steps, which widen from each of these amounts.
VALUE_STEPS_EUR = {0: 25_000, 300_000: 50_000, 1e6: 100_000, 3e6: 500_000, 1e7: 1_000_000, 4e7: 5_000_000}
SALE_SHARE, UNKNOWN_FEE_SHARE, LOAN_RETURN_SHARE = 0.45, 0.1, 0.3


class Premium(NamedTuple):
    """Added to the log values of these players."""

    non_uefa: float
    uefa_foreign: float


def value_players(rng: np.random.Generator, world: World, history: History, premium: Premium) -> pl.DataFrame:
    """Return valuations: of nearly everyone in December and in June, and of many in one other week."""
    count = len(world.players)
    waves = []
    for season in SEASONS:
        for last_day, weeks, share in (
            (day_of(season, 12, 27), 4, 0.92),
            (day_of(season + 1, 6, 12), 3, 0.95),
            (day_of(season + 1, 6, 12), 50, 0.6),
        ):
            wave = pl.DataFrame(
                {"player": np.arange(count), "day": last_day - 7 * rng.integers(weeks, size=count)}
            )
            waves.append(wave.filter(rng.random(count) < share))
    players, days = pl.concat(waves).unique().sort("day", "player").to_numpy().T
    clubs = world.club_of[period_of(days), players]
    moments = pl.DataFrame({"player": players, "day": days, "club": clubs}).filter(pl.col("club") >= 0)
    return moments.with_columns(value=_rounded(_worth(rng, world, history, moments, premium)))


def transfer_players(
    rng: np.random.Generator, world: World, history: History, premium: Premium
) -> pl.DataFrame:
    """Return every change of club. A loan or a free transfer has a fee of 0, as upstream."""
    before, after = world.club_of[:-1], world.club_of[1:]
    periods, players = np.nonzero((before != after) & (before >= 0) & (after >= 0))
    moves = pl.DataFrame(
        {
            "player": players,
            "day": WINDOW_DAYS[periods + 1],
            "club": before[periods, players],
            "to_club": after[periods, players],
        }
    )
    worth = _worth(rng, world, history, moves, premium)
    moves = moves.with_columns(
        value=_rounded(worth),
        price=_rounded(worth * rng.lognormal(0.05, 0.4, len(moves))),
        kind=rng.random(len(moves)),
    ).with_columns(
        fee=pl.when(pl.col("kind") < SALE_SHARE)
        .then("price")
        .when(pl.col("kind") >= SALE_SHARE + UNKNOWN_FEE_SHARE)
        .then(0)
    )
    loan_returns = moves.filter(
        pl.col("day") == WINDOW_DAYS[-1], pl.col("kind") > 1 - LOAN_RETURN_SHARE
    ).with_columns(day=pl.col("day") + 364, club="to_club", to_club="club")
    return pl.concat([moves, loan_returns]).drop("price", "kind")


def _worth(
    rng: np.random.Generator, world: World, history: History, moments: pl.DataFrame, premium: Premium
) -> np.ndarray:
    """Return each player's unrounded value on a day, at a club. Citizenship enters only by `premium`."""
    players = world.players[moments["player"]]
    days, clubs = moments["day"].to_numpy(), moments["club"].to_numpy()
    seasons = season_of(days)
    age = (days - players["born"].to_numpy()) / 365.25
    year = _past_year(history.lineups, moments, players["joined"].to_numpy())
    in_top_flight = history.top_flight[np.minimum(seasons, SEASONS[-1]) - SEASONS.start, clubs]
    log_value = (
        TYPICAL_LOG_VALUE
        + 0.45 * players["talent"].to_numpy()
        + 0.58 * world.clubs["stature"].to_numpy()[clubs]
        - np.where(in_top_flight, 0, 0.3)
        + np.interp(age, [16, 21, 25, 28, 31, 34, 40], [0.2, 0.55, 0.4, 0.05, -0.55, -1.3, -2.3])
        + players["position"].replace_strict(POSITION_EFFECTS).to_numpy()
        + 0.55 * np.log((year["minutes"] + 400) / (TYPICAL_YEAR["minutes"] + 400))
        + 0.2 * np.log((year["goals"] + 0.7 * year["assists"] + 3) / 6)
        + 0.06 * (contract_end_year(players, seasons) - seasons - 2.5)
        + players["reputation"].to_numpy()
        + rng.normal(0, 0.15, len(moments))
    )
    # The very best are worth less than the sum of their parts: the richest buyers' budgets run out.
    log_value -= 0.5 * (log_value - np.log(7e7)).clip(0)
    citizenship = players["citizenship"]
    host = pl.Series([league.country for league in world.leagues]).gather(world.clubs["league"].gather(clubs))
    is_non_uefa = citizenship.is_in(list(NON_UEFA_COUNTRIES)).fill_null(False).to_numpy()
    is_uefa_foreign = (citizenship != host).fill_null(False).to_numpy() & ~is_non_uefa
    return np.exp(log_value + premium.non_uefa * is_non_uefa + premium.uefa_foreign * is_uefa_foreign)


def _past_year(lineups: pl.DataFrame, moments: pl.DataFrame, joined: np.ndarray) -> dict[str, np.ndarray]:
    """Return totals over 365 days. Any part of them from before he joined the world counts as typical."""
    key = pl.col("player").cast(pl.Int64) * 100_000 + pl.col("day")  # sorts by player, then by day
    played = lineups.select(*TYPICAL_YEAR, key=key).sort("key")
    ends = moments.select(key).to_series().to_numpy()
    first, last = np.searchsorted(played["key"].to_numpy(), [ends - 365, ends], side="right")
    unseen_share = (1 - (moments["day"].to_numpy() - joined) / 330).clip(0)
    totals = {}
    for name, typical in TYPICAL_YEAR.items():
        running = np.concatenate([[0], played[name].to_numpy().cumsum()])
        totals[name] = running[last] - running[first] + unseen_share * typical
    return totals


def _rounded(euros: np.ndarray) -> np.ndarray:
    band = np.digitize(euros, list(VALUE_STEPS_EUR)) - 1
    steps = np.array(list(VALUE_STEPS_EUR.values()))[band]
    return (euros / steps).round().clip(1).astype(np.int64) * steps
