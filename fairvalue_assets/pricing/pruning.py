"""Dropping features until none is nearly a sum of the others.

A feature's variance inflation factor (VIF) is its entry on the diagonal of the inverse correlation matrix,
so one inversion stands in for a regression of every feature on the rest.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from fairvalue_assets.pricing.design import PROTECTED, Array, held_on_both_sides, imputed, linear_features
from fairvalue_assets.pricing.statistics import SEASON
from fairvalue_assets.settings import PricingSettings

_EXACT = 1e-9  # the share of its variance that a linear combination leaves unexplained, by rounding


@dataclass(frozen=True)
class Decision:
    feature: str
    kept: bool
    reason: str
    vif: float | None = None


def study_rows(seasons: pl.DataFrame, settings: PricingSettings) -> pl.DataFrame:
    """Return the training and test seasons, told apart by `train`."""
    chosen = seasons.filter(pl.col(SEASON).is_in([*settings.train_seasons, settings.test_season]))
    return chosen.with_columns(train=pl.col(SEASON) != settings.test_season)


def pruning_log(rows: pl.DataFrame, limit: float) -> pl.DataFrame:
    """Return the rows of `vif_pruning`, decided on the training seasons alone."""
    train_mask = rows["train"].to_numpy()
    features = linear_features(rows, train_mask)
    names = held_on_both_sides(features, train_mask)
    absent = [Decision(name, False, "not in the files") for name in features.columns if name not in names]
    training = imputed(features.select(names), train_mask)[train_mask]
    decisions = prune(training, names, PROTECTED, limit)
    return pl.DataFrame(absent + decisions, infer_schema_length=None).with_row_index("step", 1)


def kept_features(log: pl.DataFrame) -> list[str]:
    return log.filter("kept")["feature"].to_list()


def prune(values: Array, names: Sequence[str], protected: Collection[str], limit: float) -> list[Decision]:
    """Return the drops in their order, each with its VIF at the time, and then the features kept."""
    kept = independent_columns(values)
    log = []
    for index, name in enumerate(names):
        if index not in kept:
            reason = "a combination of earlier features" if np.ptp(values[:, index]) else "constant"
            log.append(Decision(name, False, reason))
    correlation = np.atleast_2d(np.corrcoef(values[:, kept], rowvar=False))
    remaining = [names[index] for index in kept]
    while True:
        vifs = np.diag(np.linalg.inv(correlation))
        droppable = np.array([name not in protected for name in remaining])
        worst = _last_highest(np.log(vifs))
        if vifs[worst] < limit or not droppable.any():
            break
        drop, reason = worst, "the highest VIF"
        if not droppable[worst]:
            drop = _last_highest(np.where(droppable, np.abs(correlation[worst]), -1))
            reason = f"the closest correlate of {remaining[worst]}, which is protected"
        log.append(Decision(remaining[drop], False, reason, float(vifs[drop])))
        del remaining[drop]
        correlation = np.delete(np.delete(correlation, drop, axis=0), drop, axis=1)
    return log + [
        Decision(name, True, "protected" if name in protected else "under the limit", float(vif))
        for name, vif in zip(remaining, vifs, strict=True)
    ]


def independent_columns(values: Array) -> list[int]:
    """Return the columns that are not a constant plus a combination of those before them."""
    varying = np.flatnonzero(np.ptp(values, axis=0) > 0)
    unexplained = np.atleast_2d(np.corrcoef(values[:, varying], rowvar=False))
    kept = []
    for index, column in enumerate(varying):
        if unexplained[index, index] > _EXACT:
            kept.append(int(column))
            # What is left of the correlations once this column is partialled out.
            correlations = unexplained[index]
            unexplained = unexplained - np.outer(correlations, correlations) / correlations[index]
    return kept


def _last_highest(scores: Array) -> int:
    """Return the index of the highest score. Of those that tie but for rounding, it is the last."""
    return int(np.flatnonzero(scores > scores.max() - _EXACT)[-1])
