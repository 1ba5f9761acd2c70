"""What the audit knows of each valuation, this snapshot's and the earlier ones."""

from dataclasses import dataclass

import polars as pl

from fairvalue_assets.population.football import YEAR, age_on

VALUATION = ["player_id", "valuation_date"]  # the key of one
_SETTLED_YEARS = 4
_YOUNG, EARLY_DEBUT = 20, "under 20"  # a player first seen by then has no earlier career to speak of


def _bands(column: str, below: dict[float, str], otherwise: str) -> pl.Expr:
    """Return the label of the first upper limit that each value is below. Null stays null."""
    value = pl.col(column)
    bands = [pl.when(value < limit).then(pl.lit(label)) for limit, label in below.items()]
    return pl.coalesce(*bands, pl.when(value.is_not_null()).then(pl.lit(otherwise)))


STRATA = {
    "league": pl.col("league"),
    "position": pl.col("position"),
    "age": _bands("age", {22: "15-21", 26: "22-25", 30: "26-29"}, "30+"),
    "years_covered": _bands("years_covered", {1.5: "0-1.5", _SETTLED_YEARS: "1.5-4"}, "4+"),
    "debut_age": _bands("debut_age", {_YOUNG: EARLY_DEBUT, 23: "20-22"}, "23+"),
}
POOLED_STRATA = STRATA | {"year": pl.col("valuation_date").dt.year()}


@dataclass(frozen=True)
class People:
    population: pl.DataFrame
    earlier_populations: pl.DataFrame
    player_profiles: pl.DataFrame
    audit_groups: pl.DataFrame
    raw_appearances: pl.DataFrame


def describe_valuations(people: People) -> pl.DataFrame:
    """Return one row for each valuation, with all that groupings and strata are made from."""
    rows = pl.concat([people.population, people.earlier_populations.select(people.population.columns)])
    day = pl.col("valuation_date")
    years = (day - pl.col("debut")).dt.total_days() / 365.25
    # A debut that may be earlier leaves the years unknown, unless he is in the top band anyway.
    years_are_known = (years >= 0) & (~pl.col("may_be_earlier") | (years >= _SETTLED_YEARS))
    debut_age = age_on(pl.col("debut"))
    debut_age_is_known = (years >= 0) & (~pl.col("may_be_earlier") | (debut_age < _YOUNG))
    return (
        rows.join(people.audit_groups, on="player_id")
        .join(people.player_profiles.select("player_id", "position", "date_of_birth"), on="player_id")
        .join(_debuts(people.raw_appearances, rows["league"].unique()), on="player_id", how="left")
        .with_columns(
            age=age_on(day),
            log_value=pl.col("market_value_eur").log(),
            years_covered=pl.when(years_are_known).then(years),
            debut_age=pl.when(debut_age_is_known).then(debut_age),
        )
        .sort(VALUATION)
    )


def _debuts(appearances: pl.DataFrame, leagues: pl.Series) -> pl.DataFrame:
    """Return each player's `debut` in these leagues. It `may_be_earlier` in a record's first year."""
    day = pl.col("date")
    return (
        appearances.lazy()
        .filter(pl.col("competition_id").is_in(leagues.implode()))
        .group_by("player_id", "competition_id")
        .agg(day.min())
        .with_columns(early=day < day.min().over("competition_id") + YEAR)
        .group_by("player_id")
        .agg(debut=day.min(), may_be_earlier=pl.col("early").filter(day == day.min()).any())
        .collect()
    )
