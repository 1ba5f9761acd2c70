"""Judging someone else's predictions by their errors: too large to be meant, or too small to be honest."""

import logging
import math

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.models.metrics import LOG_RMSE, RESIDUAL

log = logging.getLogger("fairvalue")
_LARGEST_MEDIAN_ERROR, _LARGEST_ERROR = math.log(5), math.log(5000)
_LEAST_CORRELATION = 0.1
_GOOD_BLIND_ERROR = 0.38  # the enriched model's, on real data
# Shares of a good blind model's error, under which a file is refused, and under which it is doubted.
_REFUSED_SHARE, _DOUBTED_SHARE = 0.75, 0.9

_CORRELATION = pl.corr("log_value", "predicted_log_value").fill_nan(0)
# What a straight-line fit leaves. No shift or scaling of the values hides from it.
_ERROR_AFTER_FIT = pl.col("log_value").std(ddof=0) * (1 - _CORRELATION**2).clip(0).sqrt()


def refuse_impossible(name: str, rows: pl.DataFrame, fewest: int) -> None:
    """Refuse predictions that are too few, in other units, or joined to the wrong players."""
    if rows.height < fewest:
        raise UserError(
            f"{name} has a prediction for {rows.height:,} audited players; {fewest:,} are needed."
        )
    typical, predicted = rows.select(pl.median("log_value"), pl.median("predicted_log_value")).row(0)
    if abs(typical - predicted) > _LARGEST_MEDIAN_ERROR:
        raise UserError(
            f"{name}: the units cannot be right. Its median, as a natural log of euros, is {predicted:,.1f}; "
            f"the players' is {typical:.1f} (€{math.exp(typical):,.0f}). "
            "Give whole euros, not thousands or millions, or their natural log."
        )
    wild = rows.filter(RESIDUAL.abs() > _LARGEST_ERROR)
    if wild.height:
        raise UserError(
            f"{name}: the units cannot be right in {wild.height:,} rows, "
            f"such as player {wild['player_id'][0]}'s, which are out by thousands of times."
        )
    correlation = rows.select(_CORRELATION).item()
    if correlation < _LEAST_CORRELATION:
        raise UserError(
            f"{name}: the ids cannot be right, as its predictions have nothing to do with "
            f"these players' values (correlation {correlation:.2f}). Was one column sorted alone?"
        )


def compare_with_ours(name: str, rows: pl.DataFrame, oof_predictions: pl.DataFrame) -> None:
    """Log the file's error beside our best model's, and refuse predictions that have seen the values."""
    selected = oof_predictions.filter("selected")
    best, overall_error = selected.group_by("model").agg(error=_ERROR_AFTER_FIT).sort("error", "model").row(0)
    ours = selected.filter(model=best).join(rows, on="player_id", how="semi")
    errors = (
        f"{name}: its log RMSE is {rows.select(LOG_RMSE).item():.3f}, and our {best} model's is "
        f"{ours.select(LOG_RMSE).item():.3f}, held out, on the same {rows.height:,} players."
    )
    their_error, good_error = rows.select(_ERROR_AFTER_FIT).item(), ours.select(_ERROR_AFTER_FIT).item()
    if overall_error > _GOOD_BLIND_ERROR:  # an honest model may be far better than a weak one of ours
        good_error *= _GOOD_BLIND_ERROR / overall_error
    if their_error < _REFUSED_SHARE * good_error:
        raise UserError(
            f"{errors} A straight-line fit leaves {their_error:.3f} of its error, and no model that is blind "
            "to the values errs so little. Predictions that have seen a player's value, or an earlier one, "
            "hide any gap in it. Give held-out predictions, such as those of cross-validation by player."
        )
    if their_error < _DOUBTED_SHARE * good_error:
        errors += " That is unusually good: be sure that each player was held out, or gaps will be too small."
    log.warning("%s", errors)  # a notebook shows only warnings
