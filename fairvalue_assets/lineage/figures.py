"""A number's move in words, in the unit that `run` prints it in."""

import math
from collections.abc import Mapping
from typing import Any

from fairvalue_assets.formatting import INTERVAL_COLUMNS

_LONGEST_CELL = 90
_TABLES_OF_LOG_GAPS = ("group_gaps", "gap_decomposition")
# How a gap in logs begins its name: as a key number, a column, or a row's `metric` or `outcome`.
_LOG_GAPS = (
    "premium_",
    "adjusted_premium",
    "signed_gap",
    "gap_ci_",
    "unstratified_gap",
    "next_value",
    "next_fee",
    "residual",
    "mean_residual",
)
_BESIDE_A_GAP = ("standard_error", "detectable_gap", "uefa_value", "non_uefa_value")
_GAPS_IN_ERROR = ("mae_gap", "rmse_gap")


def is_log_gap(asset: str, name: str, row: Mapping[str, Any] | None = None) -> bool:
    """Return whether a key number, or that column of a `row`, is a difference of logs."""
    if row is None:
        return asset in _TABLES_OF_LOG_GAPS or name.startswith(_LOG_GAPS)
    if name in INTERVAL_COLUMNS:
        measured = str(row.get("metric") or row.get("outcome"))
        return asset in _TABLES_OF_LOG_GAPS or measured.startswith(_LOG_GAPS)
    return name.startswith(_LOG_GAPS)


def number_move(asset: str, name: str, before: Any, after: Any, row: Mapping[str, Any] | None = None) -> str:
    """Return the name and the move of a key number, or of that column of a `row`."""
    if is_log_gap(asset, name, row):
        return f"{name}: {percent_move(before, after)}"
    if row and row.get("metric") in _GAPS_IN_ERROR:
        is_in_logs = name in (*INTERVAL_COLUMNS, *_BESIDE_A_GAP)
    else:
        is_in_logs = name in _BESIDE_A_GAP and is_log_gap(asset, "estimate", row)
    return f"{name}{', in logs' if is_in_logs else ''}: {move(before, after, name)}"


def move(before: Any, after: Any, name: str = "") -> str:
    """Return "before → after (change)", with digits enough to tell the two apart."""
    if not (_is_number(before) and _is_number(after)):
        return f"{_as_short_text(before)} → {_as_short_text(after)}"
    change = after - before
    digits = decimals(change) if isinstance(change, float) else 0
    unit = "€" if name.endswith("_eur") else ""
    if unit and before:
        relative = after / before - 1
        by = f"{relative:+.{decimals(100 * relative, fewest=0)}%}"
    else:
        by = f"{change:+,.{digits}f}"
    return f"{unit}{before:,.{digits}f} → {unit}{after:,.{digits}f} ({by})"


def percent_move(before: float | None, after: float | None) -> str:
    """Return the move of a difference of logs, as "+11.2% → +12.3% (+1.1 points)"."""
    if before is None or after is None:
        return " → ".join("missing" if end is None else f"{math.expm1(end):+z.1%}" for end in (before, after))
    points = (after - before) * points_per_log(before, after)
    digits = decimals(points, fewest=1)
    return (
        f"{math.expm1(before):+z.{digits}%} → {math.expm1(after):+z.{digits}%} ({points:+.{digits}f} points)"
    )


def points_per_log(before: float, after: float) -> float:
    """Return the rate at which parts of this move, in logs, add up to the move in percentage points."""
    change = after - before
    return 100 * math.exp(before) * (math.expm1(change) / change if change else 1)


def decimals(change: float, fewest: int = 4) -> int:
    """Return how many decimals to show: `fewest`, more for a smaller change, none for thousands."""
    if abs(change) >= 1000 or not math.isfinite(change):
        return 0
    if change == 0:
        return fewest
    return max(fewest, 1 - math.floor(math.log10(abs(change))))


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _as_short_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.4f}"
    text = "missing" if value is None else str(value)
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…"
