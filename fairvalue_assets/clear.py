"""The one test of whether a difference is clear. Every sentence and every chart's marks go by it."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from fairvalue_assets.formatting import with_interval

_FALSE_ALARMS = 0.05


def with_clear(rows: pl.DataFrame, *, expected: float = 0.0) -> pl.DataFrame:
    """Return the rows with `clear`: the interval leaves out `expected`, and `p_adjusted` is under 0.05.

    Rows that have no `p_adjusted` are adjusted together.
    """
    if "p_adjusted" not in rows:
        rows = rows.with_columns(p_adjusted=holm(pl.col("p_value")))
    leaves_it_out = (pl.col("ci_low") > expected) | (pl.col("ci_high") < expected)
    return rows.with_columns(clear=(leaves_it_out & (pl.col("p_adjusted") < _FALSE_ALARMS)).fill_null(False))


def holm(p_values: pl.Expr) -> pl.Expr:
    """Return Holm's adjustment of the p-values. A missing one counts as no test."""
    tests_left = p_values.count() - pl.int_range(pl.len())
    ascending = (p_values.sort(nulls_last=True) * tests_left).cum_max().clip(upper_bound=1)
    return ascending.gather(p_values.rank("ordinal") - 1)


def with_z_test(rows: pl.DataFrame, *, expected: float = 0.0) -> pl.DataFrame:
    """Return rows of `estimate` and `standard_error` with their 95% intervals, p-values and `clear`."""
    from scipy.special import erfc

    estimate, error = pl.col("estimate"), pl.col("standard_error")
    z = rows.select((estimate - expected).abs() / error).to_series().to_numpy()
    tested = rows.with_columns(
        ci_low=estimate - 1.96 * error,
        ci_high=estimate + 1.96 * error,
        p_value=pl.Series(erfc(z / 2**0.5), dtype=pl.Float64, nan_to_null=True),
    )
    return with_clear(tested, expected=expected)


def direction(row: Mapping[str, Any]) -> str | None:
    """Return "higher" or "lower" for a row of `with_clear`, or None if it is not clear."""
    if not row["clear"]:
        return None
    return "higher" if row["estimate"] > 0 else "lower"


def with_doubt(row: Mapping[str, Any], digits: int = 0) -> str:
    """Return a row's figure and interval, and a warning if the interval alone would pass for clear."""
    figure = with_interval(row, digits)
    if row["clear"] or row["ci_low"] <= 0 <= row["ci_high"]:
        return figure
    return f"{figure.removesuffix(')')}, but not clear among so many comparisons)"
