"""From standard errors to intervals, adjusted p-values and the smallest detectable gap."""

from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.clear import holm
from fairvalue_assets.contract import Table
from fairvalue_assets.fairness.contrasts import Row

_POWER = 0.8


def margin_of_error(standard_error: Any, dof: Any) -> Any:
    """Return half of a 95% interval by Student's t, for numbers or for arrays."""
    from scipy.special import stdtrit as t_quantile

    return t_quantile(dof, 0.975) * standard_error


def with_significance(contract: type[Table], rows: list[Row], adjust_within: list[Any]) -> pl.DataFrame:
    """Return the rows as the contract's table, with intervals, p-values and the smallest detectable gap.

    Each row is tested by Student's t on its `dof`. One that has an interval of its own keeps it. P-values
    are adjusted together among the rows that agree on their `family` and on `adjust_within`.
    """
    from scipy.special import stdtr as t_cdf
    from scipy.special import stdtrit as t_quantile

    table = pl.DataFrame(rows, schema=contract.dtypes() | {"dof": pl.Float64(), "family": pl.String()})
    estimate = table["estimate"].to_numpy()
    standard_error = table["standard_error"].to_numpy()
    dof = table["dof"].to_numpy()
    with np.errstate(divide="ignore", invalid="ignore"):
        p_value = 2 * t_cdf(dof, -np.abs(estimate / standard_error))
    margin = margin_of_error(standard_error, dof)
    return (
        table.with_columns(
            pl.col("ci_low").fill_null(pl.Series(estimate - margin)),
            pl.col("ci_high").fill_null(pl.Series(estimate + margin)),
            detectable_gap=margin + t_quantile(dof, _POWER) * standard_error,
            p_value=p_value,
        )
        .fill_nan(None)
        .with_columns(p_adjusted=holm(pl.col("p_value")).over("family", *adjust_within))
        .drop("dof", "family")
    )
