"""Charts of the models' errors."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from fairvalue_assets.clear import with_z_test
from fairvalue_assets.formatting import INTERVAL_COLUMNS
from fairvalue_assets.league_names import LEAGUE_NAMES
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.models.registry import MODELS, by_preference
from fairvalue_assets.plots import BLUE, GREY, SKY, as_shown, clear_legend, forest, name_rows
from fairvalue_assets.population.football import TIERS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ERROR = (pl.col("log_rmse").exp() - 1) * 100


def headline_model(table: pl.DataFrame) -> str:
    """Return the published study's model: Model A, unless the run left it out."""
    return next(model for model in MODELS if model in table["model"])


def default_model(table: pl.DataFrame) -> str:
    """Return the best-informed model that was built, which the report and the charts lead with."""
    return by_preference(table["model"].unique(), "known players")[0]


def best_method(table: pl.DataFrame) -> pl.DataFrame:
    """Return one model's rows of its one method to show: any other before the binned regressor."""
    return table.filter(pl.col("method") == pl.max("method"))  # `binned_regressor` sorts first


def model_comparison(metrics: pl.DataFrame, axes: "Axes") -> None:
    """Draw a bar for each model and algorithm's error."""
    ranked = metrics.sort("log_rmse", descending=True)
    labels = [
        f"{MODEL_LABELS[model]}, {name}" for model, name in ranked.select("model", "algorithm").iter_rows()
    ]
    bars = axes.barh(
        range(len(labels)),
        ranked.select(_ERROR).to_series(),
        color=[BLUE if won else SKY for won in ranked["selected"]],
    )
    axes.bar_label(bars, fmt="%.0f%%", padding=3)
    name_rows(axes, [label.replace("_", " ") for label in labels])
    axes.margins(x=0.25)
    axes.set(xlabel="Error, % (dark: selected)")


def predicted_against_actual(predictions: pl.DataFrame, axes: "Axes") -> None:
    """Draw each player's held-out estimate against his market value."""
    model = default_model(predictions)
    shown = predictions.filter("selected", model=model)
    actual, predicted = (
        np.exp(shown[name].to_numpy()) / 1e6 for name in ("log_value", "predicted_log_value")
    )
    axes.scatter(actual, predicted, s=6, alpha=0.3, linewidths=0, rasterized=True)
    axes.axline((1, 1), (10, 10), color=GREY, linewidth=1)
    axes.set(
        xscale="log", yscale="log", xlabel="Market value, €M", ylabel=f"{MODEL_LABELS[model]}'s estimate, €M"
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")


def segment_rows(errors: pl.DataFrame) -> pl.DataFrame:
    """Return the default model's error in each minutes band, position and tier, with a `label`."""
    rows = errors.filter(pl.col("segment") != "league", model=default_model(errors))
    unit = pl.col("segment").replace_strict({"minutes_band": " minutes"}, default="")
    label = pl.col("value").replace("unknown", "Position unknown") + unit
    return rows.sort("segment", "log_rmse").with_columns(label=label, error_percent=_ERROR)


def segment_comparison(errors: pl.DataFrame, axes: "Axes") -> None:
    rows = segment_rows(errors)
    for part in rows.partition_by("segment", maintain_order=True):
        axes.bar_label(axes.barh(part["label"], part["error_percent"]), fmt="%.0f%%", padding=3)
    axes.margins(x=0.2)
    axes.set(xlabel=f"{MODEL_LABELS[rows['model'][0]]}'s error, %")


def search_progress(trials: pl.DataFrame, axes: "Axes") -> None:
    """Draw each fold's best score so far, trial by trial."""
    model = headline_model(trials)
    for (fold,), part in trials.filter(~pl.col("pruned"), model=model).group_by("fold", maintain_order=True):
        axes.step(part["trial"], part["score"].cum_min(), where="post", label=f"Fold {fold}")
    axes.set(xlabel="Trial", ylabel=f"{MODEL_LABELS[model]}'s best inner log RMSE")
    axes.legend()


def confusion_matrix(confusions: pl.DataFrame, axes: "Axes") -> None:
    """Draw the counts of players by actual and predicted tier."""
    model = default_model(confusions)
    shown = best_method(confusions.filter(model=model))
    counts = np.array(
        [[shown.filter(tier=a, predicted_tier=b)["players"].item() for b in TIERS] for a in TIERS]
    )
    axes.imshow(counts, cmap="Blues", aspect="auto")
    for (row, place), count in np.ndenumerate(counts):
        colour = "white" if count > counts.max() / 2 else "black"
        axes.text(place, row, f"{count:,}", ha="center", va="center", color=colour)
    axes.set_xticks(range(len(TIERS)), TIERS, rotation=25)
    axes.set_yticks(range(len(TIERS)), TIERS)
    axes.set(xlabel=f"Tier predicted by {MODEL_LABELS[model]}", ylabel="Actual tier")
    axes.grid(False)


def calibration_curves(bins: pl.DataFrame, axes: "Axes") -> None:
    """Draw how often each tier is the true one, against the probability that it was given."""
    model = headline_model(bins)
    shown = best_method(bins.filter(model=model))
    for tier, marker in zip(TIERS, "os^D", strict=True):
        part = shown.filter(tier=tier)
        axes.plot(part["mean_probability"], part["observed_share"], marker=marker, label=tier)
    axes.axline((0, 0), (1, 1), color=GREY, linewidth=1)
    axes.set(xlabel=f"{MODEL_LABELS[model]}'s probability of the tier", ylabel="Share of players in the tier")
    axes.legend()


def coverage_rows(coverage: pl.DataFrame) -> pl.DataFrame:
    """Return the share of values inside the default model's 90% intervals by segment, tested against 90%."""
    prefixes = {"predicted_tier": "Estimated as ", "actual_tier": "Valued as ", "minutes_band": "Minutes: "}
    # Everyone first, then the tiers and the minutes bands, each from low to high.
    rank = pl.col("value").replace_strict([*TIERS, "under 900", "900 to 1,799"], range(6), default=6)
    rows = coverage.filter(model=default_model(coverage), level=0.9).sort(
        pl.col("segment") != "all", ~pl.col("segment").str.ends_with("tier"), "segment", rank, "value"
    )
    label = pl.col("segment").replace_strict(prefixes, default="") + pl.col("value").replace(
        LEAGUE_NAMES | {"all": "Everyone"}
    )
    tested = with_z_test(rows.with_columns(label=label, estimate="coverage"), expected=0.9)
    return as_shown(tested, pl.col(INTERVAL_COLUMNS) * 100, "%")


def coverage_by_segment(coverage: pl.DataFrame, axes: "Axes") -> None:
    rows = coverage_rows(coverage)
    forest(axes, rows, "label", zero=90)
    axes.set_xlabel(f"Inside the 90% interval, %, by {MODEL_LABELS[rows['model'][0]]}")
    clear_legend(axes.figure)
