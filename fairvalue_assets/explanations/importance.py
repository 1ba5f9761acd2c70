"""SHAP values summarised, for everyone and by audit group. It reads the groups, so no model may read it."""

import polars as pl

from fairvalue_assets.population.people import UNKNOWN

EVERYONE = "all"


def summarise(shap_values: pl.DataFrame, groups: pl.DataFrame) -> list[dict[str, object]]:
    """Return the mean and the mean absolute SHAP value for each model, feature and group."""
    known = groups.filter(pl.col("group") != UNKNOWN).select("player_id", "group")
    values = shap_values.select("player_id", "model", "feature", "contribution")
    stacked = pl.concat(
        [
            values.with_columns(group=pl.lit(EVERYONE)),
            values.join(known, on="player_id", maintain_order="left"),
        ]
    )
    # NumPy's sums, unlike Polars', do not depend on the number of threads.
    return [
        {
            "model": model,
            "feature": feature,
            "group": group,
            "players": part.height,
            "mean_abs_shap": abs(part["contribution"].to_numpy()).mean(),
            "mean_shap": part["contribution"].to_numpy().mean(),
        }
        for (model, feature, group), part in stacked.group_by("model", "feature", "group")
    ]
