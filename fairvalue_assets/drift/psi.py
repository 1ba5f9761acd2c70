"""The population stability index, and how large it gets by chance."""

from typing import Any

import numpy as np
import polars as pl

MONITORED = ("age", "minutes", "goal_contributions_per90", "club_points_per_game", "log_value")
_UNMEASURED = ("player_id", "valued_on", "club_id", "tier", "years_ago")
_SHARE_FLOOR = 1e-4
_PERMUTATIONS = 1000
_NOISE_QUANTILE = 0.95


def measure_shifts(reference: pl.DataFrame, current: pl.DataFrame, seed: int) -> list[dict[str, Any]]:
    """Return a row for each feature, and for log_value: its PSI, and what chance alone would give.

    Chance is measured by a permutation test, which shuffles whole clubs between the two years, since 25
    team-mates' club points are one observation. Where team-mates are unalike, that changes nothing.
    """
    # A club has one code in the reference year, and another in the current one.
    reference_clubs, current_clubs = club_codes(reference), club_codes(current)
    reference_count, current_count = reference_clubs.max() + 1, current_clubs.max() + 1
    club = np.concatenate([reference_clubs, current_clubs + reference_count])
    in_reference = np.repeat([1.0, 0.0], [reference_count, current_count])
    permutations = np.random.default_rng(seed).permuted(np.tile(in_reference, (_PERMUTATIONS, 1)), axis=1)

    def measure(feature: str) -> dict[str, Any]:
        before, after = reference[feature], current[feature]
        row: dict[str, Any] = {"feature": feature, "monitored": feature in MONITORED}
        if not (before.count() and after.count()):
            return {**row, "reason": "It is missing for every player in one of the years."}
        bins = _bins(before, after)
        has_value = bins >= 0
        counts = np.zeros((len(in_reference), bins.max() + 1))
        np.add.at(counts, (club[has_value], bins[has_value]), 1)
        row["psi"] = _psi(in_reference, counts)
        row["noise_threshold"] = np.quantile(_psi(permutations, counts), _NOISE_QUANTILE)
        row["beyond_noise"] = bool(row["psi"] > row["noise_threshold"])
        if before.dtype.is_numeric():
            row |= {"reference_median": before.median(), "current_median": after.median()}
        return row

    return [measure(feature) for feature in reference.columns if feature not in _UNMEASURED]


def club_codes(players: pl.DataFrame) -> np.ndarray:
    """Return a code for each player's club, from zero up. Those whose club is unknown share one."""
    _, codes = np.unique(players["club_id"].fill_null(-1).to_numpy(), return_inverse=True)
    return codes


def _bins(reference: pl.Series, current: pl.Series) -> np.ndarray:
    """Return both years' bins, end to end: categories, or the reference's deciles. Missing values get -1."""
    both = pl.concat([reference, current])
    if not both.dtype.is_numeric():
        return both.rank("dense").cast(pl.Int64).fill_null(0).to_numpy() - 1
    edges = np.unique(np.quantile(reference.drop_nulls().to_numpy(), np.arange(1, 10) / 10))
    return np.where(both.is_null().to_numpy(), -1, np.searchsorted(edges, both.to_numpy(), side="left"))


def _psi(in_reference: np.ndarray, counts: np.ndarray) -> Any:
    """Return the PSI of one assignment of clubs to years, or of each of many. `counts` is clubs × bins."""
    before = _shares(in_reference @ counts)
    after = _shares((1 - in_reference) @ counts)
    return ((after - before) * np.log(after / before)).sum(axis=-1)


def _shares(counts: np.ndarray) -> np.ndarray:
    """Return each bin's share of the players, with a floor that keeps its log finite."""
    totals = np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    return np.maximum(counts / totals, _SHARE_FLOOR)
