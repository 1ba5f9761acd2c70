"""The study's fixed terms: tiers, windows, and whose games count."""

from datetime import timedelta

import numpy as np
import polars as pl

from fairvalue_assets.sources.vocabulary import NATIONAL_TEAM_COMPETITIONS

STEPS = ("in_release", "valued", "in_covered_league", "eligible")  # of the funnel

TIERS = ("Emerging", "Established", "Elite", "World Class")
TIER_FLOORS_EUR = (2_000_000, 10_000_000, 30_000_000)  # of every tier but the first
NEXT_TIER_LOGS = np.log([*TIER_FLOORS_EUR, np.inf])

YEAR = timedelta(days=365)
WINDOW = timedelta(days=730)  # the games that describe a player, counted back from his valuation
FOR_A_CLUB = ~pl.col("competition_id").is_in(NATIONAL_TEAM_COMPETITIONS)  # of an appearance


def tier_ranks(values_eur: np.ndarray) -> np.ndarray:
    """Return the index in TIERS of each value's tier. A value on a floor is in the tier that it starts."""
    return np.searchsorted(TIER_FLOORS_EUR, values_eur, side="right")


def tier_of(values_eur: np.ndarray | pl.Series) -> pl.Series:
    """Return the name of each value's tier, or null where the value is missing."""
    values = np.asarray(values_eur, dtype=float)
    names = pl.Series(TIERS).gather(tier_ranks(values))
    return names.scatter(np.flatnonzero(np.isnan(values)), None)


def within(span: timedelta, end: pl.Expr) -> pl.Expr:
    """Return whether a row's `date` is in (end − span, end]."""
    return pl.col("date").is_between(end - span, end, closed="right")


def near_valuations(players: pl.DataFrame, span: timedelta) -> pl.Expr:
    """Return whether a row may be within `span` before any of these valuations. It keeps a join small."""
    first = pl.lit(players["valuation_date"].min(), pl.Date)
    last = pl.lit(players["valuation_date"].max(), pl.Date)
    return pl.col("date").is_between(first - span, last)


def age_on(day: pl.Expr) -> pl.Expr:
    return (day - pl.col("date_of_birth")).dt.total_days() / 365.25


def club_appearances(appearances: pl.DataFrame) -> pl.DataFrame:
    return appearances.filter(FOR_A_CLUB)


def window_appearances(players: pl.DataFrame, appearances: pl.DataFrame) -> pl.DataFrame:
    """Return each player's club appearances in the window to his `valuation_date`, beside his columns."""
    near = club_appearances(appearances.filter(near_valuations(players, WINDOW)))
    return near.join(players, on="player_id").filter(within(WINDOW, pl.col("valuation_date")))


def club_games(games: pl.DataFrame) -> pl.DataFrame:
    """Return each game twice, once from each side, in order of date."""
    sides = [
        games.select(
            "game_id",
            "competition_id",
            "season",
            "date",
            "attendance",
            at_home=pl.lit(us == "home"),
            club_id=f"{us}_club_id",
            opponent_id=f"{them}_club_id",
            goals_for=f"{us}_club_goals",
            goals_against=f"{them}_club_goals",
        )
        for us, them in [("home", "away"), ("away", "home")]
    ]
    return pl.concat(sides).sort("date", "game_id", "club_id")
