"""From standard errors to intervals, adjusted p-values and the smallest detectable gap."""

from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.contract import Table
from fairvalue_assets.fairness.contrasts import Row, margin_of

_POWER = 0.8


def with_significance(contract: type[Table], found: list[Row], family: list[Any]) -> pl.DataFrame:
    """By Student's t, on each row's `dof`. One that has an interval of its own keeps it."""
    from scipy.special import stdtr, stdtrit

    rows = pl.DataFrame(found, schema=contract.dtypes() | {"dof": pl.Float64(), "family": pl.String()})
    estimate, error, dof = (rows[name].to_numpy() for name in ("estimate", "standard_error", "dof"))
    with np.errstate(divide="ignore", invalid="ignore"):
        p_value = 2 * stdtr(dof, -np.abs(estimate / error))
    margin = margin_of(error, dof)
    return (
        rows.with_columns(
            pl.col("ci_low").fill_null(pl.Series(estimate - margin)),
            pl.col("ci_high").fill_null(pl.Series(estimate + margin)),
            detectable_gap=margin + stdtrit(dof, _POWER) * error,
            p_value=p_value,
        )
        .fill_nan(None)
        .sort("p_value", nulls_last=True)
        .with_columns(p_adjusted=_holm(pl.col("p_value")).over("family", *family))
        .drop("dof", "family")
    )


def _holm(ascending: pl.Expr) -> pl.Expr:
    return (ascending * (ascending.count() - pl.int_range(pl.len()))).cum_max().clip(upper_bound=1)
