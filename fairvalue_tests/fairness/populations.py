"""Simulated panels with known premiums, and the product's own models fitted to them."""

from datetime import date

import numpy as np
import polars as pl

from fairvalue_assets.fairness.adjusted import published_proxies
from fairvalue_assets.fairness.gaps import POOLED, SNAPSHOT, HeldOutPredictions
from fairvalue_assets.fairness.groupings import DOMESTIC, UEFA_FOREIGN, Grouping
from fairvalue_assets.features.folds import assign_folds
from fairvalue_assets.models.cross_validation import predict_panel
from fairvalue_assets.models.rows import CURRENT, LOG_VALUE, Rows
from fairvalue_assets.population.football import tier_of
from fairvalue_assets.population.people import NON_UEFA, UEFA
from fairvalue_assets.settings import TrainingSettings
from fairvalue_tests.models.training import train_folds

FEATURES = ["age", "minutes", "goals_per90", "height_cm", "club_points_per_game", "league"]
ORIGIN = Grouping("origin", pl.col("origin"), DOMESTIC)


def draw_population(seed, *, leagues=6, clubs=18, squad=26, years=1):
    """Features drive both group and value, not linearly. Clubs differ in both, unseen and unrelatedly.

    Over the years a player keeps his group and most of what is unseen of him, and one in five changes club.
    """
    random = np.random.default_rng(seed)
    club = np.repeat(np.arange(leagues * clubs), squad)
    age, playing, scoring, height, talent = random.normal(size=(5, len(club)))
    strength, appetite, reputation = random.normal(size=(3, leagues * clubs))
    odds = -1.7 + 0.9 * scoring - 1.8 * height - 0.5 * age + 0.4 * playing * scoring + 0.4 * strength[club]
    odds += 0.5 * np.cos(2 * (club // clubs)) + 0.5 * appetite[club]
    foreign_odds = -0.9 + 0.6 * height + 0.7 * strength[club] + 0.3 * playing + 0.5 * appetite[club]
    drawn = random.logistic(size=(2, len(club))) < [odds, foreign_odds]
    origin = np.select(drawn, [NON_UEFA, UEFA_FOREIGN], DOMESTIC)
    rows = []
    for back in range(years):
        league = club // clubs
        log_value = 15 + 0.6 * np.sin(league) + 0.5 * strength[club] - 0.35 * age - 0.15 * age**2
        log_value += 0.5 * np.tanh(playing) + 0.25 * scoring + 0.1 * playing * scoring
        log_value += 0.15 * reputation[club] + 0.33 * talent + random.normal(0, 0.26, len(club))
        facts = {
            "player_id": np.arange(len(club)),
            "valuation_date": date(2024 - back, 6, 12),
            "years_ago": float(back),
            "club_id": club,
            "league": [f"L{number}" for number in league],
            "origin": origin,
            "group": np.where(origin == NON_UEFA, NON_UEFA, UEFA),
            "position": np.where(scoring > 0.5, "Attack", "Defender"),
            "years_covered": 3.0 - back,
            "age": 26 + 4 * age,
            "debut_age": 23 + 4 * age + back,
            "minutes": 2500 * np.exp(0.4 * playing),
            "goals_per90": 0.1 * np.exp(0.8 * scoring),
            "height_cm": 183 + 6 * height,
            "club_points_per_game": 1.4 + 0.35 * strength[club],
            "market_value_eur": np.exp(log_value),
        }
        rows.append(pl.DataFrame(facts))
        age = age - 0.25
        playing, scoring = (0.8 * last + random.normal(0, 0.6, len(club)) for last in (playing, scoring))
        club = np.where(random.random(len(club)) < 0.2, random.permutation(club), club)
    return pl.concat(rows).with_columns(tier=pl.col("market_value_eur").map_batches(tier_of, pl.String))


def estimated(players, premiums, algorithm="xgboost"):
    """With a premium on each origin named, and every row estimated with its player held out."""
    premium = pl.col("origin").replace_strict(premiums, default=0.0) if premiums else pl.lit(0.0)
    paid = players.with_columns(pl.col("market_value_eur") * premium.exp()).with_columns(LOG_VALUE)
    rows = Rows(paid, FEATURES).with_folds(assign_folds(players.filter(CURRENT), 0))
    fitted = pl.DataFrame(train_folds("context", rows, TrainingSettings(algorithms=[algorithm])))
    return predict_panel(fitted, rows).sort("player_id", "valuation_date")


def as_held_out(panel, scope):
    rows = panel if scope == POOLED else panel.filter(CURRENT)
    return HeldOutPredictions("context", scope, rows, rows.select("fold", *FEATURES))


def with_proxies(panel):
    """The latest year, as the published audit gets it."""
    players = as_held_out(panel, SNAPSHOT).rows
    return players.join(published_proxies(players, FEATURES), on="player_id", maintain_order="left")


def with_noisy_estimates(players, seed=0):
    """Estimates without a model, for tests of arithmetic."""
    error = pl.Series(np.random.default_rng(seed).normal(0, 0.5, players.height))
    error = error * pl.when(group=NON_UEFA).then(1.2).otherwise(1.0)
    return (
        players.with_columns(LOG_VALUE, fold=pl.col("player_id") % 5)
        .with_columns(predicted_log_value=pl.col("log_value") + error)
        .with_columns(predicted_tier=pl.col("predicted_log_value").exp().map_batches(tier_of, pl.String))
    )
