"""How far a value may lie from its estimate: conformal intervals and tier probabilities.

Small trees predict the size of an error. Held-out errors, each over its predicted size, are the scores; a
player's predictive distribution is his estimate plus his own predicted size times the scores.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from pydantic import TypeAdapter

from fairvalue_assets.errors import UserError
from fairvalue_assets.features.encoding import Encoder
from fairvalue_assets.models.algorithm import Parameters
from fairvalue_assets.models.margins import Margins, segments_of
from fairvalue_assets.models.metrics import RESIDUAL
from fairvalue_assets.models.trees import Trees, binned_quickly
from fairvalue_assets.population.football import NEXT_TIER_LOGS

LEVELS = (0.8, 0.9)
_MARGINS = TypeAdapter(dict[float, Margins])
_CLUES = (
    "predicted_log_value",
    "age",
    "minutes",
    "minutes_last_365",
    "days_since_last_match",
    "current_club_minute_share",
    "position",
    "league",
    "career_minutes",
    "tenure_years",
)
SIZE_TREES: Parameters = {
    "objective": "reg:gamma",
    "rounds": 24,
    "learning_rate": 0.25,
    "max_depth": 2,
    "min_child_weight": 30,
    "reg_lambda": 50,
}
_SPLITS = 3
SMALLEST_ERROR = 1e-3  # the gamma loss takes no zero
# Values are rounded, often to a tier's floor exactly, so the tier really starts about half a step lower.
_TIER_EDGES = NEXT_TIER_LOGS[:-1] - 0.05
_SMOOTHING, _SMOOTHED_SCORES = 0.15, 200


@dataclass(frozen=True)
class ErrorModel:
    """It takes features with a `predicted_log_value` beside them."""

    encoder: Encoder
    size: Trees
    scores: np.ndarray  # sorted
    margins: dict[float, Margins]  # by level, in predicted sizes

    @classmethod
    def fit(cls, errors: pl.DataFrame, scored: pl.DataFrame, seed: int) -> Self:
        """Both are held-out rows. `errors` teach the size, and `scored` give the scores."""
        encoder = Encoder.fit(errors, [name for name in _CLUES if name in errors])
        clues, sizes = encoder.matrix(errors), abs(_residuals(errors)).clip(SMALLEST_ERROR)

        bins = binned_quickly(clues, sizes)

        def fit_size(taught: np.ndarray) -> Trees:
            bins.set_weight(taught)
            return Trees.fit(bins, SIZE_TREES, seed)

        # Trees that had seen a player's error would flatter his score, and narrow everyone's interval.
        ids = errors["player_id"].unique().sort().to_numpy()
        split, scored_split = (ids.searchsorted(rows["player_id"]) % _SPLITS for rows in (errors, scored))
        scores, scored_clues = _residuals(scored), encoder.matrix(scored)
        for number in np.unique(scored_split):
            left_out = scored_split == number
            scores[left_out] /= fit_size(split != number).predict(scored_clues[left_out])
        segments = segments_of(scored)
        margins = {level: Margins.fit(abs(scores), segments, level) for level in LEVELS}
        return cls(encoder, fit_size(np.ones(len(sizes))).named(encoder.columns), np.sort(scores), margins)

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> Self:
        encoder = Encoder.model_validate_json(stored["size_encoder"])
        scores, margins = np.array(json.loads(stored["scores"])), _MARGINS.validate_json(stored["margins"])
        return cls(encoder, Trees.load(stored["size_regressor"]).named(encoder.columns), scores, margins)

    def dump(self) -> dict[str, Any]:
        return {
            "size_encoder": self.encoder.model_dump_json(),
            "size_regressor": self.size.dump(),
            "scores": json.dumps(self.scores.round(5).tolist()),
            "margins": _MARGINS.dump_json(self.margins).decode(),
        }

    def around(self, estimates: pl.DataFrame) -> "Distribution":
        """A model's own inputs may lack a clue, as Model B's do the league."""
        blanks = self.encoder.medians | dict.fromkeys(self.encoder.categories, "")
        if lacking := [pl.lit(blanks[name]).alias(name) for name in blanks.keys() - estimates.columns]:
            estimates = estimates.with_columns(lacking)
        return Distribution(self, estimates, self.size.predict(self.encoder.matrix(estimates)))

    @cached_property
    def quantiles(self) -> np.ndarray:
        return np.quantile(self.scores, (np.arange(_SMOOTHED_SCORES) + 0.5) / _SMOOTHED_SCORES)


@dataclass(frozen=True)
class Distribution:
    """Where the values of some players may lie, in logs."""

    errors: ErrorModel
    estimates: pl.DataFrame
    sizes: np.ndarray

    @property
    def centres(self) -> np.ndarray:
        return self.estimates["predicted_log_value"].to_numpy()

    def interval(self, level: float) -> tuple[np.ndarray, np.ndarray]:
        """Its two ends. It is symmetric, so it always holds the estimate."""
        if level not in LEVELS:
            raise UserError(
                f"Intervals are calibrated at the levels {' and '.join(map(str, LEVELS))}, not {level}."
            )
        return self.intervals()[level]

    def intervals(self) -> dict[float, tuple[np.ndarray, np.ndarray]]:
        """At every level."""
        segments, predicted = segments_of(self.estimates), self.centres
        # The widest so far, so that an interval holds those of lower levels.
        margins = np.maximum.accumulate([self.errors.margins[level].of(segments) for level in LEVELS])
        return {
            level: (predicted - reach, predicted + reach)
            for level, reach in zip(LEVELS, margins * self.sizes, strict=True)
        }

    def tier_probabilities(self) -> np.ndarray:
        """The scores are smoothed, so that no tier is impossible merely because no error was that large."""
        edges = (_TIER_EDGES - self.centres[:, None]) / self.sizes[:, None]
        below = 0.5 + 0.5 * np.tanh((edges[..., None] - self.errors.quantiles) / (2 * _SMOOTHING))
        return np.diff(below.mean(axis=-1), prepend=0, append=1).clip(0, 1)


def _residuals(rows: pl.DataFrame) -> np.ndarray:
    return rows.select(RESIDUAL).to_series().to_numpy(writable=True)
