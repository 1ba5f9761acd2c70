"""The simulated years. A day is a count from 1970, as in Polars; a period is half a season."""

from datetime import date

import numpy as np


def day_of(year: int, month: int, day: int) -> int:
    return (date(year, month, day) - date(1970, 1, 1)).days


# A season is named for the year in which it starts.
SEASONS = range(2021, 2026)
LAST_VALUATION_DAY = day_of(2026, 6, 12)

# Each period opens with a transfer window. The last has no games: it holds the moves that were
# already known when the release was published.
WINDOW_DAYS = np.array(
    [day for season in SEASONS for day in (day_of(season, 7, 1), day_of(season + 1, 1, 10))]
    + [day_of(SEASONS.stop, 7, 1)]
)


def period_of(days: np.ndarray) -> np.ndarray:
    return np.searchsorted(WINDOW_DAYS, days, side="right") - 1


def season_of(days: np.ndarray) -> np.ndarray:
    return SEASONS.start + period_of(days) // 2


def first_saturday(period: int) -> int:
    """Return the day of a period's first league games."""
    earliest = int(WINDOW_DAYS[period]) + (10 if period % 2 else 45)
    a_saturday = day_of(2000, 1, 1)
    return earliest + (a_saturday - earliest) % 7
