"""The tracker's rows: a player on a day, and the valuation that came next, unless the day is the snapshot."""

from datetime import timedelta

import polars as pl

from fairvalue_assets.features.since import with_earlier_values

_LOOK_BACK = timedelta(days=200)  # a population holds a player's latest valuation; this reaches the others
_VALUED_ON, _LAST_VALUED_ON = pl.col("valued_on"), pl.col("last_valued_on")
# A pseudo-random number for each row, which is the same in every run and snapshot.
_ROW_HASH = pl.col("player_id") * 7919 + _VALUED_ON.cast(pl.Int64) * 104_729


def tracker_rows(panel: pl.DataFrame, today: pl.DataFrame, valuations: pl.DataFrame) -> pl.DataFrame:
    """Return each valuation as of its day, half of the panel's as of an earlier day too, and today's rows.

    Valuations come in rounds, and one out of turn is news. A fit that had seen only their own days would
    take any player who was valued a week ago for such news.
    """
    valued = (
        valuations.join(panel, on="player_id")
        .filter(_VALUED_ON.is_between(pl.col("valuation_date") - _LOOK_BACK, "valuation_date"))
        .group_by("player_id", "valued_on", "value_eur")
        .agg(in_panel=(pl.col("valuation_date") == _VALUED_ON).any())
        .with_columns(date=_VALUED_ON, known_on=_VALUED_ON - timedelta(days=1), on_the_day=True)
    )
    now = today.select("player_id", date="as_of", known_on="as_of", on_the_day=False, in_panel=False)
    rows = with_earlier_values(pl.concat([valued, now], how="diagonal"), valuations)
    rows = rows.filter(_LAST_VALUED_ON.is_not_null())

    is_sampled = _ROW_HASH % 2 == 0
    days_between = (_VALUED_ON - _LAST_VALUED_ON).dt.total_days()
    random_day = _LAST_VALUED_ON + pl.duration(days=(_ROW_HASH // 2) % days_between)
    waiting = rows.filter("in_panel", is_sampled).with_columns(date=random_day, on_the_day=False)
    return pl.concat([rows, waiting])
