"""The population stability index, and how large it gets by chance."""

from typing import Any

import numpy as np
import polars as pl

MONITORED = ("age", "minutes", "goal_contributions_per90", "club_points_per_game", "log_value")
_UNMEASURED = ("player_id", "valued_on", "club_id", "tier", "years_ago")
_SHARE_FLOOR = 1e-4
_DEALS = 1000
_NOISE_QUANTILE = 0.95


def measure_shifts(reference: pl.DataFrame, current: pl.DataFrame, seed: int) -> list[dict[str, Any]]:
    """One row for each feature, and for log_value.

    The noise is the PSI of two years that are dealt at random from the clubs of both. Clubs move whole,
    since 25 team-mates' club points are one observation; where team-mates are unalike, that changes nothing.
    """
    years = [reference, current]
    clubs = [np.unique(year["club_id"].fill_null(-1).to_numpy(), return_inverse=True)[1] for year in years]
    in_reference = np.repeat([1.0, 0.0], [club.max() + 1 for club in clubs])
    deals = np.random.default_rng(seed).permuted(np.tile(in_reference, (_DEALS, 1)), axis=1)
    club = np.concatenate([clubs[0], clubs[1] + clubs[0].max() + 1])

    def measure(feature: str) -> dict[str, Any]:
        before, after = reference[feature], current[feature]
        row: dict[str, Any] = {"feature": feature, "monitored": feature in MONITORED}
        if not (before.count() and after.count()):
            return {**row, "reason": "It is missing for every player in one of the years."}
        bins = _bins(before, after)
        counts = np.zeros((len(in_reference), bins.max() + 1))
        np.add.at(counts, (club[bins >= 0], bins[bins >= 0]), 1)
        row["psi"] = _psi(in_reference, counts)
        row["noise_threshold"] = np.quantile(_psi(deals, counts), _NOISE_QUANTILE)
        row["beyond_noise"] = bool(row["psi"] > row["noise_threshold"])
        if before.dtype.is_numeric():
            row |= {"reference_median": before.median(), "current_median": after.median()}
        return row

    return [measure(feature) for feature in reference.columns if feature not in _UNMEASURED]


def _bins(reference: pl.Series, current: pl.Series) -> np.ndarray:
    """Both years' bins, end to end: categories, or the reference's deciles. A missing value gets -1."""
    both = pl.concat([reference, current])
    if not both.dtype.is_numeric():
        return both.rank("dense").cast(pl.Int64).fill_null(0).to_numpy() - 1
    edges = np.unique(np.quantile(reference.drop_nulls().to_numpy(), np.arange(1, 10) / 10))
    return np.where(both.is_null().to_numpy(), -1, np.searchsorted(edges, both.to_numpy(), side="left"))


def _psi(in_reference: np.ndarray, counts: np.ndarray) -> Any:
    """`counts` is clubs × bins; the last axis of `in_reference` says which year each club goes to."""
    before, after = (
        np.maximum(year / np.maximum(year.sum(axis=-1, keepdims=True), 1), _SHARE_FLOOR)
        for year in (in_reference @ counts, (1 - in_reference) @ counts)
    )
    return ((after - before) * np.log(after / before)).sum(axis=-1)
