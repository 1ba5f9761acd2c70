"""The tracker against carrying the last valuation forward, on the panel's valuations."""

import polars as pl

_VALUE = pl.col("market_value_eur")


def score_cuts(estimates: pl.DataFrame) -> pl.DataFrame:
    """Part by part, so that sums keep their order."""
    on_the_day, waiting = _measures(pl.col("on_the_day")), _measures(~pl.col("on_the_day"))
    return pl.concat(
        part.select(
            pl.first("cut"),
            until=pl.col("valuation_date").filter("on_the_day").max(),
            **on_the_day,
            **{f"waiting_{name}": waiting[name] for name in ("log_rmse", "carried_log_rmse", "coverage_90")},
        )
        for part in estimates.partition_by("cut")
        if part["on_the_day"].any()
    ).with_columns(
        rmse_ratio=pl.when(pl.col("carried_log_rmse") > 0).then(
            pl.col("log_rmse") / pl.col("carried_log_rmse")
        )
    )


def _measures(chosen: pl.Expr) -> dict[str, pl.Expr]:
    found = {"valuations": chosen.sum()}
    for prefix, estimate in {"": "tracker_eur", "carried_": "last_value_eur"}.items():
        error = (_VALUE / pl.col(estimate)).log().filter(chosen)
        found |= {f"{prefix}log_rmse": (error**2).mean().sqrt(), f"{prefix}log_mae": error.abs().mean()}
    for level in (80, 90):
        inside = _VALUE.is_between(f"tracker_low_{level}_eur", f"tracker_high_{level}_eur")
        found[f"coverage_{level}"] = inside.filter(chosen).mean()
    return found
