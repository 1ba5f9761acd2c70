"""Held-out estimates with an interval each, the choice of the best model, and the test season's scores."""

from collections import defaultdict
from itertools import product

import numpy as np
import polars as pl

from fairvalue_assets.models.margins import conformal_quantile
from fairvalue_assets.models.metrics import LOG_R2, LOG_RMSE, RESIDUAL
from fairvalue_assets.pricing.design import Array, Mask, imputed
from fairvalue_assets.pricing.features import KEY
from fairvalue_assets.pricing.models import ALGORITHMS, TrainTestSplit, player_folds
from fairvalue_assets.pricing.statistics import SEASON
from fairvalue_assets.threads import side_by_side

LEVEL = 0.9
FEWEST_TRAINING_ROWS, FEWEST_TEST_ROWS = 100, 10
_BEYOND_SEEN = 0.5  # in logs: how far an estimate may lie outside the values trained on


def are_enough(rows: pl.DataFrame) -> bool:
    """Return whether there are enough training rows and test rows to fit a model."""
    training = rows.filter("train").height
    return training >= FEWEST_TRAINING_ROWS and rows.height - training >= FEWEST_TEST_ROWS


def predict_seasons(rows: pl.DataFrame, kept: list[str], seed: int) -> pl.DataFrame:
    """Return every algorithm's held-out estimates, with their intervals.

    The test season is predicted from all the training seasons, and each of those from the others. That
    cross-validation picks the best algorithm and sizes the intervals, so the test season does neither.
    """
    import sklearn.linear_model  # noqa: F401  (threads that import it at once can deadlock)

    # Intervals sized with the help of a table that the test season lacks would be too narrow for it.
    lacking = [column for column in rows.filter(~pl.col("train")) if column.count() == 0]
    rows = rows.with_columns(pl.lit(None, column.dtype).alias(column.name) for column in lacking)
    train_mask = rows["train"].to_numpy()
    training = rows.filter("train")
    folds = training[SEASON].to_numpy() if training[SEASON].n_unique() > 1 else player_folds(training)
    validation = [TrainTestSplit(training, folds != fold, kept, seed) for fold in np.unique(folds)]
    predictions = _predict_all([TrainTestSplit(rows, train_mask, kept, seed), *validation])

    tables, validation_mse = {}, {}
    for algorithm, (fitted, *by_fold) in predictions.items():
        held_out = np.empty(training.height)
        for split, predicted in zip(validation, by_fold, strict=True):
            held_out[~split.train_mask] = predicted[~split.train_mask]
        estimate = fitted.copy()
        estimate[train_mask] = held_out
        absolute_errors = np.abs(training["log_value"].to_numpy() - held_out)
        half_width = _half_widths(rows, estimate, train_mask, absolute_errors)
        validation_mse[algorithm] = np.mean(absolute_errors**2)
        tables[algorithm] = rows.select(
            *KEY,
            "log_value",
            split=pl.when("train").then(pl.lit("train")).otherwise(pl.lit("test")),
            fitted_log_value=pl.when("train").then(pl.Series(fitted)),
            predicted_log_value=estimate,
            low_log_value=estimate - half_width,
            high_log_value=estimate + half_width,
        )
    best = min(validation_mse, key=lambda algorithm: validation_mse[algorithm])
    return pl.concat(
        table.with_columns(algorithm=pl.lit(name), selected=name == best) for name, table in tables.items()
    )


def _predict_all(splits: list[TrainTestSplit]) -> dict[str, list[Array]]:
    """Return each algorithm's predictions for each split, kept near the range of values trained on."""

    def predict(job: tuple[str, TrainTestSplit]) -> Array:
        algorithm, split = job
        seen = split.target[split.train_mask]
        return ALGORITHMS[algorithm](split).clip(seen.min() - _BEYOND_SEEN, seen.max() + _BEYOND_SEEN)

    jobs = list(product(ALGORITHMS, splits))
    predictions = defaultdict(list)
    for (algorithm, _), predicted in zip(jobs, side_by_side(predict, jobs), strict=True):
        predictions[algorithm].append(predicted)
    return predictions


def _half_widths(rows: pl.DataFrame, estimate: Array, train_mask: Mask, absolute_errors: Array) -> Array:
    """Return half of each row's conformal interval, wider for the kinds of player with larger errors.

    An error's size is predicted by a gamma regression, where the main models use `models/error_size.py`.
    """
    from sklearn.linear_model import GammaRegressor

    features = rows.select(
        "age",
        "minutes",
        estimate=estimate,
        years_from_peak=(pl.col("age") - 26).abs(),
        no_contract=pl.col("contract_years").is_null(),
        newcomer=pl.col("minutes_year_2") == 0,
    )
    matrix = imputed(features.cast(pl.Float64), train_mask)
    training = matrix[train_mask]
    clipped = matrix.clip(training.min(axis=0), training.max(axis=0))
    z_scores = (clipped - training.mean(axis=0)) / (training.std(axis=0) + 1e-9)
    sizes = absolute_errors + 1e-6  # the gamma loss takes no zero
    predicted_sizes = GammaRegressor(alpha=0.05).fit(z_scores[train_mask], sizes).predict(z_scores)
    margin = conformal_quantile(sizes / predicted_sizes[train_mask], LEVEL)
    return np.asarray(predicted_sizes * margin)


def score_models(predictions: pl.DataFrame, rows: pl.DataFrame, kept: list[str]) -> pl.DataFrame:
    """Return a row for each algorithm: its accuracy, and the coverage of its intervals."""
    from statsmodels.stats.diagnostic import het_breuschpagan

    train_mask = rows["train"].to_numpy()
    features = TrainTestSplit(rows, train_mask, kept, seed=0).pruned()[train_mask]
    design = np.column_stack([np.ones(len(features)), features])
    scores = []
    for (algorithm,), table in predictions.sort(KEY).group_by("algorithm", maintain_order=True):
        # In one chunk each, or the sums would round differently on different numbers of threads.
        training = table.filter(split="train").rechunk()
        test = table.filter(split="test").rechunk()
        newcomers = test.join(training, on="player_id", how="anti", maintain_order="left").rechunk()
        fitted = training.with_columns(predicted_log_value="fitted_log_value")
        residuals = fitted.select(RESIDUAL).to_series().to_numpy()
        _, breusch_pagan_p, *_ = het_breuschpagan(residuals, design)
        covered = test["log_value"].is_between(test["low_log_value"], test["high_log_value"])
        scores.append(
            {
                "algorithm": algorithm,
                "selected": table["selected"][0],
                "train_r2": fitted.select(LOG_R2).item(),
                "validation_r2": training.select(LOG_R2).item(),
                "test_r2": test.select(LOG_R2).item(),
                "test_rmse": test.select(LOG_RMSE).item(),
                "new_players_r2": newcomers.select(LOG_R2).item(),
                "test_coverage": covered.sum() / test.height,
                "median_interval_width": (test["high_log_value"] - test["low_log_value"]).median(),
                "breusch_pagan_p": breusch_pagan_p,
                "train_rows": training.height,
                "test_rows": test.height,
            }
        )
    return pl.DataFrame(scores).fill_nan(None)
