"""What the audit compares between the groups."""

from collections.abc import Iterator

import polars as pl

from fairvalue_assets.fairness.bootstrap import Comparison
from fairvalue_assets.models.metrics import RESIDUAL
from fairvalue_assets.population.football import TIERS
from fairvalue_assets.population.people import UEFA
from fairvalue_assets.sources.vocabulary import POSITIONS

SIGNED_GAP = "signed_gap"
_REGULAR_MINUTES = 900


def error_measures() -> list[Comparison]:
    return [
        Comparison(SIGNED_GAP, RESIDUAL, within_leagues=True),
        Comparison("unstratified_gap", RESIDUAL),
        Comparison("mae_gap", RESIDUAL.abs()),
        Comparison("rmse_gap", RESIDUAL**2, root=True),
    ]


def stratum_measures(players: pl.DataFrame) -> list[Comparison]:
    """The signed gap in each part of the population. A confederation is set against UEFA."""
    decile = (pl.col("predicted_log_value").rank("ordinal") - 1) * 10 // pl.len() + 1
    confederations = set(players["confederation"].drop_nulls()) - {UEFA}
    strata = {
        **{f"league={name}": pl.col("league") == name for name in sorted(set(players["league"]))},
        **{f"position={name}": pl.col("position") == name for name in POSITIONS},
        **{f"decile={number:02}": decile == number for number in range(1, 11)},
        **{f"confederation={name}": pl.col("confederation").is_in([name, UEFA]) for name in confederations},
        f"minutes={_REGULAR_MINUTES}+": pl.col("minutes") >= _REGULAR_MINUTES,
    }
    return [
        Comparison(SIGNED_GAP, RESIDUAL, strata[name], name, within_leagues=True) for name in sorted(strata)
    ]


def tier_measures() -> Iterator[Comparison]:
    actual, predicted = (pl.col(name).cast(pl.Enum(TIERS)) for name in ("tier", "predicted_tier"))
    yield Comparison("tier_error_rate_gap", predicted != actual)
    yield Comparison("under_tier_rate_gap", predicted < actual)
    yield Comparison("over_tier_rate_gap", predicted > actual)
    for tier in TIERS:
        stratum = f"tier={tier}"
        yield Comparison("true_positive_rate_gap", predicted == tier, actual == tier, stratum)
        yield Comparison("false_positive_rate_gap", predicted == tier, actual != tier, stratum)
        yield Comparison("selection_rate_gap", predicted == tier, stratum=stratum)
        yield Comparison("base_rate_gap", actual == tier, stratum=stratum)


def paired_difference() -> Comparison:
    """Model A's signed gap less Model B's, whose estimate is in `other_log_value`."""
    difference = pl.col("other_log_value") - pl.col("predicted_log_value")
    return Comparison("signed_gap_a_minus_b", difference, within_leagues=True)


def interval_coverage(level: float) -> Comparison:
    covered = pl.col("market_value_eur").is_between("low_eur", "high_eur")
    return Comparison("interval_coverage_gap", covered, stratum=f"level={level:g}")
