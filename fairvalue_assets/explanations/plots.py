"""Charts of the explanations' tables."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from fairvalue_assets.explanations.importance import EVERYONE
from fairvalue_assets.formatting import INTERVAL_COLUMNS
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.models.plots import default_model
from fairvalue_assets.plots import BLUE, GREY, ORANGE, as_shown, forest
from fairvalue_assets.population.people import NON_UEFA, UEFA

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FEATURES_SHOWN = 10
_BAR_HEIGHT = 0.27


def importance_rows(importance: pl.DataFrame) -> pl.DataFrame:
    """Return the default model's leading inputs, largest first, for everyone and for each group."""
    rows = importance.filter(model=default_model(importance))
    top = rows.filter(group=EVERYONE).sort("mean_abs_shap", descending=True).head(_FEATURES_SHOWN)
    rows = top.select("feature").join(rows, on="feature", maintain_order="left_right")
    return rows.with_columns(effect_percent=(pl.col("mean_abs_shap").exp() - 1) * 100)


def importance_by_group(importance: pl.DataFrame, axes: "Axes") -> None:
    rows = importance_rows(importance)
    top, model = rows.filter(group=EVERYONE), rows["model"][0]
    positions = np.arange(top.height)
    for shift, group, colour in [(-1, EVERYONE, GREY), (0, UEFA, BLUE), (1, NON_UEFA, ORANGE)]:
        sizes = dict(rows.filter(group=group).select("feature", "effect_percent").iter_rows())
        widths = [sizes.get(feature, 0) for feature in top["feature"]]
        axes.barh(positions + _BAR_HEIGHT * shift, widths, _BAR_HEIGHT, color=colour, label=group)
    axes.set_yticks(positions, top["feature"].str.replace_all("_", " ").to_list())
    axes.invert_yaxis()
    axes.set_xlabel(f"Typical effect on the estimate, %, by {MODEL_LABELS[model]}")
    axes.legend(loc="lower right")


def found_rate_gaps(comparison: pl.DataFrame, axes: "Axes") -> None:
    """Draw the groups' difference in how often a change was found, for each model and tier."""
    rates = comparison.filter(metric="found_rate").drop_nulls("estimate")
    tier = pl.col("stratum").replace(EVERYONE, "all tiers")
    labelled = rates.with_columns(label=pl.col("model").replace(MODEL_LABELS) + ", " + tier)
    forest(axes, as_shown(labelled, pl.col(INTERVAL_COLUMNS) * 100, "in 100"), "label")
    axes.set_xlabel("With a route up, in 100: non-UEFA less UEFA")
