"""Estimates for many typed profiles at once: the API's batch, and a file's rows."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fairvalue_assets.models.uncertainty import LEVELS
from fairvalue_assets.population.football import tier_of
from fairvalue_assets.serving.estimator import Estimator
from fairvalue_assets.serving.profiles import Given
from fairvalue_assets.threads import side_by_side

ENDS = {level: (f"low_eur_{100 * level:.0f}", f"high_eur_{100 * level:.0f}") for level in LEVELS}
_ESTIMATES = pl.Schema(
    {"model": pl.String, "log_value": pl.Float64, "value_eur": pl.Int64, "tier": pl.String}
    | {name: pl.Int64 for ends in ENDS.values() for name in ends}
    | {"inputs_filled": pl.Int64, "filled": pl.List(pl.String)}
)
_AT_ONCE = 500  # profiles, so that memory does not grow with the batch


def score(estimator: Estimator, profiles: Sequence[Given]) -> pl.DataFrame:
    """One row for each, in order. One that cannot be has a `problem` in place of its estimate."""
    parts = (profiles[start : start + _AT_ONCE] for start in range(0, len(profiles), _AT_ONCE))
    empty = pl.DataFrame(schema={**_ESTIMATES, "problem": pl.String})
    return pl.concat([empty, *side_by_side(lambda part: _score(estimator, part), parts)])


def _score(estimator: Estimator, profiles: Sequence[Given]) -> pl.DataFrame:
    cases = estimator.cases.typed(profiles)
    logs, intervals = cases.logs, cases.intervals()
    forms = {names: place for place, names in enumerate(set(map(tuple, profiles)))}
    filled = pl.Series([estimator.filled(names) for names in forms], dtype=_ESTIMATES["filled"])
    filled = filled.gather([forms[tuple(profile)] for profile in profiles])
    columns = [
        [estimator.model.name] * len(logs),
        logs,
        np.exp(logs).round(),
        tier_of(np.exp(logs)),
        *(end for level in ENDS for end in intervals[level]),
        filled.list.len(),
        filled,
    ]
    problem = pl.Series("problem", [cases.refusals.get(place) for place in range(len(logs))], pl.String)
    table = pl.DataFrame(dict(zip(_ESTIMATES, columns, strict=True))).cast(_ESTIMATES)
    return table.select(pl.when(problem.is_null()).then(pl.all()), problem)
