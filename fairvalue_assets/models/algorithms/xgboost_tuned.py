"""Gradient boosting, tuned by Optuna inside one set of training rows.

Trials boost in a few long strides on matrices that are coarsely binned once, and a poor trial stops after
its first inner fold. The winner is refitted in many short strides on fine bins, which gives the accuracy.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from fairvalue_assets.models.algorithm import Algorithm, Parameters
from fairvalue_assets.models.rows import Rows
from fairvalue_assets.models.trees import Trees, binned, fit_trees
from fairvalue_assets.settings import TrainingSettings

if TYPE_CHECKING:
    import optuna

INNER_FOLDS = 3
_SEARCH_RATE, _REFIT_RATE = 0.45, 0.045
_SEARCH_BINS, _REFIT_BINS = 16, 64
# Short strides overfit later, and the refit has half as many rows again, so it can go further.
_REFIT_REACH = 1.7
_MOST_SEARCHED = 12_000  # rows; more would choose no better
_GROWTH = 0.3  # the best number of trees grows as about this power of the rows


def tune(training: Rows, settings: TrainingSettings) -> tuple[Parameters, list[Any]]:
    """The parameters to refit with, and a row for each trial."""
    import optuna

    step, seed = 1 + len(training.log_value) // _MOST_SEARCHED, settings.seed
    matrix, target = training.matrix[::step], training.log_value[::step]
    inner = np.random.default_rng(seed).permutation(len(target)) % INNER_FOLDS
    held_out = [inner == fold for fold in range(INNER_FOLDS)]
    splits = [
        (binned(matrix[~rows], target[~rows], max_bin=_SEARCH_BINS), matrix[rows], target[rows])
        for rows in held_out
    ]

    def objective(trial: "optuna.Trial") -> float:
        parameters = {**_suggest(trial, len(target)), "learning_rate": _SEARCH_RATE, "max_bin": _SEARCH_BINS}
        errors = []
        for fold, (train, test, truth) in enumerate(splits):
            errors.append(np.sqrt(np.mean((Trees.fit(train, parameters, seed).predict(test) - truth) ** 2)))
            if fold == 0:
                trial.report(errors[0], fold)
                if trial.should_prune():
                    raise optuna.TrialPruned
        return float(np.mean(errors))

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=8),
        pruner=optuna.pruners.PercentilePruner(25, n_startup_trials=3),
    )
    study.optimize(objective, n_trials=settings.trials)
    rounds = round(study.best_params["rounds"] * step**_GROWTH * _REFIT_REACH * _SEARCH_RATE / _REFIT_RATE)
    log = [
        {"trial": trial.number, **trial.params, "score": trial.value, "pruned": trial.state.name == "PRUNED"}
        for trial in study.trials
    ]
    return {**study.best_params, "rounds": rounds, "learning_rate": _REFIT_RATE, "max_bin": _REFIT_BINS}, log


def _suggest(trial: "optuna.Trial", rows: int) -> Parameters:
    most_rounds = max(36, round(0.77 * np.sqrt(rows)))  # more rows bear more trees
    return {
        "rounds": trial.suggest_int("rounds", 12, most_rounds, log=True),
        "max_depth": trial.suggest_int("max_depth", 4, 5),
        "min_child_weight": trial.suggest_float("min_child_weight", 1, 30, log=True),
        "reg_lambda": trial.suggest_float("reg_lambda", 0.5, 30, log=True),
        "subsample": trial.suggest_float("subsample", 0.6, 0.9),
        "colsample_bytree": trial.suggest_float("colsample_bytree", 0.4, 0.9),
    }


XGBOOST_TUNED = Algorithm("xgboost_tuned", fit_trees, Trees.load, search=tune)
