"""Conformal margins that hold in each league, position, minutes band and predicted tier too."""

import math
from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from fairvalue_assets.errors import UserError
from fairvalue_assets.models.metrics import minutes_band
from fairvalue_assets.population.football import tier_of

SEGMENTS = {
    "league": pl.col("league"),
    "position": pl.col("position"),
    "minutes_band": minutes_band(),
    "predicted_tier": tier_of(pl.col("predicted_log_value").exp()),
}
_KNOWN_SEGMENTS = [segment.fill_null("unknown").alias(name) for name, segment in SEGMENTS.items()]
_PASSES = 2
_CAUTION = 200  # a part with this many players goes half of the way to its own quantile on each pass
_FEWEST = 30  # fewer players give too noisy a quantile
_SPLITS = 5


def segments_of(estimates: pl.DataFrame) -> pl.DataFrame:
    return estimates.select_seq(_KNOWN_SEGMENTS)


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
    def fit(cls, scores: np.ndarray, segments: pl.DataFrame, level: float) -> Self:
        """Factors flatter the scores that they were fitted on, so the overall margin comes from others."""
        split, parts = np.arange(len(scores)) % _SPLITS, _parts_of(segments)
        members = np.array(list(parts.values())).reshape(len(parts), len(scores))
        unseen = []
        for left_out in (split == number for number in range(_SPLITS)):
            others = _rake(scores[~left_out], members[:, ~left_out], level)
            unseen.append(scores[left_out] / (others[:, None] ** members[:, left_out]).prod(axis=0))
        overall = conformal_quantile(np.concatenate(unseen), level)
        factors: dict[str, dict[str, float]] = {segment: {} for segment in segments.columns}
        for (segment, value), factor in zip(parts, _rake(scores, members, level), strict=True):
            factors[segment][value] = factor
        return cls(overall=overall, factors=factors)

    def of(self, segments: pl.DataFrame) -> np.ndarray:
        factors = [
            [self.factors[name].get(value, 1) for value in segments[name].to_list()]
            for name in segments.columns
        ]
        return self.overall * np.prod(factors, axis=0)


def _parts_of(segments: pl.DataFrame) -> dict[tuple[str, str], np.ndarray]:
    """Who belongs to each part that is large enough for a factor."""
    return {
        (segment.name, value): (segment == value).to_numpy()
        for segment in segments
        for value, players in segment.value_counts().sort(segment.name).iter_rows()
        if players >= _FEWEST
    }


def _rake(scores: np.ndarray, members: np.ndarray, level: float) -> np.ndarray:
    """Parts overlap, so each is rescaled in turn until all have about the same quantile."""
    scaled, factors = scores.clip(1e-9), np.ones(len(members))
    for number, part in list(enumerate(members)) * _PASSES:
        players = part.sum()
        factor = (_quantile(scaled[part], level) / _quantile(scaled, level)) ** (
            players / (players + _CAUTION)
        )
        scaled[part] /= factor
        factors[number] *= factor
    return factors


def _quantile(scores: np.ndarray, level: float) -> float:
    """NumPy's own takes many times as long on so few."""
    return np.sort(scores)[round(level * (len(scores) - 1))]
