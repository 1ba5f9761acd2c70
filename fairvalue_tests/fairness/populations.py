"""Simulated populations with a known premium, and the product's own models fitted to them."""

import numpy as np
import polars as pl

from fairvalue_assets.fairness.proxies import predict_groups
from fairvalue_assets.features.folds import assign_folds
from fairvalue_assets.models.cross_validation import predict_held_out, train_folds
from fairvalue_assets.models.rows import Rows, with_targets
from fairvalue_assets.population.football import tier_of
from fairvalue_assets.population.people import NON_UEFA, UEFA
from fairvalue_assets.settings import TrainingSettings

FEATURES = ["age", "minutes", "goals_per90", "height_cm", "club_points_per_game", "league"]


def draw_population(seed, *, leagues=6, clubs=18, squad=26):
    """Features drive both group and value, not linearly. Clubs differ in both, unseen and unrelatedly."""
    random = np.random.default_rng(seed)
    club = np.repeat(np.arange(leagues * clubs), squad)
    league = club // clubs
    age, playing, scoring, height = random.normal(size=(4, len(club)))
    strength, appetite, reputation = random.normal(size=(3, leagues * clubs))[:, club]
    odds = -1.7 + 0.9 * scoring - 1.8 * height - 0.5 * age + 0.4 * playing * scoring + 0.4 * strength
    odds += 0.5 * np.cos(2 * league) + 0.5 * appetite
    log_value = 15 + 0.6 * np.sin(league) + 0.5 * strength - 0.35 * age - 0.15 * age**2
    log_value += 0.5 * np.tanh(playing) + 0.25 * scoring + 0.1 * playing * scoring
    log_value += 0.15 * reputation + random.normal(0, 0.42, len(club))
    return pl.DataFrame(
        {
            "player_id": np.arange(len(club)),
            "club_id": club,
            "league": [f"L{number}" for number in league],
            "group": np.where(random.logistic(size=len(club)) < odds, NON_UEFA, UEFA),
            "age": 26 + 4 * age,
            "minutes": 2500 * np.exp(0.4 * playing),
            "goals_per90": 0.1 * np.exp(0.8 * scoring),
            "height_cm": 183 + 6 * height,
            "club_points_per_game": 1.4 + 0.35 * strength,
            "market_value_eur": np.exp(log_value),
        }
    ).with_columns(tier=tier_of(pl.col("market_value_eur")))


def with_estimates(players, premiums, algorithm="xgboost"):
    """For each premium, the players as the audit gets them: with held-out estimates and proxies."""
    folds = assign_folds(players, 0)
    features = players.select("player_id", *FEATURES)
    proxies = pl.concat(predict_groups(features, players, folds, 0))
    for premium in premiums:
        paid = players.with_columns(
            pl.col("market_value_eur") * (premium * (pl.col("group") == NON_UEFA)).exp()
        )
        rows = Rows(with_targets(features, paid), FEATURES).dealt(folds)
        fitted = train_folds("context", rows, TrainingSettings(algorithms=[algorithm]))
        predictions = predict_held_out(fitted, {"context": rows})
        yield paid.join(predictions, on="player_id").join(proxies, on="player_id").sort("player_id")


def with_noisy_estimates(players, seed=0):
    """Estimates without a model, for tests of arithmetic."""
    error = pl.Series(np.random.default_rng(seed).normal(0, 0.5, players.height))
    error = error * pl.when(group=NON_UEFA).then(1.2).otherwise(1.0)
    return (
        players.with_columns(log_value=pl.col("market_value_eur").log())
        .with_columns(predicted_log_value=pl.col("log_value") + error)
        .with_columns(predicted_tier=tier_of(pl.col("predicted_log_value").exp()))
    )
