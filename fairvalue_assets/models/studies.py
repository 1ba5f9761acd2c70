"""A stored search as an `optuna.Study`, for Optuna's own plots and tables."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import optuna
import polars as pl
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from fairvalue_assets.errors import UserError
from fairvalue_assets.models.algorithms.xgboost_tuned import XGBOOST_TUNED, search_space

_NOT_PARAMETERS = ("trial", "score", "pruned")


def study_of_fold(
    model: str, fold: int, algorithm: str | None, cv_models: pl.DataFrame, training_rows: pl.DataFrame | None
) -> optuna.Study:
    """Return the search inside one fold: that algorithm's, or else the tuned XGBoost's, or the first."""
    fits = cv_models.filter(fold=fold)
    trials = {fit["algorithm"]: json.loads(fit["trials"]) for fit in fits.to_dicts()}
    tuned = [name for name in trials if trials[name]]
    if not tuned:
        raise UserError(f"No algorithm of {model} was tuned in that run, so there is no study.")
    if algorithm is None:
        algorithm = XGBOOST_TUNED.name if XGBOOST_TUNED.name in tuned else tuned[0]
    if algorithm not in tuned:
        raise UserError(f"{model} has no study of {algorithm!r}, only of {', '.join(tuned)}.")

    ranges = {}
    if algorithm == XGBOOST_TUNED.name and training_rows is not None:
        ranges = search_space(training_rows.filter(pl.col("fold").ne_missing(fold)).height)
    return as_study(f"{model}, {algorithm}, fold {fold}", trials[algorithm], ranges)


def as_study(
    name: str, trials: Sequence[Mapping[str, Any]], declared: Mapping[str, BaseDistribution]
) -> optuna.Study:
    """Return a study in memory that holds these trials, each as an algorithm's `search` logged it."""
    tried: dict[str, list[Any]] = {}
    for trial in trials:
        for parameter, value in _parameters_of(trial).items():
            tried.setdefault(parameter, []).append(value)
    ranges = {parameter: _range_of(tried[parameter], declared.get(parameter)) for parameter in tried}

    study = optuna.create_study(study_name=name, direction="minimize")
    for trial in trials:
        parameters = _parameters_of(trial)
        study.add_trial(
            optuna.trial.create_trial(
                state=TrialState.PRUNED if trial["pruned"] else TrialState.COMPLETE,
                value=trial["score"],
                params=parameters,
                distributions={parameter: ranges[parameter] for parameter in parameters},
            )
        )
    return study


def _parameters_of(trial: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in trial.items() if name not in _NOT_PARAMETERS}


def _range_of(values: list[Any], declared: BaseDistribution | None) -> BaseDistribution:
    """Return the declared range. Another algorithm's, or an older release's, is that of the values tried."""
    types = {type(value) for value in values}
    if not types <= {int, float}:
        return CategoricalDistribution(list(dict.fromkeys(values)))
    low, high = min(values), max(values)
    if (
        isinstance(declared, IntDistribution | FloatDistribution)
        and declared.low <= low <= high <= declared.high
    ):
        return declared
    return IntDistribution(low, high) if types == {int} else FloatDistribution(low, high)
