"""The headline results as sentences, written from the numbers so that they stay true whatever their sign."""

from typing import Any

import polars as pl

from fairvalue_assets.fairness.audit import headline
from fairvalue_assets.fairness.groupings import ORIGIN
from fairvalue_assets.fairness.headline import leading, premiums_by_origin
from fairvalue_assets.fairness.plots import OUTCOME_UNITS
from fairvalue_assets.formatting import with_interval
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.models.registry import MODELS


def published_gap(fairness: pl.DataFrame) -> dict[str, Any]:
    """Return the row of the study's own measure, over all players."""
    return headline(fairness).filter(metric="signed_gap", stratum="all").row(0, named=True)


def published_measure(fairness: pl.DataFrame) -> str:
    gap = published_gap(fairness)
    model = MODEL_LABELS[gap["model"]]
    name = f"The published measure, {model}'s signed gap of non-UEFA against all UEFA players,"
    if gap["ci_low"] is None:
        return f"{name} is missing. {gap['reason']}"
    return f"{name} is {with_interval(gap, 1)}."


def premiums(gaps: pl.DataFrame) -> pl.DataFrame:
    """Return the premiums against domestic players, the headline's rows first."""
    rows = premiums_by_origin(gaps).filter(reference=ORIGIN.reference).drop_nulls("estimate")
    others_last = (pl.col(name) != value for name, value in leading(gaps).items())
    return rows.sort(*others_last, "model", maintain_order=True)


def outcomes(tests: pl.DataFrame) -> pl.DataFrame:
    """Return the gaps in later outcomes against domestic players, in the units of their chart."""
    rows = tests.filter(grouping=ORIGIN.name, reference=ORIGIN.reference).drop_nulls("estimate")
    return pl.concat(
        rows.filter(outcome=outcome).with_columns(unit, outcome=pl.lit(title))
        for outcome, (title, unit) in OUTCOME_UNITS.items()
    )


def funnel(steps: pl.DataFrame) -> str:
    return " → ".join(f"{players:,}" for players in steps["players"]) + " players"


def accuracy(metrics: pl.DataFrame) -> list[str]:
    """Return a line on each model's errors."""
    rows = sorted(metrics.filter("selected").to_dicts(), key=lambda row: list(MODELS).index(row["model"]))
    return [
        f"{MODEL_LABELS[row['model']]} ({row['algorithm']}): log RMSE {row['log_rmse']:.3f}, "
        f"median error €{row['median_error_eur']:,.0f}"
        for row in rows
    ]


def with_importance(described: list[dict[str, str]], shap_values: pl.DataFrame) -> pl.DataFrame:
    """Return the described columns that have SHAP values, in order, as one may refer to the last."""
    sizes = shap_values.group_by(column="feature").agg(
        importance=pl.col("contribution").abs().mean().round(6)
    )
    return pl.DataFrame(described).join(sizes, on="column", maintain_order="left")
