"""Charts of the population."""

from typing import TYPE_CHECKING

import polars as pl

from fairvalue_assets.population.football import TIERS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

STEP_LABELS = {
    "in_release": "In the release",
    "valued": "Valued in the year",
    "in_covered_league": "In a covered league",
    "eligible": "Enough minutes",
}


def funnel_by_group(funnel: pl.DataFrame, axes: "Axes") -> None:
    steps = [STEP_LABELS[step] for step in funnel["step"]]
    start = funnel["players"] * 0
    for name, label in [("uefa", "UEFA"), ("non_uefa", "non-UEFA"), ("unknown", "unknown")]:
        bars = axes.barh(steps, funnel[name], left=start, label=label)
        start += funnel[name]
    axes.bar_label(bars, [f"{players:,}" for players in funnel["players"]], padding=4)
    axes.set(xlabel="Players", xlim=(0, funnel["players"][0] * 1.3))
    axes.invert_yaxis()
    axes.legend(loc="lower right")


def players_by_tier(population: pl.DataFrame, axes: "Axes") -> None:
    axes.bar_label(axes.bar(TIERS, [population.filter(tier=tier).height for tier in TIERS]))
    axes.set(ylabel="Players")
    axes.tick_params("x", labelsize=10)
