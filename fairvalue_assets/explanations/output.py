"""Match output as counts, the inputs that follow from them, and how counts are put into words."""

from collections.abc import Mapping
from typing import Any

import polars as pl

LEVERS = ("goals", "assists", "minutes", "starts")  # what a counterfactual may raise
MUTABLE = ("goals_per90", "assists_per90", "minutes", "start_share")  # the inputs that they stand for
DEPENDENT = ("goal_contributions_per90", "minutes_per_appearance", "minutes_last_365")

_MINUTES = pl.col("minutes")
COUNTS = {
    "goals": (pl.col("goals_per90") * _MINUTES / 90).round().cast(pl.Int64),
    "assists": (pl.col("assists_per90") * _MINUTES / 90).round().cast(pl.Int64),
    "minutes": _MINUTES.cast(pl.Int64),
    "starts": (pl.col("start_share") * pl.col("appearances")).round().cast(pl.Int64),
}


def with_more(players: pl.DataFrame, more: pl.DataFrame) -> pl.DataFrame:
    """Return each player with that many more of each lever, in the same games.

    The added minutes are spread like those he has, so his shares of minutes and his card rates stay.
    """
    minutes = _MINUTES + more["minutes"]
    goals = pl.col("goals_per90") * (_MINUTES / minutes) + 90 * more["goals"] / minutes
    assists = pl.col("assists_per90") * (_MINUTES / minutes) + 90 * more["assists"] / minutes
    return players.with_columns(
        minutes=minutes,
        goals_per90=goals,
        assists_per90=assists,
        goal_contributions_per90=goals + assists,
        start_share=(pl.col("start_share") + pl.lit(more["starts"]) / pl.col("appearances")).clip(0, 1),
        minutes_per_appearance=minutes / pl.col("appearances"),
        minutes_last_365=pl.col("minutes_last_365") * minutes // _MINUTES,
    )


def in_words(route: Mapping[str, Any]) -> str:
    """Return a change in words, such as "5 more goals and 400 more minutes"."""
    rises = []
    for lever in LEVERS:
        if count := route[f"more_{lever}"]:
            noun = lever.removesuffix("s") if count == 1 else lever
            rises.append(f"{count:,} more {noun}")
    *first, last = rises
    return f"{', '.join(first)} and {last}" if first else last
