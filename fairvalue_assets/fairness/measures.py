"""What the audit compares between the groups."""

import polars as pl

from fairvalue_assets.fairness.bootstrap import Comparison
from fairvalue_assets.models.metrics import RESIDUAL
from fairvalue_assets.population.football import TIERS
from fairvalue_assets.population.people import UEFA
from fairvalue_assets.sources.vocabulary import POSITIONS

SIGNED_GAP = "signed_gap"
_REGULAR_MINUTES = 900


def error_measures() -> list[Comparison]:
    """Return the gaps in a regressor's errors, over all players."""
    return [
        Comparison(SIGNED_GAP, RESIDUAL, within_leagues=True),
        Comparison("unstratified_gap", RESIDUAL),
        Comparison("mae_gap", RESIDUAL.abs()),
        Comparison("rmse_gap", RESIDUAL**2, root=True),
    ]


def stratum_measures(players: pl.DataFrame) -> list[Comparison]:
    """Return the signed gap in each part of the population. A confederation is set against UEFA."""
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
        Comparison(SIGNED_GAP, RESIDUAL, among=strata[name], stratum=name, within_leagues=True)
        for name in sorted(strata)
    ]


def tier_measures() -> list[Comparison]:
    """Return the gaps in a tier classifier's error rates: overall, and for each tier."""
    actual = pl.col("tier").cast(pl.Enum(TIERS))
    predicted = pl.col("predicted_tier").cast(pl.Enum(TIERS))
    comparisons = [
        Comparison("tier_error_rate_gap", predicted != actual),
        Comparison("under_tier_rate_gap", predicted < actual),
        Comparison("over_tier_rate_gap", predicted > actual),
    ]
    for tier in TIERS:
        stratum = f"tier={tier}"
        comparisons += [
            Comparison("true_positive_rate_gap", predicted == tier, among=actual == tier, stratum=stratum),
            Comparison("false_positive_rate_gap", predicted == tier, among=actual != tier, stratum=stratum),
            Comparison("selection_rate_gap", predicted == tier, stratum=stratum),
            Comparison("base_rate_gap", actual == tier, stratum=stratum),
        ]
    return comparisons


def paired_difference() -> Comparison:
    """Return Model A's signed gap less Model B's, whose estimate is in `other_log_value`."""
    difference = pl.col("other_log_value") - pl.col("predicted_log_value")
    return Comparison("signed_gap_a_minus_b", difference, within_leagues=True)


def interval_coverage(level: float) -> Comparison:
    """Return the gap in how often the intervals of one level hold the market value."""
    covered = pl.col("market_value_eur").is_between("low_eur", "high_eur")
    return Comparison("interval_coverage_gap", covered, stratum=f"level={level:g}")
