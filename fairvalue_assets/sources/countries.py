"""Citizenships as countries and football confederations."""

from pathlib import Path

import polars as pl

from fairvalue_assets.sources.vocabulary import folded


def with_countries(players: pl.DataFrame, column: str = "country_of_citizenship") -> pl.DataFrame:
    """Add `country` and `confederation`, which countries.csv gives each spelling in `column`."""
    countries = pl.read_csv(Path(__file__).with_suffix(".csv").read_bytes())
    known = countries.select(
        "confederation", spelling=folded("spelling"), country=pl.coalesce("country", "spelling")
    )
    spelt = players.with_columns(spelling=folded(column))
    return spelt.join(known, on="spelling", how="left").drop("spelling")
