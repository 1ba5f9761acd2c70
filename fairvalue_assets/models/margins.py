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
Segments = dict[str, list[str]]  # each row's value
_PASSES = 2
_CAUTION = 200  # a part with this many players goes half of the way to its own quantile on each pass
_FEWEST = 30  # fewer players give too noisy a quantile
_SPLITS = 5
_Parts = dict[str, dict[str, np.ndarray]]  # by segment and value


def segments_of(estimates: pl.DataFrame) -> Segments:
    """As lists, which Polars is too slow to make for the API's single rows."""
    named = ([value or "unknown" for value in estimates[name].to_list()] for name in SEGMENTS[:2])
    tiers = np.take(TIERS, tier_ranks(np.exp(estimates["predicted_log_value"].to_numpy())))
    return dict(zip(SEGMENTS, [*named, minutes_band(estimates).tolist(), tiers.tolist()], strict=True))


def conformal_quantile(scores: np.ndarray, level: float) -> float:
    """What one more score of the same kind stays within, at least `level` of the time."""
    rank = math.ceil(round((len(scores) + 1) * level, 9))
    if rank > len(scores):
        raise UserError(
            f"{len(scores)} held-out errors are too few for a {level:.0%} interval. Admit more players."
        )
    return float(np.sort(scores)[rank - 1])


class Margins(BaseModel, frozen=True):
    """A player's margin is the overall one, times a factor for each part that he belongs to."""

    overall: float
    factors: dict[str, dict[str, float]]

    @classmethod
    def fit(cls, scores: np.ndarray, segments: Segments, level: float) -> Self:
        """Factors flatter the scores that they were fitted on, so the overall margin comes from others."""
        split, parts = np.arange(len(scores)) % _SPLITS, _parts_of(segments)
        unseen = [
            scores[left_out] / _rake(scores, parts, ~left_out, level)[1][left_out]
            for left_out in (split == number for number in range(_SPLITS))
        ]
        overall = conformal_quantile(np.concatenate(unseen), level)
        return cls(overall=overall, factors=_rake(scores, parts, split >= 0, level)[0])

    def of(self, segments: Segments) -> np.ndarray:
        factors = [
            [self.factors[name].get(value, 1) for value in values] for name, values in segments.items()
        ]
        return self.overall * np.prod(factors, axis=0)


def _parts_of(segments: Segments) -> _Parts:
    """The rows of each part that is large enough for a factor."""
    parts: _Parts = {}
    for name, values in segments.items():
        rows = defaultdict(list)
        for row, value in enumerate(values):
            rows[value].append(row)
        parts[name] = {value: np.array(rows[value]) for value in sorted(rows) if len(rows[value]) >= _FEWEST}
    return parts


def _rake(
    scores: np.ndarray, parts: _Parts, taught: np.ndarray, level: float
) -> tuple[dict[str, dict[str, float]], np.ndarray]:
    """Segments overlap, so each is rescaled in turn until all parts have about the same quantile.

    It learns from the `taught` rows, and gives each part's factor and every row's product of them.
    """
    factors = {name: dict.fromkeys(its_parts, 1.0) for name, its_parts in parts.items()}
    products = np.ones(len(scores))
    for name in [*parts] * _PASSES:
        scaled = scores.clip(1e-9) / products
        overall = _quantile(scaled[taught], level)
        for value, rows in parts[name].items():
            if len(known := scaled[rows[taught[rows]]]):
                factor = (_quantile(known, level) / overall) ** (len(known) / (len(known) + _CAUTION))
                products[rows] *= factor
                factors[name][value] *= factor
    return factors, products


def _quantile(scores: np.ndarray, level: float) -> float:
    """NumPy's own takes many times as long on so few."""
    return np.sort(scores)[round(level * (len(scores) - 1))]
