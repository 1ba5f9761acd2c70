"""Gradient boosting, tuned by Optuna inside one set of training rows.

A trial is quick: few rounds at a high learning rate, on coarse bins, and a poor one is pruned after its first
inner fold. The winner is refitted with many rounds at a low rate on fine bins, which gives the accuracy.
"""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from fairvalue_assets.models.algorithm import Algorithm, Parameters
from fairvalue_assets.models.rows import Rows
from fairvalue_assets.models.trees import Trees, binned, fit_trees
from fairvalue_assets.settings import TrainingSettings

if TYPE_CHECKING:
    from optuna.distributions import BaseDistribution

INNER_FOLDS = 3
_SEARCH_RATE, _REFIT_RATE = 0.45, 0.045
_SEARCH_BINS, _REFIT_BINS = 16, 64
# A low rate overfits later, and the refit has half as many rows again, so it bears more rounds.
_EXTRA_ROUNDS = 1.7
_MOST_SEARCHED = 12_000  # rows; more would choose no better
_GROWTH = 0.3  # the best number of trees grows as about this power of the rows


def search_space(training_rows: int) -> dict[str, "BaseDistribution"]:
    """Return each tuned parameter's range."""
    from optuna.distributions import FloatDistribution, IntDistribution

    searched_rows = math.ceil(training_rows / _row_step(training_rows))
    most_rounds = max(36, round(0.77 * math.sqrt(searched_rows)))  # more rows bear more trees
    return {
        "rounds": IntDistribution(12, most_rounds, log=True),
        "max_depth": IntDistribution(4, 5),
        "min_child_weight": FloatDistribution(1, 30, log=True),
        "reg_lambda": FloatDistribution(0.5, 30, log=True),
        "subsample": FloatDistribution(0.6, 0.9),
        "colsample_bytree": FloatDistribution(0.4, 0.9),
    }


def tune(training: Rows, settings: TrainingSettings) -> tuple[Parameters, list[Any]]:
    """Return the parameters to refit with, and a row for each trial."""
    import optuna

    seed, step = settings.seed, _row_step(len(training.log_value))
    matrix, target = training.matrix[::step], training.log_value[::step]
    inner_fold = np.random.default_rng(seed).permutation(len(target)) % INNER_FOLDS
    test_masks = [inner_fold == fold for fold in range(INNER_FOLDS)]
    train_bins = [binned(matrix[~mask], target[~mask], max_bin=_SEARCH_BINS) for mask in test_masks]

    def rmse(suggested: Parameters, fold: int) -> float:
        parameters = {**suggested, "learning_rate": _SEARCH_RATE, "max_bin": _SEARCH_BINS}
        trees, test_mask = Trees.fit(train_bins[fold], parameters, seed), test_masks[fold]
        return float(np.sqrt(np.mean((trees.predict(matrix[test_mask]) - target[test_mask]) ** 2)))

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=8),
        pruner=optuna.pruners.PercentilePruner(25, n_startup_trials=3),
    )
    for _ in range(settings.trials):
        trial = study.ask(search_space(len(training.log_value)))
        first_error = rmse(trial.params, fold=0)
        trial.report(first_error, step=0)
        if trial.should_prune():
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
        else:
            other_errors = [rmse(trial.params, fold) for fold in range(1, INNER_FOLDS)]
            study.tell(trial, float(np.mean([first_error, *other_errors])))

    rounds = round(study.best_params["rounds"] * step**_GROWTH * _EXTRA_ROUNDS * _SEARCH_RATE / _REFIT_RATE)
    log = [
        {"trial": trial.number, **trial.params, "score": trial.value, "pruned": trial.state.name == "PRUNED"}
        for trial in study.trials
    ]
    return {**study.best_params, "rounds": rounds, "learning_rate": _REFIT_RATE, "max_bin": _REFIT_BINS}, log


def _row_step(training_rows: int) -> int:
    """Return n, where the search uses every nth row."""
    return 1 + training_rows // _MOST_SEARCHED


XGBOOST_TUNED = Algorithm("xgboost_tuned", fit_trees, Trees.load, search=tune)
