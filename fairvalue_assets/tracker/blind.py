"""The blind estimate of a player on any day, by a fit that saw no value of his."""

import numpy as np
import polars as pl

from fairvalue_assets.models.fitted import Fitted
from fairvalue_assets.models.intervals import parts_of
from fairvalue_assets.models.rows import Rows
from fairvalue_assets.models.uncertainty import ErrorModel


def estimate_blind(
    players: pl.DataFrame, rows: Rows, fits: pl.DataFrame, error_models: pl.DataFrame
) -> pl.DataFrame:
    """Return each player's estimate and intervals in euros. All the arguments are of one model.

    A player whom no fit learnt from has no fold. Nor do the served fit and its error model, so he gets those.
    """
    with_folds = players.join(parts_of(rows), on="player_id", how="left", maintain_order="left")
    estimates = []
    for (fold,), fold_players in with_folds.group_by("fold"):
        in_fold = pl.col("fold").eq_missing(fold)
        fitted = Fitted.load(fits.row(by_predicate=in_fold, named=True))
        for (part,), predicted in fitted.estimated(fold_players).group_by("part"):
            stored = error_models.row(by_predicate=in_fold & pl.col("part").eq_missing(part), named=True)
            estimates.append(_in_euros(predicted, ErrorModel.load(stored)))
    return pl.concat(estimates)


def _in_euros(predicted: pl.DataFrame, errors: ErrorModel) -> pl.DataFrame:
    ends = {}
    for level, (low, high) in errors.around(predicted).intervals().items():
        ends[f"blind_low_{100 * level:.0f}_eur"] = np.exp(low).round()
        ends[f"blind_high_{100 * level:.0f}_eur"] = np.exp(high).round()
    value = pl.col("predicted_log_value").exp().round()
    return predicted.select("player_id", blind_fold="fold", blind_eur=value, **ends)
