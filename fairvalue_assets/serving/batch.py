"""Estimates for many typed profiles at once: the API's batch, and a file's rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.models.uncertainty import LEVELS
from fairvalue_assets.population.football import tier_of
from fairvalue_assets.serving.estimator import Estimator
from fairvalue_assets.serving.profiles import Given
from fairvalue_assets.threads import side_by_side

# By level, the names of the columns for an interval's low and high ends.
END_COLUMNS = {level: (f"low_eur_{100 * level:.0f}", f"high_eur_{100 * level:.0f}") for level in LEVELS}
_ESTIMATES = pl.Schema(
    {"model": pl.String, "log_value": pl.Float64, "value_eur": pl.Int64, "tier": pl.String}
    | {name: pl.Int64 for ends in END_COLUMNS.values() for name in ends}
    | {"inputs_filled": pl.Int64, "filled": pl.List(pl.String)}
)
_AT_ONCE = 500  # profiles, so that memory does not grow with the batch


def score(estimator: Estimator, profiles: Sequence[Given]) -> pl.DataFrame:
    """Return one row for each profile, in order. An impossible one has a `problem` and no estimate."""
    # Those that give the same fields are imputed together, so they go in the same part.
    order = sorted(range(len(profiles)), key=lambda index: tuple(profiles[index]))
    parts = (
        [profiles[index] for index in order[start : start + _AT_ONCE]]
        for start in range(0, len(order), _AT_ONCE)
    )
    empty = pl.DataFrame(schema={**_ESTIMATES, "problem": pl.String})
    table = pl.concat([empty, *side_by_side(lambda part: _score(estimator, part), parts)])
    return table[np.argsort(order)]


def _score(estimator: Estimator, profiles: Sequence[Given]) -> pl.DataFrame:
    scored = estimator.profile_scorer.score(profiles)
    values_eur, intervals = np.exp(scored.log_values), scored.intervals()
    filled = _filled_inputs(estimator, profiles)
    columns: dict[str, Any] = {
        "model": [estimator.model.name] * len(profiles),
        "log_value": scored.log_values,
        "value_eur": values_eur.round(),
        "tier": tier_of(values_eur),
    }
    for level, (low, high) in END_COLUMNS.items():
        columns[low], columns[high] = intervals[level]
    table = (
        pl.DataFrame(columns).with_columns(inputs_filled=filled.list.len(), filled=filled).cast(_ESTIMATES)
    )
    problem = pl.Series("problem", [scored.refusals.get(row) for row in range(len(profiles))], pl.String)
    return table.select(pl.when(problem.is_null()).then(pl.all()), problem)


def _filled_inputs(estimator: Estimator, profiles: Sequence[Given]) -> pl.Series:
    """Return the names of each profile's filled inputs. Most give the same fields, and so share a list."""
    field_sets = list({tuple(profile) for profile in profiles})
    index_of = {fields: index for index, fields in enumerate(field_sets)}
    filled = pl.Series([estimator.filled(fields) for fields in field_sets], dtype=_ESTIMATES["filled"])
    return filled.gather([index_of[tuple(profile)] for profile in profiles])
