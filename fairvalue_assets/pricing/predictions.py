"""Held-out estimates with an interval each, the choice of the best model, and the test season's scores."""

import numpy as np
import polars as pl

from fairvalue_assets.models.margins import conformal_quantile
from fairvalue_assets.models.metrics import LOG_R2, LOG_RMSE, RESIDUAL
from fairvalue_assets.pricing.design import Array, Mask, imputed
from fairvalue_assets.pricing.features import KEY
from fairvalue_assets.pricing.models import ALGORITHMS, Problem, player_folds
from fairvalue_assets.pricing.statistics import SEASON
from fairvalue_assets.threads import side_by_side

LEVEL = 0.9
FEWEST_TRAINING_ROWS, FEWEST_TEST_ROWS = 100, 10
_BEYOND_SEEN = 0.5  # in logs: how far an estimate may lie outside the values trained on


def are_enough(rows: pl.DataFrame) -> bool:
    training = rows.filter("train").height
    return training >= FEWEST_TRAINING_ROWS and rows.height - training >= FEWEST_TEST_ROWS


def predict_seasons(rows: pl.DataFrame, kept: list[str], seed: int) -> pl.DataFrame:
    """The test season from all the training seasons, and each of those from the others.

    The second kind picks the best algorithm and sizes the intervals, so the test season does neither.
    """
    import sklearn.linear_model  # noqa: F401  (threads that import it at once can deadlock)

    # Intervals sized with the help of a table that the test season lacks would be too narrow for it.
    lacking = [column for column in rows.filter(~pl.col("train")) if column.count() == 0]
    rows = rows.with_columns(pl.lit(None, column.dtype).alias(column.name) for column in lacking)
    train, known = rows["train"].to_numpy(), rows.filter("train")
    folds = known[SEASON].to_numpy() if known[SEASON].n_unique() > 1 else player_folds(known)
    problems = [
        Problem(rows, train, kept, seed),
        *(Problem(known, folds != fold, kept, seed) for fold in np.unique(folds)),
    ]
    jobs = [(name, problem) for name in ALGORITHMS for problem in problems]
    results = iter(side_by_side(lambda job: _bounded(*job), jobs))

    tables, errors = {}, {}
    for name in ALGORITHMS:
        fitted, held_out = next(results), np.empty(known.height)
        for problem in problems[1:]:
            held_out[~problem.train] = next(results)[~problem.train]
        estimate = fitted.copy()
        estimate[train] = held_out
        misses = np.abs(known["log_value"].to_numpy() - held_out)
        reach = _half_widths(rows, estimate, train, misses)
        errors[name] = np.mean(misses**2)
        tables[name] = rows.select(
            *KEY,
            "log_value",
            split=pl.when("train").then(pl.lit("train")).otherwise(pl.lit("test")),
            fitted_log_value=pl.when("train").then(pl.Series(fitted)),
            predicted_log_value=estimate,
            low_log_value=estimate - reach,
            high_log_value=estimate + reach,
        )
    best = min(errors, key=errors.__getitem__)
    return pl.concat(
        table.with_columns(algorithm=pl.lit(name), selected=name == best) for name, table in tables.items()
    )


def _bounded(algorithm: str, problem: Problem) -> Array:
    seen = problem.target[problem.train]
    return ALGORITHMS[algorithm](problem).clip(seen.min() - _BEYOND_SEEN, seen.max() + _BEYOND_SEEN)


def _half_widths(rows: pl.DataFrame, estimate: Array, train: Mask, misses: Array) -> Array:
    """Conformal intervals, wider for the kinds of player that the model misses by more."""
    from sklearn.linear_model import GammaRegressor

    traits = rows.select(
        *("age", "minutes"),
        estimate=estimate,
        from_peak=(pl.col("age") - 26).abs(),
        no_contract=pl.col("contract_years").is_null(),
        newcomer=pl.col("minutes_year_2") == 0,
    )
    values = imputed(traits.cast(pl.Float64), train)
    seen = values[train]
    scores = (values.clip(seen.min(axis=0), seen.max(axis=0)) - seen.mean(axis=0)) / (seen.std(axis=0) + 1e-9)
    usual = GammaRegressor(alpha=0.05).fit(scores[train], misses + 1e-6).predict(scores)
    return np.asarray(usual * conformal_quantile((misses + 1e-6) / usual[train], LEVEL))


def score_models(predictions: pl.DataFrame, rows: pl.DataFrame, kept: list[str]) -> pl.DataFrame:
    from statsmodels.stats.diagnostic import het_breuschpagan

    train = rows["train"].to_numpy()
    features = Problem(rows, train, kept, seed=0).pruned()[train]
    scores = []
    for (algorithm,), table in predictions.sort(KEY).group_by("algorithm", maintain_order=True):
        # In one chunk each, or the sums would round differently on different numbers of threads.
        known, test = (table.filter(split=split).rechunk() for split in ("train", "test"))
        newcomers = test.join(known, on="player_id", how="anti", maintain_order="left").rechunk()
        fitted = known.with_columns(predicted_log_value="fitted_log_value")
        residuals = fitted.select(RESIDUAL).to_series().to_numpy()
        covered = test["log_value"].is_between(test["low_log_value"], test["high_log_value"])
        scores.append(
            {
                "algorithm": algorithm,
                "selected": table["selected"][0],
                "train_r2": fitted.select(LOG_R2).item(),
                "validation_r2": known.select(LOG_R2).item(),
                "test_r2": test.select(LOG_R2).item(),
                "test_rmse": test.select(LOG_RMSE).item(),
                "new_players_r2": newcomers.select(LOG_R2).item(),
                "test_coverage": covered.sum() / test.height,
                "median_interval_width": (test["high_log_value"] - test["low_log_value"]).median(),
                "breusch_pagan_p": het_breuschpagan(residuals, np.c_[np.ones(known.height), features])[1],
                "train_rows": known.height,
                "test_rows": test.height,
            }
        )
    return pl.DataFrame(scores).fill_nan(None)
