"""Stored SHAP values as the shap library's `Explanation`, and its beeswarm in our charts' style."""

import warnings
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from fairvalue_assets.explanations.global_random import seeded_global_generators

if TYPE_CHECKING:
    import shap
    from matplotlib.axes import Axes

_FEATURES_SHOWN = 10
_LABEL_LETTERS = 18
_MOST_DOTS = 3000  # in a row; more would only cover each other


def as_explanation(shap_values: pl.DataFrame, features: pl.DataFrame) -> "shap.Explanation":
    """Return one model's SHAP values, with a row for each player by id, and a column for each feature.

    As is usual with shap, `data` is all numbers, with a category as its place in alphabetical order, and
    `display_data` holds the words. What is missing is NaN.
    """
    import shap

    by_player = shap_values.pivot("feature", index=["player_id", "base_value"], values="contribution")
    by_player = by_player.sort("player_id")
    names = [name for name in features.columns if name in by_player and name != "player_id"]
    players = by_player.select("player_id").join(features, on="player_id", maintain_order="left")
    inputs = players.select(names)
    numbers = inputs.with_columns(pl.col(pl.String).rank("dense") - 1).cast(pl.Float64)
    return shap.Explanation(
        values=by_player.select(names).to_numpy(writable=True),
        base_values=by_player["base_value"].to_numpy(writable=True),
        data=numbers.to_numpy(writable=True),
        display_data=inputs.with_columns(pl.col(pl.String).fill_null("unknown")).to_pandas().to_numpy(),
        feature_names=names,
        instance_names=by_player["player_id"].cast(pl.String).to_list(),
    )


def beeswarm(shap_values: pl.DataFrame, axes: "Axes", *, features: pl.DataFrame) -> None:
    """Draw one model's leading features, with a dot for each player."""
    import shap

    # A category is neither high nor low, and shap draws what is missing in grey.
    blanks = {name: pl.lit(None, pl.Float64) for name, dtype in features.schema.items() if dtype == pl.String}
    explanation = as_explanation(shap_values, features.with_columns(**blanks))
    largest_first = np.argsort(-abs(explanation.values).mean(axis=0), kind="stable")
    step = 1 + len(explanation) // _MOST_DOTS
    with seeded_global_generators(0), warnings.catch_warnings():  # shap shuffles the dots
        warnings.filterwarnings("ignore", "All-NaN slice")
        shap.plots.beeswarm(
            explanation[::step],
            max_display=_FEATURES_SHOWN,
            order=largest_first,
            group_remaining_features=False,
            ax=axes,
            plot_size=None,
            s=5,
            color_bar_label="The player's own figure",
            show=False,
        )
    labels = [fill(label.get_text().replace("_", " "), _LABEL_LETTERS) for label in axes.get_yticklabels()]
    axes.set_yticks(axes.get_yticks(), labels, fontsize="medium")
    axes.tick_params("y", length=0)
    axes.grid(False)
    axes.set_xlabel("Effect on the log estimate", fontsize="medium")
    if hasattr(axes.figure, "set_figheight"):
        axes.figure.set_figheight(1 + 0.38 * len(labels))
