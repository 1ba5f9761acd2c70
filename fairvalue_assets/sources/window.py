"""Which dates a release can serve, and which of its findings concern one date."""

from datetime import date, timedelta

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.league_names import LEAGUE_NAMES
from fairvalue_assets.sources.leagues import record_starts
from fairvalue_assets.sources.schemas import WindowSchema

# Words of the messages in `release_health`.
USABLE = "snapshots can be taken between these dates"
SPARED = ", which would stop any release but the pinned one"
VALUATION_WINDOW = timedelta(365)
# The oldest valuation that counts is described by the 730 days before it.
MATCH_WINDOW = VALUATION_WINDOW + timedelta(730)
# A year of transfers is read before each valuation, and so is the profile of whoever played then.
_WINDOWS = {
    "player_valuations": VALUATION_WINDOW,
    "players": 2 * VALUATION_WINDOW,
    "transfers": 2 * VALUATION_WINDOW,
}
_SHOWN = 6


def usable_range(
    appearances: pl.DataFrame, valuations: pl.DataFrame, competitions: pl.DataFrame
) -> tuple[date, date]:
    """Return the first and last usable snapshot dates.

    They run from a year after the first league appearance to the last game or valuation, whichever is later.
    """
    start = record_starts(appearances, competitions).select(pl.min("start")).item()
    if start is None:
        raise UserError("The release covers no league: no appearance is in a `domestic_league` competition.")
    first, last = valuations.select(first=pl.min("date"), last=pl.max("date")).row(0)
    _, last_game = days_of_play(appearances)
    return max(start + VALUATION_WINDOW, first), max(last, last_game)


def days_of_play(appearances: pl.DataFrame) -> tuple[date, date]:
    """Return the first and the last day with appearances. A day with one stray row does not count."""
    busy = appearances["date"].value_counts().filter(pl.col("count") > 1)
    return busy.select(first=pl.min("date"), last=pl.max("date")).row(0)


def why_outside(day: date, first: date, last: date) -> str | None:
    """Return why the date is not in this usable range, or None if it is."""
    if first > last:
        return f"The release is too short: it needs a year of appearances before its last day, {last}."
    if first <= day <= last:
        return None
    reason = "is after the last valuation or game" if day > last else "has under a year of matches before it"
    return f"{day} {reason} in this release. Usable snapshot dates run from {first} to {last}."


def why_unusable(day: date, health: pl.DataFrame, *, accept_damage: bool = False) -> str | None:
    """Return why no population can be built at this date, or None. `health` is `release_health`."""
    first, last = health.filter(message=USABLE).select("first_date", "last_date").row(0)
    if outside := why_outside(day, first, last):
        return outside
    damage = window_flags(day, health).filter(severity="damage")
    if damage.height and not accept_damage:
        return (
            f"The release is damaged inside the window of {day}: {describe(damage)}. "
            "Use another release or date, or accept the damage with --set accept_damage=true."
        )
    return None


def window_flags(day: date, health: pl.DataFrame) -> pl.DataFrame:
    """Return the findings that touch the days which this snapshot reads."""
    first_days = {table: day - window for table, window in _WINDOWS.items()}
    opens = pl.col("table").replace_strict(first_days, default=day - MATCH_WINDOW, return_dtype=pl.Date)
    return health.filter(
        pl.col("severity") != "note",
        (pl.col("first_date") <= day).fill_null(True),
        (pl.col("last_date") > opens).fill_null(True),
    ).select(*WindowSchema.dtypes())


def describe(findings: pl.DataFrame) -> str:
    """Return the findings in words: each fault once, with its leagues and seasons, the latest first."""
    season = pl.format("{}-{}", "season", ((pl.col("season") + 1) % 100).cast(pl.String).str.zfill(2))
    # With its code, by which the faulty rows are found in the files.
    league = pl.col("league").replace({code: f"{name} ({code})" for code, name in LEAGUE_NAMES.items()})
    faults = (
        findings.sort("season", "league", descending=[True, False], nulls_last=True)
        .group_by("table", "column", "message", maintain_order=True)
        .agg(pl.concat_str(league, season, separator=" ", ignore_nulls=True).unique(maintain_order=True))
        .sort("table", "column", "message")
    )
    parts = []
    for table, column, message, places in faults.iter_rows():
        part = f"{_join_first_few(places, ', ')} in {table}, {message}".lstrip()
        parts.append(f"{part} (column {column})" if column else part)
    text = _join_first_few(parts, "; ")
    return f"{text} in release_health" if len(parts) > _SHOWN else text


def describe_coverage(partial: pl.DataFrame) -> str:
    """Return, in words, the leagues whose record starts or ends inside a window."""
    named = partial.select(pl.col("league").replace(LEAGUE_NAMES), "message").sort("league", "message")
    return ", ".join(f"{league} ({message.removeprefix('the record ')})" for league, message in named.rows())


def _join_first_few(parts: list[str], separator: str) -> str:
    more = [f"and {len(parts) - _SHOWN} more"] if len(parts) > _SHOWN else []
    return separator.join(parts[:_SHOWN] + more)
