"""The user's own features, and how they join a model's rows."""

from collections.abc import Iterable
from datetime import date

import polars as pl

OWN = "own_"  # before each of their names, so that none can take the place of one of ours


def own_columns(names: Iterable[str]) -> list[str]:
    return [name for name in names if name.startswith(OWN)]


def known_on(valuations: pl.DataFrame, observations: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """Return, row for row, each column's latest figure on or before the valuation date.

    A figure without a date has always been known.
    """
    columns = pl.col(list(names))
    dated = observations.with_columns(pl.col("observed_on").fill_null(date.min))
    carried = dated.sort("observed_on").select(
        "player_id", "observed_on", columns.forward_fill().over("player_id")
    )
    return (
        valuations.select("player_id", "valuation_date")
        .with_row_index()
        .sort("valuation_date")
        .join_asof(
            carried, left_on="valuation_date", right_on="observed_on", by="player_id", check_sortedness=False
        )
        .sort("index")
        .select(columns)
    )


def with_own(
    features: pl.DataFrame, population: pl.DataFrame, observations: pl.DataFrame, screening: pl.DataFrame
) -> pl.DataFrame:
    """Add the columns that the screening let in, as of the date on the row of `population` with each key."""
    names = screening.filter("used")["feature"]
    if names.is_empty():
        return features
    key = [name for name in ("player_id", "snapshot") if name in features]
    dated = features.select(key).join(population, on=key, maintain_order="left")
    return features.hstack(known_on(dated, observations, names))
