"""Citizenships as countries and football confederations."""

from pathlib import Path

import polars as pl

from fairvalue_assets.sources.vocabulary import folded


def with_countries(players: pl.DataFrame, column: str = "country_of_citizenship") -> pl.DataFrame:
    """Return `players` with the `country` and `confederation` that countries.csv gives for `column`."""
    countries = pl.read_csv(Path(__file__).with_suffix(".csv").read_bytes())
    known = countries.select(
        "confederation", spelling=folded("spelling"), country=pl.coalesce("country", "spelling")
    )
    spelt = players.with_columns(spelling=folded(column))
    return spelt.join(known, on="spelling", how="left").drop("spelling")
