"""A stored search as an `optuna.Study`, for Optuna's own plots and tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

_NOT_PARAMETERS = ("trial", "score", "pruned")


def as_study(
    name: str, trials: Sequence[Mapping[str, Any]], search_space: Mapping[str, BaseDistribution]
) -> optuna.Study:
    """Return a study in memory that holds these trials, each as an algorithm's `search` logged it."""
    tried: dict[str, list[Any]] = {}
    for trial in trials:
        for parameter, value in _parameters_of(trial).items():
            tried.setdefault(parameter, []).append(value)
    ranges = {parameter: _range_of(tried[parameter], search_space.get(parameter)) for parameter in tried}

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
