"""The way back from logs: the study's only exponentials of a value."""

import math

import polars as pl

PLAUSIBLE_EUR = (1_000, 1_000_000_000)


def euros(log_value: pl.Expr) -> pl.Expr:
    """Return the median value to three figures, or null if no footballer could have it."""
    low, high = PLAUSIBLE_EUR
    plausible = log_value.is_between(math.log(low), math.log(high))
    return pl.when(plausible).then(log_value).exp().round_sig_figs(3).round().cast(pl.Int64)


def percent(log_points: pl.Expr) -> pl.Expr:
    """Return the change in percent, or null if it exceeds the range of all values, as a failed fit's can."""
    low, high = PLAUSIBLE_EUR
    return 100 * (pl.when(log_points < math.log(high / low)).then(log_points).exp() - 1)
