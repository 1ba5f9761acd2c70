"""The tracker's rows: a player on a day, and the valuation that came next, unless the day is the snapshot."""

from datetime import timedelta

import polars as pl

from fairvalue_assets.features.since import with_earlier_values

_LOOK_BACK = timedelta(200)  # a population holds a player's latest valuation alone; this reaches the others
_VALUED, _LAST = pl.col("valued_on"), pl.col("last_valued_on")
_DRAW = pl.col("player_id") * 7919 + _VALUED.cast(pl.Int64) * 104_729  # any fixed scramble of a row


def tracker_rows(panel: pl.DataFrame, today: pl.DataFrame, valuations: pl.DataFrame) -> pl.DataFrame:
    """Each valuation as of its own day, half of the panel's as of an earlier day too, and today's players.

    Valuations come in rounds, and one out of turn is news. A fit that had seen only their own days would
    take any player who was valued a week ago for such news.
    """
    valued = (
        valuations.join(panel, on="player_id")
        .filter(_VALUED.is_between(pl.col("valuation_date") - _LOOK_BACK, "valuation_date"))
        .group_by("player_id", "valued_on", "value_eur")
        .agg(in_panel=(pl.col("valuation_date") == _VALUED).any())
        .with_columns(date=_VALUED, known_on=_VALUED - timedelta(1), on_the_day=True)
    )
    now = today.select("player_id", date="as_of", known_on="as_of", on_the_day=False, in_panel=False)
    rows = with_earlier_values(pl.concat([valued, now], how="diagonal"), valuations).filter(
        _LAST.is_not_null()
    )
    wait = pl.duration(days=_DRAW // 2 % (_VALUED - _LAST).dt.total_days())
    waiting = rows.filter("in_panel", _DRAW % 2 == 0).with_columns(date=_LAST + wait, on_the_day=False)
    return pl.concat([rows, waiting])
