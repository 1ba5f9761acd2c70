"""Each player's held-out estimate, beside his name and his market value."""

import polars as pl

from fairvalue_assets.models.metrics import RESIDUAL
from fairvalue_assets.models.registry import by_preference
from fairvalue_assets.models.uncertainty import LEVELS
from fairvalue_assets.population.football import tier_of


def default_predictions(predictions: pl.DataFrame) -> pl.DataFrame:
    """Return the held-out predictions of the best-informed model that was built."""
    return predictions.filter("selected", model=by_preference(predictions["model"], "known players")[0])


def list_estimates(predictions: pl.DataFrame, intervals: pl.DataFrame, players: pl.DataFrame) -> pl.DataFrame:
    """Return the players with the default model's estimate in euros, its tier and its intervals."""
    estimate = pl.col("predicted_log_value").exp().round()
    players = players.join(default_predictions(predictions), on="player_id").with_columns(
        estimate_eur=estimate, residual=RESIDUAL, predicted_tier=estimate.map_batches(tier_of, pl.String)
    )
    for level in LEVELS:
        ends = {f"{end}_{100 * level:.0f}_eur": pl.col(f"{end}_eur").round() for end in ("low", "high")}
        at_level = intervals.filter(level=level).select("player_id", "model", **ends)
        players = players.join(at_level, on=["player_id", "model"])
    return players
