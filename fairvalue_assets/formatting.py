"""How figures are written for people: percentages, euros, intervals, and names close to a mistyped one.

Every command imports this, so it needs only the standard library.
"""

import math
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

# The columns of an estimate with its 95% interval, in every table that has one.
INTERVAL_COLUMNS = ("estimate", "ci_low", "ci_high")
# What the two ends add to the name of an asset's key number.
INTERVAL_SUFFIXES = ("_ci_low", "_ci_high")


def percent(log_points: float, spec: str = ".0%") -> str:
    """Return a difference of logs as a percentage, in the format `spec`: 0.4 is "49%"."""
    return format(math.expm1(log_points), spec)


def signed_percent(log_points: float, digits: int = 1) -> str:
    """Return a difference of logs as a rise or fall: 0.4 is "+49.2%". What rounds to zero has no sign."""
    share = round(math.expm1(log_points), digits + 2)
    sign = "+" if share else ""
    return f"{share:{sign}z.{digits}%}"


def whole_percent(change: float | None) -> str:
    """Return a change that is already in percent, rounded: 12.4 is "+12%". A missing one is blank."""
    if change is None:
        return ""
    rounded = round(change)
    return f"{rounded:+}%" if rounded else "0%"


def with_interval(row: Mapping[str, Any], digits: int = 0) -> str:
    """Return a row's estimate and interval, which are in logs, as "+12% (95% interval +5% to +20%)"."""
    estimate, low, high = (signed_percent(row[column], digits) for column in INTERVAL_COLUMNS)
    return f"{estimate} (95% interval {low} to {high})"


def interval_names(name: str) -> list[str]:
    """Return the names of a key number and of its interval's two ends."""
    return [name, *(name + suffix for suffix in INTERVAL_SUFFIXES)]


def interval_numbers(name: str, row: Mapping[str, Any]) -> dict[str, Any]:
    """Return a row's estimate and interval as key numbers: `name`, `name_ci_low` and `name_ci_high`."""
    return {key: row[column] for key, column in zip(interval_names(name), INTERVAL_COLUMNS, strict=True)}


def millions(value_eur: float, spec: str = ".1f") -> str:
    """Return an amount in millions of euros, in the format `spec`: "€2.5M"."""
    return f"€{value_eur / 1e6:{spec}}M"


def euros(value_eur: float | None) -> str:
    """Return an amount in the unit that suits it: "€750k", "€2.50M" or "€45.0M". A missing one is blank."""
    if value_eur is None:
        return ""
    if value_eur >= 10_000_000:
        return millions(value_eur, ",.1f")
    if value_eur >= 999_500:  # which would otherwise be "€1000k"
        return millions(value_eur, ",.2f")
    return f"€{value_eur / 1e3:.0f}k"


def close_names(name: str, known: Collection[str], cutoff: float = 0.6) -> list[str]:
    """Return up to three known names that `name` may be a misspelling of, the closest first."""
    return get_close_matches(name, known, cutoff=cutoff)


def no_such(kind: str, name: str, known: Collection[str], *, or_list_all: bool = True) -> str:
    """Return the message for an unknown name. It offers the close names, or failing those, every name."""
    offered = close_names(name, known)
    if not offered and or_list_all:
        offered = list(known)
    advice = f" Try: {', '.join(offered)}." if offered else ""
    return f"There is no {kind} {name!r}.{advice}"


def listed(words: list[str]) -> str:
    """Return the words as "a, b and c"."""
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} and {words[-1]}"
