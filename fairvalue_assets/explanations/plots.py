"""Charts of the explanations' tables."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from fairvalue_assets.explanations.importance import EVERYONE
from fairvalue_assets.formatting import INTERVAL_COLUMNS
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.plots import BLUE, GREY, ORANGE, forest
from fairvalue_assets.population.people import NON_UEFA, UEFA

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FEATURES_SHOWN = 10


def importance_by_group(importance: pl.DataFrame, axes: "Axes") -> None:
    """Of the first model in the table: filter it to draw another."""
    for model in [name for name in MODELS if name in importance["model"]][:1]:
        rows = importance.filter(model=model)
        top = rows.filter(group=EVERYONE).sort("mean_abs_shap", descending=True).head(_FEATURES_SHOWN)
        places = np.arange(top.height)
        for shift, (group, colour) in enumerate({EVERYONE: GREY, UEFA: BLUE, NON_UEFA: ORANGE}.items(), -1):
            sizes = dict(rows.filter(group=group).select("feature", "mean_abs_shap").iter_rows())
            widths = [100 * np.expm1(sizes.get(feature, 0)) for feature in top["feature"]]
            axes.barh(places + 0.27 * shift, widths, 0.27, color=colour, label=group)
        axes.set_yticks(places, top["feature"].str.replace_all("_", " ").to_list())
        axes.invert_yaxis()
        axes.set_xlabel(f"Typical effect on the estimate, %, by {MODEL_LABELS[model]}")
        axes.legend(loc="lower right")


def found_rate_gaps(comparison: pl.DataFrame, axes: "Axes") -> None:
    rates = comparison.filter(metric="found_rate").drop_nulls("estimate")
    tier = pl.col("stratum").replace(EVERYONE, "all tiers")
    labelled = rates.with_columns(label=pl.col("model").replace(MODEL_LABELS) + ", " + tier)
    forest(axes, labelled.with_columns(pl.col(INTERVAL_COLUMNS) * 100), "label")
    axes.set_xlabel("With a route up, in 100: non-UEFA less UEFA")
