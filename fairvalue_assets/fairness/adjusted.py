"""Measures that allow for proxies, for team-mates' shared errors and for the model's own fitting.

Each estimate comes with every player's influence on it. Summed within clubs, those give its standard error.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.fairness.bootstrap import group_sizes
from fairvalue_assets.fairness.gap import gap_weight
from fairvalue_assets.models.metrics import RESIDUAL
from fairvalue_assets.population.people import NON_UEFA, UEFA, UNKNOWN
from fairvalue_assets.settings import FairnessSettings

METRICS = ("signed_gap_club_refit", "proxy_auc", "adjusted_premium", "unseen_quality_sd", "robustness_value")
_FEWEST_CLUBS = 10
Row = dict[str, Any]


def adjusted_measures(players: pl.DataFrame, settings: FairnessSettings) -> list[Row]:
    """One row for each of METRICS. `players` has one model's predictions, and its rows of group_proxies."""
    known = players.filter(pl.col("group") != UNKNOWN)
    compared = known.filter(gap_weight() != 0)
    shared = group_sizes(compared.filter(group=UEFA).height, compared.filter(group=NON_UEFA).height, settings)
    if compared["club_id"].n_unique() < _FEWEST_CLUBS:
        shared.setdefault("reason", f"Allowing for clubs needs {_FEWEST_CLUBS} of them.")
    if known["non_uefa_probability"].has_nulls():
        shared.setdefault("reason", "A group is too small to predict from the features.")
    if "reason" in shared:
        return [{"metric": metric, "stratum": "all", **shared} for metric in METRICS]
    rows = [_refitted_gap(known), _proxy_auc(compared), *_premium(compared)]
    return [
        {"metric": metric, "stratum": "all", **shared, **row}
        for metric, row in zip(METRICS, rows, strict=True)
    ]


def _refitted_gap(players: pl.DataFrame) -> Row:
    """A refit absorbs a player's value as far as his features predict his weight in the gap (Newey 1994)."""
    terms = players.select("league", "group", "expected_weight", weight=gap_weight(), residual=RESIDUAL)
    weight, residual = terms["weight"].to_numpy(), terms["residual"].to_numpy()
    gap = (weight * residual).sum()
    league, is_other = _codes(players["league"]), _is_other(players)
    cell_mean = _means(residual, 2 * league + is_other)
    share = np.maximum(weight, 0)
    league_gap = _means(weight * residual, league) / np.maximum(_means(share, league), 1e-300)
    influence = (
        weight * (residual - cell_mean)
        + share * (league_gap - gap)  # the leagues' shares are sampled too
        - terms["expected_weight"].to_numpy() * residual
    )
    return _by_club(gap, influence, players)


def _proxy_auc(players: pl.DataFrame) -> Row:
    """From each player's place among the other group (DeLong and others 1988)."""
    score, is_other = pl.col("non_uefa_probability"), pl.col("group") == NON_UEFA
    own = pl.len().over("group")
    above = (score.rank() - score.rank().over("group")) / (pl.len() - own)
    place, size = players.select(pl.when(is_other).then(above).otherwise(1 - above).alias("place"), own)
    auc = place.to_numpy()[_is_other(players)].mean()
    row = _by_club(auc, (place.to_numpy() - auc) / size.to_numpy(), players)
    return {"estimate": auc, "ci_low": max(row["ci_low"], 0), "ci_high": min(row["ci_high"], 1)}


def _premium(players: pl.DataFrame) -> list[Row]:
    """The slope of unexplained value on unexplained group, and what unseen quality would undo it."""
    value, group = _unexplained(players)
    slope = (group * value).sum() / (group**2).sum()
    rest = value - slope * group
    premium = _by_club(slope, group * rest / (group**2).sum(), players)
    if rest.std() == 0:
        return [premium, *[{"reason": "The model leaves no value unexplained."}] * 2]

    def robustness_value(size: float) -> float:  # Cinelli and Hazlett 2020
        strength = (size * group.std() / rest.std()) ** 2
        return (np.sqrt(strength**2 + 4 * strength) - strength) / 2

    return [premium, _of_size(premium, lambda size: size / rest.std()), _of_size(premium, robustness_value)]


def _unexplained(players: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Value and group, less what the league and both held-out predictions say of them.

    Plain residuals would not do: both models pull towards the middle, so what they miss is correlated.
    """
    league = _codes(players["league"])
    named = players.select("predicted_log_value", "non_uefa_probability", "log_value")
    columns = [*(column.to_numpy() for column in named), _is_other(players)]
    centred = np.array([column - _means(column, league) for column in columns])
    # Not matrix products: BLAS rounds differently on different numbers of threads.
    moments = np.einsum("in,jn->ij", centred[:2], centred)
    slopes = np.linalg.lstsq(moments[:, :2], moments[:, 2:])[0]
    value, group = centred[2:] - np.einsum("ij,in->jn", slopes, centred[:2])
    return value, group


def _of_size(premium: Row, rising: Callable[[float], float]) -> Row:
    """A rising function of the premium's size, whatever its sign, with the interval carried through."""
    low, high = premium["ci_low"], premium["ci_high"]
    sizes = {"estimate": abs(premium["estimate"]), "ci_low": max(low, -high, 0), "ci_high": max(high, -low)}
    return {name: rising(size) for name, size in sizes.items()}


def _by_club(estimate: float, influence: np.ndarray, players: pl.DataFrame) -> Row:
    from scipy.special import stdtrit

    totals = np.bincount(_codes(players["club_id"]), influence)
    error = np.sqrt(len(totals) * totals.var(ddof=1))
    margin = stdtrit(len(totals) - 1, 0.975) * error
    ends = {"ci_low": estimate - margin, "ci_high": estimate + margin}
    return {"estimate": estimate, **ends, "standard_error": error, "freedom": len(totals) - 1}


def _is_other(players: pl.DataFrame) -> np.ndarray:
    return (players["group"] == NON_UEFA).to_numpy()


def _codes(labels: pl.Series) -> np.ndarray:
    return np.unique(labels.rank("dense").fill_null(0).to_numpy(), return_inverse=True)[1]


def _means(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each player's cell mean."""
    return np.bincount(codes, values)[codes] / np.bincount(codes)[codes]
