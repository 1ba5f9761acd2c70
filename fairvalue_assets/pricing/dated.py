"""FBref's statistics and the injuries as a file for `run --features`: each figure on the day it was known."""

import polars as pl

from fairvalue_assets.pricing.contracts import with_days_injured
from fairvalue_assets.pricing.features import weighted
from fairvalue_assets.pricing.matching import OTHER_SEASON
from fairvalue_assets.pricing.statistics import FEATURES, LEAGUES, SEASON, STATISTICS

_TOTALS = {statistic.feature for statistic in STATISTICS.values() if statistic.kind == "total"}
_KEY = ["player_id", "observed_on"]
_INJURED = ["days_injured", "injured_now"]


def dated_features(
    matches: pl.DataFrame, statistics: pl.DataFrame, injuries: pl.DataFrame, games: pl.DataFrame
) -> pl.DataFrame:
    """Return a row for each player and day on which a season's statistics or an injury became known."""
    seasons = _seasons(matches, statistics, games)
    return seasons.join(_injuries(seasons, injuries), on=_KEY, how="full", coalesce=True)


def _seasons(matches: pl.DataFrame, statistics: pl.DataFrame, games: pl.DataFrame) -> pl.DataFrame:
    """Return each player's seasons, over all his clubs, dated when the last of their leagues was over."""
    matched = matches.filter(pl.col("method") != OTHER_SEASON).select("row_id", "player_id").drop_nulls()
    figures = (
        (pl.sum(name) if name in _TOTALS else weighted(name, "minutes").round(4)).alias(name)
        for name in FEATURES
    )
    return (
        statistics.join(matched, on="row_id")
        .with_columns(competition_id=pl.col("league").replace(LEAGUES))
        .join(_season_ends(games), on=[SEASON, "competition_id"])
        .group_by("player_id", SEASON)
        .agg(pl.max("observed_on"), *figures)
        .drop(SEASON)
    )


def _season_ends(games: pl.DataFrame) -> pl.DataFrame:
    """Return the day after each league's season ended.

    FBref may hold games that the release lacks, so a season that it leaves open counts from July.
    """
    clubs, day_after = pl.col("clubs"), pl.col("date").dt.offset_by("1d")
    over = (pl.col("games") >= clubs * (clubs - 1)) | (pl.col(SEASON) < pl.max(SEASON).over("competition_id"))
    return (
        games.group_by((pl.col("season") + 1).alias(SEASON), "competition_id")
        .agg(pl.max("date"), clubs=pl.n_unique("home_club_id"), games=pl.len())
        .select(
            SEASON,
            "competition_id",
            observed_on=pl.when(over)
            .then(day_after)
            .otherwise(pl.max_horizontal(day_after, pl.date(SEASON, 7, 1))),
        )
    )


def _injuries(seasons: pl.DataFrame, injuries: pl.DataFrame) -> pl.DataFrame:
    """Return each player's injury figures, in every quarter in which they change.

    They start after his first season in the five leagues, which an earlier record would foretell.
    """
    first = seasons.group_by("player_id").agg(since=pl.min("observed_on"))
    last = pl.lit(injuries["from_date"].max(), pl.Date)
    quarters = pl.date_ranges(pl.date(pl.col("since").dt.year(), 3, 1), last, "3mo")
    days = (
        first.with_columns(valuation_date=quarters)
        .explode("valuation_date")
        .filter(pl.col("valuation_date") >= pl.col("since"))
        .with_columns(pl.col("valuation_date").dt.year().alias(SEASON))
        .with_row_index("row_id")
    )
    changed = pl.any_horizontal(pl.col(_INJURED).ne_missing(pl.col(_INJURED).shift().over("player_id")))
    return (
        with_days_injured(days, injuries)
        .sort("player_id", "valuation_date")
        .filter(changed)
        .select("player_id", *_INJURED, observed_on="valuation_date")
    )
