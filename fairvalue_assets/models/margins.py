"""Conformal margins that hold in each league, position, minutes band and predicted tier too."""

import math
from collections import defaultdict
from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from fairvalue_assets.errors import UserError
from fairvalue_assets.models.metrics import minutes_band
from fairvalue_assets.population.football import TIERS, tier_ranks

SEGMENTS = ("league", "position", "minutes_band", "predicted_tier")
Segments = dict[str, list[str]]  # for each of SEGMENTS, every row's value
_Subgroups = dict[str, dict[str, np.ndarray]]  # the rows that have each value of each segment
_Factors = dict[str, dict[str, float]]  # for each value of each segment
_PASSES = 2
_SHRINKAGE = 200  # a subgroup with this many players goes half of the way to its own quantile on each pass
_SMALLEST_SUBGROUP = 30  # fewer players give too noisy a quantile
_SPLITS = 5


def segments_of(estimates: pl.DataFrame) -> Segments:
    """Return each row's segments. They are lists, since Polars is too slow for the API's single rows."""
    values_eur = np.exp(estimates["predicted_log_value"].to_numpy())
    return {
        "league": [league or "unknown" for league in estimates["league"].to_list()],
        "position": [position or "unknown" for position in estimates["position"].to_list()],
        "minutes_band": minutes_band(estimates).tolist(),
        "predicted_tier": np.take(TIERS, tier_ranks(values_eur)).tolist(),
    }


def conformal_quantile(scores: np.ndarray, level: float) -> float:
    """Return the bound that one more score of the same kind stays within, at least `level` of the time."""
    rank = math.ceil(round((len(scores) + 1) * level, 9))
    if rank > len(scores):
        raise UserError(
            f"{len(scores)} held-out errors are too few for a {level:.0%} interval. Admit more players."
        )
    return float(np.sort(scores)[rank - 1])


class Margins(BaseModel, frozen=True):
    """A player's margin is the overall one, times a factor for each subgroup that he belongs to."""

    overall: float
    factors: _Factors

    @classmethod
    def fit(cls, scores: np.ndarray, segments: Segments, level: float) -> Self:
        subgroups = _large_subgroups(segments)
        # Factors flatter the scores that they were fitted on, so the overall margin comes from held-out ones.
        splits = np.arange(len(scores)) % _SPLITS
        held_out_scores = np.empty(len(scores))
        for split in range(_SPLITS):
            test_mask = splits == split
            _, row_factors = _rake(scores, subgroups, level, train_mask=~test_mask)
            held_out_scores[test_mask] = scores[test_mask] / row_factors[test_mask]
        overall = conformal_quantile(held_out_scores, level)
        factors, _ = _rake(scores, subgroups, level, train_mask=np.ones(len(scores), dtype=bool))
        return cls(overall=overall, factors=factors)

    def of(self, segments: Segments) -> np.ndarray:
        """Return each row's margin."""
        factors = [
            [self.factors[name].get(value, 1) for value in values] for name, values in segments.items()
        ]
        return self.overall * np.prod(factors, axis=0)


def _large_subgroups(segments: Segments) -> _Subgroups:
    """Return the rows of each subgroup that is large enough for a factor."""
    subgroups: _Subgroups = {}
    for name, values in segments.items():
        rows_by_value = defaultdict(list)
        for row, value in enumerate(values):
            rows_by_value[value].append(row)
        subgroups[name] = {
            value: np.array(rows)
            for value, rows in sorted(rows_by_value.items())
            if len(rows) >= _SMALLEST_SUBGROUP
        }
    return subgroups


def _rake(
    scores: np.ndarray, subgroups: _Subgroups, level: float, *, train_mask: np.ndarray
) -> tuple[_Factors, np.ndarray]:
    """Return each subgroup's factor, and for every row the product of its own.

    Segments overlap, so as in raking a survey, each is rescaled in turn until all subgroups have about the
    same quantile.
    """
    factors = {name: dict.fromkeys(rows_by_value, 1.0) for name, rows_by_value in subgroups.items()}
    row_factors = np.ones(len(scores))
    for _ in range(_PASSES):
        for name, rows_by_value in subgroups.items():
            scaled = scores.clip(1e-9) / row_factors
            overall = _quantile(scaled[train_mask], level)
            for value, rows in rows_by_value.items():
                train_rows = rows[train_mask[rows]]
                if not len(train_rows):
                    continue
                weight = len(train_rows) / (len(train_rows) + _SHRINKAGE)
                factor = (_quantile(scaled[train_rows], level) / overall) ** weight
                row_factors[rows] *= factor
                factors[name][value] *= factor
    return factors, row_factors


def _quantile(scores: np.ndarray, level: float) -> float:
    """Return the score nearest to that quantile. `np.quantile` takes many times as long on so few."""
    return np.sort(scores)[round(level * (len(scores) - 1))]
