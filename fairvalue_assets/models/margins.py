"""Conformal margins that hold in each league, position, minutes band and predicted tier too."""

import math
from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from fairvalue_assets.models.metrics import minutes_band
from fairvalue_assets.population.football import tier_of

SEGMENTS = {
    "league": pl.col("league"),
    "position": pl.col("position"),
    "minutes_band": minutes_band(),
    "predicted_tier": tier_of(pl.col("predicted_log_value").exp()),
}
_PASSES = 2
_CAUTION = 30  # a part with this many players goes half of the way to its own quantile on each pass
_FEWEST = 60  # fewer players give too noisy a quantile
_SPLITS = 5


def segments_of(estimates: pl.DataFrame) -> pl.DataFrame:
    return estimates.select(**SEGMENTS).fill_null("unknown")


def conformal_quantile(scores: np.ndarray, level: float) -> float:
    """What one more score of the same kind stays within, at least `level` of the time."""
    return float(np.sort(scores)[min(math.ceil((len(scores) + 1) * level), len(scores)) - 1])


class Margins(BaseModel, frozen=True):
    """A player's margin is the overall one, times a factor for each part that he belongs to."""

    overall: float
    factors: dict[str, dict[str, float]]

    @classmethod
    def fit(cls, scores: np.ndarray, segments: pl.DataFrame, level: float) -> Self:
        """Factors flatter the scores that they were fitted on, so the overall margin comes from others."""
        split = np.arange(len(scores)) % _SPLITS
        unseen = []
        for left_out in (split == number for number in range(_SPLITS)):
            others = cls(overall=1, factors=_rake(scores[~left_out], segments.filter(~left_out), level))
            unseen.append(scores[left_out] / others.of(segments.filter(left_out)))
        return cls(
            overall=conformal_quantile(np.concatenate(unseen), level), factors=_rake(scores, segments, level)
        )

    def of(self, segments: pl.DataFrame) -> np.ndarray:
        factors = [[self.factors[part.name].get(value, 1) for value in part] for part in segments]
        return self.overall * np.prod(factors, axis=0)


def _rake(scores: np.ndarray, segments: pl.DataFrame, level: float) -> dict[str, dict[str, float]]:
    """Parts overlap, so each is rescaled in turn until all have about the same quantile."""
    scaled = scores.clip(1e-9)
    factors: dict[str, dict[str, float]] = {segment: {} for segment in segments.columns}
    for segment in segments.columns * _PASSES:
        overall = np.quantile(scaled, level)
        for value in segments[segment].unique().sort():
            part = (segments[segment] == value).to_numpy()
            if (players := part.sum()) >= _FEWEST:
                factor = (np.quantile(scaled[part], level) / overall) ** (players / (players + _CAUTION))
                scaled[part] /= factor
                factors[segment][value] = factors[segment].get(value, 1) * factor
    return factors
