"""Where a player is at the snapshot, in words that claim no more than the release shows."""

from datetime import date, timedelta

import polars as pl

_LONG_ABSENCE = timedelta(days=120)  # more than any league's break
_LATELY = timedelta(days=183)
_CLUB, _PREVIOUS_CLUB = pl.col("last_club"), pl.col("previous_club")
_LAST_PLAYED_ON, _JOINED_ON = pl.col("last_played_on"), pl.col("joined_on")


def is_long_absent(snapshot: date) -> pl.Expr:
    """Return whether months have passed since `last_played_on`."""
    return snapshot - _LONG_ABSENCE > _LAST_PLAYED_ON


def whereabouts(snapshot: date) -> pl.Expr:
    """Return his club, with his move or his absence if there is one to tell of.

    It reads `last_sightings` with the clubs' names, and `valuation_date`. A release names only some clubs.
    """
    absent = is_long_absent(snapshot)
    yet_to_play = _JOINED_ON > _LAST_PLAYED_ON
    moved_lately = (snapshot - _LATELY <= _JOINED_ON) | (pl.col("valuation_date") < _JOINED_ON)

    club = _CLUB.fill_null("an unnamed club")
    moved = pl.format("moved from {}", _PREVIOUS_CLUB).fill_null("joined")
    on = pl.when("joined_by_transfer").then(pl.lit("on")).otherwise(pl.lit("by"))
    move = pl.format("{} {} {}", moved, on, _JOINED_ON)
    no_game = pl.when(absent).then(pl.format("; last seen playing on {}", _LAST_PLAYED_ON)).fill_null("")
    return (
        pl.when(_LAST_PLAYED_ON.is_null())
        .then(pl.format("{} (no game on record)", _CLUB))
        .when(yet_to_play, _CLUB.is_null(), _PREVIOUS_CLUB.is_not_null())
        .then(pl.format("left {} on {}", _PREVIOUS_CLUB, _JOINED_ON))
        .when(yet_to_play | (moved_lately & ~absent))
        .then(pl.format("{} ({}{})", club, move, no_game))
        .when(absent)
        .then(pl.format("last seen at {} on {}", club, _LAST_PLAYED_ON))
        .otherwise(_CLUB)
    )
