"""Tier classifiers, and how well any method names a player's tier."""

from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.models.algorithm import Parameters
from fairvalue_assets.models.rows import Rows
from fairvalue_assets.models.trees import Trees, binned
from fairvalue_assets.population.football import TIERS, tier_of

PROBABILITIES = [f"p_{tier.lower().replace(' ', '_')}" for tier in TIERS]
METHOD = ["model", "method"]
_CALIBRATION_BINS = 10
_CLASSIFIER: Parameters = {
    "objective": "multi:softprob",
    "num_class": len(TIERS),
    "rounds": 150,
    "learning_rate": 0.1,
    "max_depth": 4,
    "min_child_weight": 3,
    "subsample": 0.8,
    "colsample_bytree": 0.7,
}


def ranks_of(tiers: pl.Series) -> np.ndarray:
    """Return each tier's number, from 0 for the lowest."""
    return tiers.cast(pl.Enum(TIERS)).to_physical().to_numpy().astype(int)


def fit_classifier(rows: Rows, seed: int) -> Trees:
    """Return trees that give a probability for each tier."""
    bins = binned(rows.matrix, ranks_of(rows.table["tier"]))
    return Trees.fit(bins, _CLASSIFIER, seed).named(rows.encoder.columns)


def classify_held_out(model: str, fold: int, classifier: bytes, rows: Rows) -> pl.DataFrame:
    """Return the tiers that a fold's classifier gives to the players it never saw."""
    test = rows.held_out(fold)
    probabilities = Trees.load(classifier).predict(
        rows.matrix_in_fold(test, fold, rows.without(fold).encoder)
    )
    return with_probabilities(test, probabilities, model, "classifier")


def with_probabilities(
    players: pl.DataFrame, probabilities: np.ndarray, model: str, method: str
) -> pl.DataFrame:
    """Return rows of `tier_predictions`. A player's predicted tier is his most probable one."""
    return players.select(
        "player_id",
        "tier",
        model=pl.lit(model),
        method=pl.lit(method),
        predicted_tier=pl.Series(TIERS).gather(probabilities.argmax(axis=1)),
    ).hstack(pl.DataFrame(probabilities, schema=PROBABILITIES, orient="row"))


def bin_regressors(predictions: pl.DataFrame, population: pl.DataFrame) -> pl.DataFrame:
    """Return the tier that each selected regressor's estimate falls in: the classifiers' yardstick."""
    return (
        predictions.filter("selected")
        .join(population, on="player_id")
        .select(
            "player_id",
            "tier",
            "model",
            method=pl.lit("binned_regressor"),
            predicted_tier=pl.col("predicted_log_value").exp().map_batches(tier_of, pl.String),
        )
    )


def score_tiers(predictions: pl.DataFrame) -> list[dict[str, Any]]:
    """Return a row of scores for each model and method."""
    return [
        {"model": model, "method": method, **_scores(part)}
        for (model, method), part in predictions.group_by(METHOD)
    ]


def count_confusions(predictions: pl.DataFrame) -> pl.DataFrame:
    """Return each method's confusion matrix, with a row for each cell, the empty ones too."""
    cells = [*METHOD, "tier", "predicted_tier"]
    every_cell = (
        predictions.select(METHOD)
        .unique()
        .join(pl.DataFrame({"tier": TIERS}), how="cross")
        .join(pl.DataFrame({"predicted_tier": TIERS}), how="cross")
    )
    return every_cell.join(predictions.group_by(cells).len("players"), on=cells, how="left").fill_null(0)


def calibration_bins(predictions: pl.DataFrame) -> list[dict[str, Any]]:
    """Return how often each tier is the true one, among players given about the same probability of it."""
    rows = []
    for tier, name in zip(TIERS, PROBABILITIES, strict=True):
        bin_ = (pl.col(name) * _CALIBRATION_BINS).cast(pl.Int64).clip(0, _CALIBRATION_BINS - 1).alias("bin")
        for (model, method, number), part in predictions.drop_nulls(name).group_by(*METHOD, bin_):
            shares = {"mean_probability": part[name].mean(), "observed_share": (part["tier"] == tier).mean()}
            cell = {"model": model, "method": method, "tier": tier, "bin": number}
            rows.append({**cell, "players": part.height, **shares})
    return rows


def _scores(predictions: pl.DataFrame) -> dict[str, Any]:
    """Return the scores of the predicted tiers, and of the probabilities if the method gives any."""
    from sklearn import metrics

    actual, predicted = ranks_of(predictions["tier"]), ranks_of(predictions["predicted_tier"])
    present = np.unique(actual)
    scores = {
        "accuracy": np.mean(actual == predicted),
        "balanced_accuracy": metrics.recall_score(actual, predicted, labels=present, average="macro"),
        "macro_f1": metrics.f1_score(actual, predicted, labels=present, average="macro"),
        "within_one_tier": np.mean(abs(actual - predicted) <= 1),
    }
    if predictions[PROBABILITIES[0]].has_nulls() or len(present) < 2:
        return scores
    probabilities = predictions.select(PROBABILITIES).to_numpy()
    return scores | {
        "roc_auc": np.mean(
            [metrics.roc_auc_score(actual == tier, probabilities[:, tier]) for tier in present]
        ),
        "log_loss": -np.log(probabilities[np.arange(len(actual)), actual].clip(1e-15)).mean(),
    }
