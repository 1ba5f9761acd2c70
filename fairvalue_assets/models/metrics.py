"""How wrong the held-out estimates are: overall, and by segment."""

import numpy as np
import polars as pl


def _r2(error: pl.Expr, actual: pl.Expr) -> pl.Expr:
    return pl.when(actual.n_unique() > 1).then(1 - (error**2).mean() / actual.var(ddof=0))


RESIDUAL = pl.col("log_value") - pl.col("predicted_log_value")
LOG_RMSE = (RESIDUAL**2).mean().sqrt()
LOG_R2 = _r2(RESIDUAL, pl.col("log_value"))
_ACTUAL_EUR = pl.col("log_value").exp()
_ERROR_EUR = _ACTUAL_EUR - pl.col("predicted_log_value").exp()
_BAND_FLOORS = (900, 1800, 3600)
_BANDS = np.array(["under 900", "900 to 1,799", "1,800 to 3,599", "3,600 or more"])
SEGMENTS = ("minutes_band", "position", "league", "tier")


def mean_fold_errors(predictions: pl.DataFrame) -> pl.DataFrame:
    """Return each model and algorithm's log RMSE, averaged over the folds."""
    rows = [
        (*names, part.group_by("fold").agg(error=LOG_RMSE).sort("fold")["error"].mean())
        for names, part in predictions.sort("player_id").group_by("model", "algorithm")
    ]
    return pl.DataFrame(rows, schema=["model", "algorithm", "mean_fold_log_rmse"], orient="row")


def regression_metrics(predictions: pl.DataFrame) -> pl.DataFrame:
    """Return each model and algorithm's errors over all players, in logs and in euros."""
    metrics = pl.concat(
        part.select(
            pl.col("model", "algorithm", "selected").first(),
            players=pl.len(),
            log_rmse=LOG_RMSE,
            log_mae=RESIDUAL.abs().mean(),
            log_r2=LOG_R2,
            rmse_eur=(_ERROR_EUR**2).mean().sqrt(),
            mae_eur=_ERROR_EUR.abs().mean(),
            eur_r2=_r2(_ERROR_EUR, _ACTUAL_EUR),
            median_error_eur=_ERROR_EUR.abs().median(),
        )
        for part in predictions.partition_by("model", "algorithm")
    )
    return metrics.join(mean_fold_errors(predictions), on=["model", "algorithm"])


def minutes_band(players: pl.DataFrame) -> np.ndarray:
    """Return the name of the band that each player's minutes fall in."""
    return _BANDS[np.searchsorted(_BAND_FLOORS, players["minutes"].to_numpy(), side="right")]


def errors_by_segment(
    predictions: pl.DataFrame, features: pl.DataFrame, population: pl.DataFrame
) -> pl.DataFrame:
    """Return each model's errors within each minutes band, position, league and tier."""
    segments = features.select(
        "player_id", "league", "position", minutes_band=pl.Series(minutes_band(features))
    )
    players = (
        predictions.filter("selected")
        .join(segments, on="player_id")
        .join(population.select("player_id", "tier"), on="player_id")
        .sort("model", "player_id")
    )
    return pl.concat(
        part.select(
            model=pl.lit(model),
            segment=pl.lit(segment),
            value=pl.lit(value or "unknown"),
            players=pl.len(),
            log_rmse=LOG_RMSE,
            log_mae=RESIDUAL.abs().mean(),
            mean_residual=RESIDUAL.mean(),
        )
        for segment in SEGMENTS
        for (model, value), part in players.group_by("model", segment)
    )
