"""How far a value may lie from its estimate: conformal intervals and tier probabilities.

Held-out errors, each divided by its predicted size, are the conformal scores. A player's predictive
distribution is his estimate, plus his own predicted size times the scores.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from pydantic import TypeAdapter

from fairvalue_assets.errors import UserError
from fairvalue_assets.features.encoding import Encoder
from fairvalue_assets.models.error_size import binned_errors, fit_error_size
from fairvalue_assets.models.margins import Margins, segments_of
from fairvalue_assets.models.metrics import RESIDUAL
from fairvalue_assets.models.trees import Trees
from fairvalue_assets.population.football import NEXT_TIER_LOGS

LEVELS = (0.8, 0.9)
_MARGINS = TypeAdapter(dict[float, Margins])
_SIZE_FEATURES = (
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
_SPLITS = 3
# Values are rounded, often to a tier's floor exactly, so the tier really starts about half a step lower.
_TIER_EDGES = NEXT_TIER_LOGS[:-1] - 0.05
_BANDWIDTH, _QUANTILES = 0.15, 200  # of the smoothed distribution of the scores


@dataclass(frozen=True)
class ErrorModel:
    """The distribution of one fit's errors. It takes features with a `predicted_log_value` beside them."""

    encoder: Encoder
    size_trees: Trees
    scores: np.ndarray  # sorted
    margins: dict[float, Margins]  # by level, in units of the predicted size

    @classmethod
    def fit(cls, training: pl.DataFrame, calibration: pl.DataFrame, seed: int) -> Self:
        """Return the model whose trees learn from `training`, and whose scores are `calibration`'s.

        Both are held-out rows, and the second are among the first.
        """
        encoder = Encoder.fit(training, [name for name in _SIZE_FEATURES if name in training])
        errors = binned_errors(encoder.matrix(training), _residuals(training))

        # Trees that had seen a player's error would flatter his score, and narrow everyone's interval.
        player_ids = training["player_id"].unique().sort().to_numpy()
        training_split = player_ids.searchsorted(training["player_id"]) % _SPLITS
        calibration_split = player_ids.searchsorted(calibration["player_id"]) % _SPLITS
        features = encoder.matrix(calibration)
        predicted_sizes = np.empty(calibration.height)
        for split in np.unique(calibration_split):
            trees = fit_error_size(errors, seed, train_mask=training_split != split)
            test_mask = calibration_split == split
            predicted_sizes[test_mask] = trees.predict(features[test_mask])
        scores = _residuals(calibration) / predicted_sizes

        segments = segments_of(calibration)
        margins = {level: Margins.fit(abs(scores), segments, level) for level in LEVELS}
        return cls(encoder, fit_error_size(errors, seed).named(encoder.columns), np.sort(scores), margins)

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> Self:
        encoder = Encoder.model_validate_json(stored["size_encoder"])
        return cls(
            encoder=encoder,
            size_trees=Trees.load(stored["size_regressor"]).named(encoder.columns),
            scores=np.array(json.loads(stored["scores"])),
            margins=_MARGINS.validate_json(stored["margins"]),
        )

    def dump(self) -> dict[str, Any]:
        return {
            "size_encoder": self.encoder.model_dump_json(),
            "size_regressor": self.size_trees.dump(),
            "scores": json.dumps(self.scores.round(5).tolist()),
            "margins": _MARGINS.dump_json(self.margins).decode(),
        }

    def around(self, estimates: pl.DataFrame) -> "Distribution":
        """Return the predictive distribution around each estimate."""
        # A model's own inputs may lack one of these features, as Model B's do the league.
        blanks = self.encoder.medians | dict.fromkeys(self.encoder.categories, "")
        lacking = blanks.keys() - estimates.columns
        if lacking:
            estimates = estimates.with_columns(pl.lit(blanks[name]).alias(name) for name in lacking)
        return Distribution(self, estimates, self.size_trees.predict(self.encoder.matrix(estimates)))

    @cached_property
    def quantiles(self) -> np.ndarray:
        """Return evenly spaced quantiles of the scores."""
        return np.quantile(self.scores, (np.arange(_QUANTILES) + 0.5) / _QUANTILES)


@dataclass(frozen=True)
class Distribution:
    """Where the values of some players may lie, in logs."""

    errors: ErrorModel
    estimates: pl.DataFrame
    sizes: np.ndarray  # the predicted size of each one's error

    @property
    def centres(self) -> np.ndarray:
        return self.estimates["predicted_log_value"].to_numpy()

    def widened(self, spreads: np.ndarray | float) -> Self:
        """Return the distribution with a second, independent error, which has those standard deviations."""
        return replace(self, sizes=np.hypot(self.sizes, spreads / self.errors.scores.std()))

    def interval(self, level: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the lower and upper ends. The interval is symmetric, so it always holds the estimate."""
        if level not in LEVELS:
            raise UserError(
                f"Intervals are calibrated at the levels {' and '.join(map(str, LEVELS))}, not {level}."
            )
        return self.intervals()[level]

    def intervals(self) -> dict[float, tuple[np.ndarray, np.ndarray]]:
        """Return the lower and upper ends at every level."""
        segments = segments_of(self.estimates)
        margins = [self.errors.margins[level].of(segments) for level in LEVELS]
        # The widest so far, so that an interval holds those of lower levels.
        half_widths = np.maximum.accumulate(margins) * self.sizes
        centres = self.centres
        return {
            level: (centres - half_width, centres + half_width)
            for level, half_width in zip(LEVELS, half_widths, strict=True)
        }

    def tier_probabilities(self) -> np.ndarray:
        """Return each player's probability of each tier, as players × tiers.

        A logistic kernel smooths the scores, or a tier would be impossible if no error was so large.
        """
        edge_scores = (_TIER_EDGES - self.centres[:, None]) / self.sizes[:, None]  # players × edges
        distances = edge_scores[..., None] - self.errors.quantiles
        kernel_cdf = 0.5 + 0.5 * np.tanh(distances / (2 * _BANDWIDTH))
        below_edge = kernel_cdf.mean(axis=-1)
        return np.diff(below_edge, prepend=0, append=1).clip(0, 1)


def _residuals(rows: pl.DataFrame) -> np.ndarray:
    return rows.select(RESIDUAL).to_series().to_numpy()
