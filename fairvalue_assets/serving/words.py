"""Inputs and reasons as a reader would say them, where the tables have names and codes."""

import re
from datetime import date
from functools import cache

import polars as pl

from fairvalue_assets.league_names import LEAGUE_NAMES

LEAGUE_NAME = pl.col("league").replace(LEAGUE_NAMES)
_LABELS = {
    "sub_position": "role",
    "height_cm": "height in cm",
    "start_share": "share of games started",
    "goal_contributions_per90": "goals and assists per 90",
    "european_minute_share": "share of minutes in Europe",
    "minutes_last_365": "minutes in the last year",
    "current_club_minute_share": "share of minutes at this club",
    "club_points_per_game": "club's points a game",
}
_REASONS = {
    r"no valuation.*": "Transfermarkt did not value him in the year to {snapshot}",
    r"not at a club.*": "he was not on record as playing in a covered league when last valued",
    r"under (\d+) club minutes": r"he had under \1 club minutes on record in the two years to his valuation",
    r"age (unknown.*)": r"his age is \1",
    r"a market value of zero": "Transfermarkt last valued him at nothing",
}


@cache
def label_of(name: str) -> str:
    """Return an input's name in words: `goals_per90` is "Goals per 90"."""
    words = _LABELS.get(name) or name.replace("_per90", " per 90").replace("_", " ")
    return words[0].upper() + words[1:]


def why_left_out(reason: str, snapshot: date | None) -> str:
    """Return a reason from `eligibility` as a clause about the player."""
    for pattern, words in _REASONS.items():
        if found := re.fullmatch(pattern, reason):
            return found.expand(words).format(snapshot=snapshot)
    return reason
