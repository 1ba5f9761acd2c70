"""Contracts and injuries, as they could be known on a valuation date."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

import polars as pl

from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.pricing.statistics import SEASON
from fairvalue_assets.sources.releases import load_release

# Deals agreed in advance are dated on a few round days. Those already done fall on any day.
_BUSY_DAYS, _BUSY_SPAN = 5, 14


def contracts_in_releases(home: Home, ids: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Yield the contracts seen in each of these releases that the home still keeps."""
    for release_id in ids:
        release = load_release(home, release_id)
        if release.is_kept(home):
            names = ("players", "player_valuations", "games", "transfers")
            yield observed_contracts(*(home.objects.table(release.tables[name]) for name in names))


def observed_contracts(
    players: pl.DataFrame, valuations: pl.DataFrame, games: pl.DataFrame, transfers: pl.DataFrame
) -> pl.DataFrame:
    """Return a release's contracts, as observed on the day after the last thing that it saw happen."""
    days = transfers["transfer_date"].unique().sort()
    busy = days.filter((days - days.shift(_BUSY_DAYS - 1)).dt.total_days() < _BUSY_SPAN)
    seen = pl.concat([valuations["date"], games["date"], busy]).max()
    observed = seen + timedelta(days=1) if isinstance(seen, date) else None
    return players.select(
        "player_id",
        kind=pl.lit("contract"),
        from_date=pl.lit(observed, pl.Date),
        to_date="contract_expiration_date",
    ).filter(pl.col("to_date") >= pl.col("from_date"))


def with_contract_years(seasons: pl.DataFrame, contracts: pl.DataFrame) -> pl.DataFrame:
    """Return the seasons with the years left of the last contract seen by the valuation, if it still ran."""
    latest = (
        seasons.select("row_id", "player_id", "valuation_date")
        .join(contracts, on="player_id")
        .filter(pl.col("from_date") <= pl.col("valuation_date"))
        .sort("from_date", "to_date")
        .unique("row_id", keep="last")
        .filter(pl.col("to_date") >= pl.col("valuation_date"))
        .select(
            "row_id",
            contract_years=(pl.col("to_date") - pl.col("valuation_date")).dt.total_days() / 365.25,
            contract_seen_days_ago=(pl.col("valuation_date") - pl.col("from_date")).dt.total_days(),
        )
    )
    return seasons.join(latest, on="row_id", how="left")


def with_days_injured(seasons: pl.DataFrame, injuries: pl.DataFrame) -> pl.DataFrame:
    """Return the seasons with the days injured in the year to the valuation, each day counted once.

    A spell without an end runs for a year. Seasons in which the file records nobody's injury stay missing.
    """
    spells = (
        seasons.select("row_id", "player_id", "valuation_date")
        .join(injuries, on="player_id")
        .with_columns(pl.col("to_date").fill_null(pl.col("from_date").dt.offset_by("1y")))
        .select(
            "row_id",
            first=(pl.col("from_date") - pl.col("valuation_date")).dt.total_days().clip(lower_bound=-364),
            last=(pl.col("to_date") - pl.col("valuation_date")).dt.total_days().clip(upper_bound=0),
        )
        .filter(pl.col("first") <= pl.col("last"))
        .sort("row_id", "first", "last")
    )
    # Spells can overlap, so each counts from the day after all the earlier ones have ended.
    first_new_day = pl.max_horizontal("first", pl.col("last").cum_max().shift() + 1)
    days = spells.group_by("row_id").agg(
        days_injured=(pl.col("last") - first_new_day + 1).clip(lower_bound=0).sum(),
        injured_now=(pl.max("last") == 0).cast(pl.Int64),
    )
    covered = pl.col("days_injured").is_not_null().any().over(SEASON)
    return seasons.join(days, on="row_id", how="left").with_columns(
        pl.when(covered).then(pl.col("days_injured", "injured_now").fill_null(0))
    )
