"""Who has a figure in the user's own features. A column can stand in for a group by its gaps alone."""

from collections.abc import Sequence

import polars as pl

from fairvalue_assets.fairness.groupings import Grouping
from fairvalue_assets.features.own import own_columns
from fairvalue_assets.orchestration.records import Verdict
from fairvalue_assets.settings import GapSettings

_EVERYONE = Grouping("all", pl.lit("all"))
_WIDEST_GAP = 0.2


def coverage_by_group(
    features: pl.DataFrame, valuations: pl.DataFrame, groupings: Sequence[Grouping]
) -> pl.DataFrame:
    """Return the rows of `own_coverage`."""
    groups = pl.concat(
        valuations.select("player_id", grouping=pl.lit(grouping.name), group=grouping.label).drop_nulls()
        for grouping in [_EVERYONE, *groupings]
    )
    return (
        features.unpivot(own_columns(features.columns), index="player_id", variable_name="feature")
        .join(groups, on="player_id")
        .group_by("feature", "grouping", "group")
        .agg(players=pl.len(), covered=pl.col("value").count())
        .with_columns(share=pl.col("covered") / pl.col("players"))
    )


def groups_are_covered_alike(coverage: pl.DataFrame, gap_settings: GapSettings) -> Verdict | None:
    """No feature covers one group far better than another."""
    share = pl.col("share")
    large = coverage.filter(pl.col("players") >= gap_settings.min_group_size)
    compared = large.filter(pl.len().over("feature", "grouping") > 1)
    if compared.is_empty():
        return None
    gaps = compared.with_columns(gap=(share.max() - share.min()).over("feature", "grouping"))
    # The least and the best covered group, of the feature and grouping where they are furthest apart.
    least = gaps.sort(-pl.col("gap"), "feature", "grouping", "share").row(0, named=True)
    its_groups = gaps.filter(feature=least["feature"], grouping=least["grouping"])
    best = its_groups.sort("share").row(-1, named=True)
    message = (
        f"By {least['grouping']}, {least['feature']} covers {best['share']:.0%} of {best['group']} and "
        f"{least['share']:.0%} of {least['group']}. A model can read a group from what is missing."
    )
    return Verdict(passed=least["gap"] <= _WIDEST_GAP, message=message)
