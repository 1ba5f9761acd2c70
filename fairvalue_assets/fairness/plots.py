"""The audit's charts."""

from typing import TYPE_CHECKING

import polars as pl

from fairvalue_assets.fairness.audit import headline
from fairvalue_assets.fairness.measures import SIGNED_GAP
from fairvalue_assets.models.registry import MODEL_LABELS
from fairvalue_assets.store.plots import forest

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def gaps_by_league(metrics: pl.DataFrame, axes: "Axes") -> None:
    rows = headline(metrics).filter(pl.col("stratum").str.contains("^(all$|league=)"), metric=SIGNED_GAP)
    name = pl.col("stratum").replace("all", "All leagues").str.strip_prefix("league=")
    size = pl.when(pl.col("estimate").is_null()).then(pl.lit("too few")).otherwise("non_uefa_players")
    forest(axes, rows.sort("stratum").with_columns(label=pl.format("{} ({})", name, size)), "label")
    axes.set_ylabel("League (non-UEFA players)")
    axes.set_xlabel(
        f"{MODEL_LABELS[rows['model'][0]]}'s gap in log value, with 95% interval\n"
        "Above zero: non-UEFA players are more under-predicted"
    )
