"""Which leagues both years cover alike. A change in what the release covers is no drift."""

from datetime import date, timedelta

import polars as pl

from fairvalue_assets.features.folds import FEWEST_PLAYERS
from fairvalue_assets.league_names import LEAGUE_NAMES
from fairvalue_assets.population.football import WINDOW, YEAR
from fairvalue_assets.sources.leagues import recorded_days

LEFT_OUT = ("new", "gone", "short record")  # the reasons
NEW, GONE, SHORT = LEFT_OUT
_IN_WORDS = {NEW: "as new", GONE: "as gone", SHORT: "for a record that covers one year's window only in part"}
# A record that starts this late, or stops this early, may have missed only a break between seasons.
# Some leagues' records lack the games after their split, and stop in March.
_LATE_START, _EARLY_STOP = timedelta(days=100), timedelta(days=150)


def compare_leagues(
    reference: pl.DataFrame, current: pl.DataFrame, appearances: pl.DataFrame, snapshot: date
) -> pl.DataFrame:
    """Return a row for each league: its players in each year, and why it is left out, if it is."""
    days = recorded_days(appearances)
    then = _coverage(reference, days, snapshot - YEAR).rename({"players": "reference_players"})
    now = _coverage(current, days, snapshot).rename({"players": "current_players"})
    return then.join(now, on="league", how="full", coalesce=True, suffix="_now").select(
        "league",
        pl.col("reference_players", "current_players").fill_null(0),
        left_out=pl.when(pl.col("reference_players").is_null())
        .then(pl.lit(NEW))
        .when(pl.col("current_players").is_null() | pl.col("stops_early_now"))
        .then(pl.lit(GONE))
        .when(pl.any_horizontal("starts_late", "stops_early", "starts_late_now"))
        .then(pl.lit(SHORT)),
    )


def _coverage(population: pl.DataFrame, days: pl.DataFrame, day: date) -> pl.DataFrame:
    """Return each league's players, and whether its record misses part of the median valuation's window."""
    valued = pl.lit(population.select(pl.median("valuation_date").cast(pl.Date)).item(), pl.Date)
    records = (
        days.filter(pl.col("date") <= day)
        .group_by("league")
        .agg(
            starts_late=pl.min("date") > valued - WINDOW + _LATE_START,
            stops_early=pl.max("date") < valued - _EARLY_STOP,
        )
    )
    return population.group_by("league").len("players").join(records, on="league", how="left")


def compared(leagues: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of `drift_leagues` on which drift is judged."""
    return leagues.filter(pl.col("left_out").is_null())


def can_be_judged(leagues: pl.DataFrame) -> bool:
    """Return whether the compared leagues hold enough players in each year."""
    totals = compared(leagues).select("reference_players", "current_players").sum().row(0)
    return min(totals) >= FEWEST_PLAYERS


def describe_scope(leagues: pl.DataFrame) -> list[str]:
    """Return sentences on what drift is judged on and what is left out; none if every league is compared."""
    kept = compared(leagues)
    if kept.height == leagues.height:
        return []
    players = f"{kept['current_players'].sum():,} of {leagues['current_players'].sum():,} players"
    scope = f"Judged on what both years cover: {kept.height} of {leagues.height} leagues, with {players}."
    return [scope, *describe_left_out(leagues)]


def describe_left_out(leagues: pl.DataFrame) -> list[str]:
    """Return a sentence for each reason for which a league is left out, naming the leagues."""
    sentences = []
    for reason, words in _IN_WORDS.items():
        names = leagues.filter(left_out=reason)["league"].replace(LEAGUE_NAMES).sort()
        if len(names):
            sentences.append(f"Left out {words}: {', '.join(names)}.")
    return sentences
