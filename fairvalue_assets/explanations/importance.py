"""SHAP values summarised, for everyone and by audit group. It reads the groups, so no model may read it."""

import polars as pl

from fairvalue_assets.population.people import UNKNOWN

EVERYONE = "all"


def summarise(shap_values: pl.DataFrame, groups: pl.DataFrame) -> list[dict[str, object]]:
    """Return the mean and the mean absolute SHAP value for each model, feature and group."""
    his_group = pl.col("player_id").replace_strict(groups["player_id"], groups["group"], default=UNKNOWN)
    values = shap_values.select("model", "feature", "contribution", group=his_group)
    rows = []
    for (model, feature), everyone in values.group_by("model", "feature"):
        by_group = {group: part for (group,), part in everyone.group_by("group") if group != UNKNOWN}
        for group, part in {EVERYONE: everyone, **by_group}.items():
            # NumPy's sums, unlike Polars', do not depend on the number of threads.
            contributions = part["contribution"].to_numpy()
            means = {"mean_abs_shap": abs(contributions).mean(), "mean_shap": contributions.mean()}
            rows.append({"model": model, "feature": feature, "group": group, "players": part.height, **means})
    return rows
