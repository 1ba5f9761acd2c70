"""Where the release last saw each player, in a game or in a transfer."""

from datetime import date, timedelta

import polars as pl

from fairvalue_assets.population.clubs import ends_of_chains
from fairvalue_assets.population.football import club_appearances

_DATE, _BY_TRANSFER = pl.col("date"), pl.col("by_transfer")
_SHORTEST_STAY = timedelta(days=7)


def find_last_sightings(appearances: pl.DataFrame, transfers: pl.DataFrame, snapshot: date) -> pl.DataFrame:
    """Return the rows of `last_sightings`. As in the `fixtures` rule, a transfer outranks a day's game."""
    played = club_appearances(appearances).select(
        "player_id", "date", club_id="player_club_id", by_transfer=False
    )
    moved = _lasting_moves(transfers, snapshot).with_columns(by_transfer=True)
    seen = pl.concat([played.lazy().filter(pl.col("date") <= snapshot), moved.lazy()])

    last_at_each_club = seen.group_by("player_id", "club_id", "by_transfer").agg(_DATE.max())
    is_earlier_club = pl.col("club_id") != pl.col("club_id").last()
    latest = (
        last_at_each_club.sort("date", "by_transfer", "club_id")
        .group_by("player_id")
        .agg(
            pl.col("club_id").last(),
            last_played_on=_DATE.filter(~_BY_TRANSFER).max(),
            previous_club_id=pl.col("club_id").filter(is_earlier_club).last(),
            left_on=_DATE.filter(is_earlier_club).last(),
        )
        .collect()
        .lazy()
    )
    is_first = pl.col("date") == _DATE.min()
    arrivals = (
        seen.join(latest, on=["player_id", "club_id"])
        .filter(pl.col("date") >= pl.col("left_on"))
        .group_by("player_id")
        .agg(joined_on=_DATE.min(), joined_by_transfer=_BY_TRANSFER.filter(is_first).any())
    )
    return latest.drop("left_on").join(arrivals, on="player_id", how="left").collect()


def _lasting_moves(transfers: pl.DataFrame, snapshot: date) -> pl.DataFrame:
    """Return the moves that he did not soon move on from. A loan made permanent returns him for a day."""
    moves = ends_of_chains(transfers).filter(pl.col("date") <= snapshot)
    stay = _DATE.shift(-1).over("player_id") - _DATE
    return moves.sort("date", "club_id").remove(stay < _SHORTEST_STAY)
