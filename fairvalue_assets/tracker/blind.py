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
    """All of one model. The served fit and its errors have no fold, like the players whom it never saw."""
    dealt = players.join(parts_of(rows), on="player_id", how="left", maintain_order="left")
    found = []
    for (fold,), its_players in dealt.group_by("fold"):
        in_fold = pl.col("fold").eq_missing(fold)
        estimated = Fitted.load(fits.row(by_predicate=in_fold, named=True)).estimated(its_players)
        for (part,), estimates in estimated.group_by("part"):
            stored = error_models.row(by_predicate=in_fold & pl.col("part").eq_missing(part), named=True)
            found.append(_in_euros(estimates, ErrorModel.load(stored)))
    return pl.concat(found)


def _in_euros(estimates: pl.DataFrame, errors: ErrorModel) -> pl.DataFrame:
    ends = {
        f"blind_{end}_{100 * level:.0f}_eur": np.exp(logs).round()
        for level, interval in errors.around(estimates).intervals().items()
        for end, logs in zip(("low", "high"), interval, strict=True)
    }
    value = pl.col("predicted_log_value").exp().round()
    return estimates.select("player_id", blind_fold="fold", blind_eur=value, **ends)
