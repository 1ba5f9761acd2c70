"""The tracker against carrying the last valuation forward, on the panel's valuations."""

import polars as pl

_VALUE = pl.col("market_value_eur")


def score_cuts(estimates: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each cut: the errors on the day of a valuation, and while waiting for one."""
    on_the_day = _measures(pl.col("on_the_day"))
    waiting = _measures(~pl.col("on_the_day"))
    # A cut at a time, since `group_by` may add in any order.
    scores = pl.concat(
        part.select(
            pl.first("cut"),
            until=pl.col("valuation_date").filter("on_the_day").max(),
            **on_the_day,
            waiting_log_rmse=waiting["log_rmse"],
            waiting_carried_log_rmse=waiting["carried_log_rmse"],
            waiting_coverage_90=waiting["coverage_90"],
        )
        for part in estimates.partition_by("cut")
        if part["on_the_day"].any()
    )
    carried = pl.col("carried_log_rmse")
    return scores.with_columns(rmse_ratio=pl.when(carried > 0).then(pl.col("log_rmse") / carried))


def _measures(chosen: pl.Expr) -> dict[str, pl.Expr]:
    """Return the errors and the coverage among the chosen rows, by column."""
    measures = {"valuations": chosen.sum()}
    for prefix, estimate in [("", "tracker_eur"), ("carried_", "last_value_eur")]:
        error = (_VALUE / pl.col(estimate)).log().filter(chosen)
        measures[f"{prefix}log_rmse"] = (error**2).mean().sqrt()
        measures[f"{prefix}log_mae"] = error.abs().mean()
    for level in (80, 90):
        inside = _VALUE.is_between(f"tracker_low_{level}_eur", f"tracker_high_{level}_eur")
        measures[f"coverage_{level}"] = inside.filter(chosen).mean()
    return measures
