"""The headline results as sentences, written from the numbers so that they stay true whatever their sign."""

import polars as pl

from fairvalue_assets.fairness.audit import headline
from fairvalue_assets.fairness.headline import with_interval
from fairvalue_assets.models.registry import MODEL_LABELS, MODELS


def published_measure(fairness: pl.DataFrame) -> str:
    gap = headline(fairness).filter(metric="signed_gap", stratum="all").row(0, named=True)
    model = MODEL_LABELS[gap["model"]]
    name = f"The published measure, {model}'s signed gap of non-UEFA against all UEFA players,"
    if gap["ci_low"] is None:
        return f"{name} is missing. {gap['reason']}"
    return f"{name} is {with_interval(gap, 1)}."


def funnel(steps: pl.DataFrame) -> str:
    return " → ".join(f"{players:,}" for players in steps["players"]) + " players"


def accuracy(metrics: pl.DataFrame) -> list[str]:
    rows = sorted(metrics.filter("selected").to_dicts(), key=lambda row: list(MODELS).index(row["model"]))
    return [
        f"{MODEL_LABELS[row['model']]} ({row['algorithm']}): log RMSE {row['log_rmse']:.3f}, "
        f"median error €{row['median_error_eur']:,.0f}"
        for row in rows
    ]


def by_importance(described: list[dict[str, str]], shap_values: pl.DataFrame) -> pl.DataFrame:
    """The described columns that have SHAP values, the weightiest first."""
    sizes = shap_values.group_by(column="feature").agg(
        importance=pl.col("contribution").abs().mean().round(6)
    )
    return (
        pl.DataFrame(described)
        .join(sizes, on="column")
        .sort("importance", "column", descending=[True, False])
    )
