"""The published recipe: scikit-learn on all cores, and TPE without pruning."""

from functools import partial

import numpy as np
import optuna
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def tuned_predictions(train, test, trials=25, seed=0):
    def objective(trial):
        candidate = HistGradientBoostingRegressor(
            learning_rate=trial.suggest_float("learning_rate", 0.02, 0.3, log=True),
            max_iter=trial.suggest_int("max_iter", 100, 600),
            max_leaf_nodes=trial.suggest_int("max_leaf_nodes", 15, 63),
            min_samples_leaf=trial.suggest_int("min_samples_leaf", 10, 80),
            l2_regularization=trial.suggest_float("l2_regularization", 1e-4, 10, log=True),
            max_features=trial.suggest_float("max_features", 0.5, 1),
            random_state=seed,
        )
        inner = KFold(3, shuffle=True, random_state=seed)
        scores = cross_val_score(candidate, matrix, target, cv=inner, scoring="neg_root_mean_squared_error")
        return -np.mean(scores)

    matrix, target = train.matrix, train.log_value
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, n_trials=trials)
    best = HistGradientBoostingRegressor(**study.best_params, random_state=seed)
    return best.fit(matrix, target).predict(train.encoder.matrix(test))


def tuned_error(rows, **options):
    return held_out_error(rows, partial(tuned_predictions, **options))


def held_out_error(rows, predictions):
    """Log RMSE over every fold."""
    errors = [predictions(train, test) - test["log_value"].to_numpy() for train, test in splits(rows)]
    return np.sqrt(np.mean(np.concatenate(errors) ** 2))


def splits(rows):
    return [(rows.without(fold), rows.held_out(fold)) for fold in rows.folds]


def untuned_predictions(train, test, seed=0):
    estimators = [
        make_pipeline(StandardScaler(), RidgeCV()),
        RandomForestRegressor(300, min_samples_leaf=3, max_features=0.5, n_jobs=-1, random_state=seed),
        HistGradientBoostingRegressor(random_state=seed),
    ]
    return [one.fit(train.matrix, train.log_value).predict(train.encoder.matrix(test)) for one in estimators]
