"""The pricing study's charts."""

from typing import TYPE_CHECKING

import polars as pl

from fairvalue_assets.clear import with_clear
from fairvalue_assets.formatting import INTERVAL_COLUMNS
from fairvalue_assets.plots import BLUE, GREY, as_shown, clear_legend, forest
from fairvalue_assets.pricing.statistics import SEASON, season_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_EFFECTS = {
    ("explanatory", "age"): "A year older",
    ("explanatory", "90s played"): "90 more minutes",
    ("explanatory", "contract years"): "A year more of contract",
    ("explanatory", "attacking output"): "0.1 more expected goals and assists per 90",
    ("explanatory", "defensive output"): "A tackle or interception per 90",
    ("explanatory", "creative output"): "A shot created per 90",
    ("explanatory", "carrying output"): "A progressive carry per 90",
    ("injuries", "days injured"): "30 more days injured",
}
_HYPOTHESES = {
    "H2": "Forward, against defender",
    "H3": "A year's age × a goal per 90",
    "H4": "A year more of contract",
}
_CHANGE = "Difference in market value, %"


def _percentages(table: pl.DataFrame, labels: list[str | None]) -> pl.DataFrame:
    """Return the rows that have a label and an effect, from the largest down."""
    rows = table.with_columns(label=pl.Series(labels, dtype=pl.String)).drop_nulls(["label", "percent"])
    interval = pl.col("percent", "percent_low", "percent_high")
    return as_shown(rows.sort("percent", descending=True), interval, "%")


def effect_rows(table: pl.DataFrame) -> pl.DataFrame:
    labels = [_EFFECTS.get(key) for key in zip(table["model"], table["term"], strict=True)]
    return with_clear(_percentages(table, labels))


def effects(table: pl.DataFrame, axes: "Axes") -> None:
    forest(axes, effect_rows(table), "label")
    axes.set_xlabel(_CHANGE)
    clear_legend(axes.figure)


def hypotheses(table: pl.DataFrame, axes: "Axes") -> None:
    forest(axes, _percentages(table, [_HYPOTHESES.get(name) for name in table["hypothesis"]]), "label")
    axes.set_xlabel(_CHANGE)


def rolling(table: pl.DataFrame, axes: "Axes") -> None:
    for name, label in _HYPOTHESES.items():
        rows = table.filter(hypothesis=name).drop_nulls(["percent_low", "percent_high"])
        seasons = rows[SEASON].to_numpy()
        axes.plot(seasons, rows["percent"].to_numpy(), "o-", label=label)
        axes.fill_between(seasons, rows["percent_low"].to_numpy(), rows["percent_high"].to_numpy(), alpha=0.2)
    every = table[SEASON].unique().sort().to_list()
    axes.set_xticks(every, [season_label(season) for season in every], fontsize=9)
    axes.axhline(0, color=GREY, linewidth=1)
    axes.set_ylabel("Change in market value (%)")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, fontsize=9)


def accuracy(table: pl.DataFrame, axes: "Axes") -> None:
    ranked = table.drop_nulls("test_r2").sort("test_r2")
    colours = [BLUE if selected else GREY for selected in ranked["selected"]]
    bars = axes.barh(ranked["algorithm"].to_list(), ranked["test_r2"].to_numpy(), color=colours)
    axes.bar_label(bars, fmt="%.3f", padding=3)
    axes.set_xlim(right=1.05)
    axes.set_xlabel("R² on the test season (blue: chosen on the training seasons)")


def fee_rows(table: pl.DataFrame) -> pl.DataFrame:
    return as_shown(with_clear(table.drop_nulls("estimate")), pl.col(INTERVAL_COLUMNS) * 100, "%")


def fees(table: pl.DataFrame, axes: "Axes") -> None:
    label = pl.format("{}\nheld equal: {}", "algorithm", "controls")
    forest(axes, fee_rows(table).with_columns(label=label), "label")
    axes.set_xlabel("Share that shows in the fee, %")
    clear_legend(axes.figure)
