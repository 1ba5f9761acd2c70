"""The published audit's measures that allow for proxies, for team-mates' shared errors and for refitting.

The premium is that of `gaps.py`, for the published pair of groups.
"""

from collections.abc import Callable

import numpy as np
import polars as pl

from fairvalue_assets.fairness.contrasts import NO_GROUP, Estimate, RegressionData, Row, codes_of, gap_weights
from fairvalue_assets.fairness.gaps import SNAPSHOT, regression_data
from fairvalue_assets.fairness.groupings import PUBLISHED_PAIR
from fairvalue_assets.fairness.proxies import Proxies
from fairvalue_assets.fairness.significance import margin_of_error
from fairvalue_assets.population.people import NON_UEFA, UEFA
from fairvalue_assets.settings import FairnessSettings

METRICS = ("signed_gap_club_refit", "proxy_auc", "adjusted_premium", "unseen_quality_sd", "robustness_value")
_REFERENCE, _GROUP = 0, 1  # the codes of UEFA and of non-UEFA players


def published_proxies(players: pl.DataFrame, features: list[str]) -> pl.DataFrame | None:
    """Return one model's rows of `group_proxies`, or None unless every fold can learn from both groups.

    `players` has the features, and `league`, `fold` and `group`.
    """
    if any(players.filter(group=group)["fold"].n_unique() < 2 for group in PUBLISHED_PAIR):
        return None
    codes = _group_codes(players)
    weights = gap_weights(codes == _GROUP, codes == _REFERENCE, cell=codes_of(players, "league"))
    proxies = Proxies(players, features)
    return players.select(
        "player_id",
        non_uefa_probability=proxies.probabilities(codes)[_GROUP],
        expected_weight=proxies.predict(np.array([weights]))[0],
    ).filter(codes != NO_GROUP)


def adjusted_measures(players: pl.DataFrame, settings: FairnessSettings) -> list[Row]:
    """Return a row for each of METRICS. `players` has one model's predictions and its `group_proxies`."""
    players = players.filter(pl.col("group").is_in(PUBLISHED_PAIR))
    probability = players["non_uefa_probability"].cast(pl.Float64)
    data = regression_data(players, SNAPSHOT, "league")
    data = data.with_groups(_group_codes(players), probability.to_numpy())

    common: Row = data.sizes(_GROUP, _REFERENCE, settings.min_group_size) | {"stratum": "all"}
    if probability.has_nulls():
        common.setdefault("reason", "A group is too small to predict from the features.")
    if "reason" in common:
        return [common | {"metric": metric} for metric in METRICS]

    dof = common["dof"]
    premium = data.with_standard_error(data.adjusted_premium(_GROUP, _REFERENCE), dof)
    results = {
        "signed_gap_club_refit": data.with_standard_error(_refitted_gap(data, players), dof),
        "proxy_auc": _auc_with_interval(data.with_standard_error(_proxy_auc(players), dof)),
        "adjusted_premium": premium,
        **_sensitivity(premium, data),
    }
    return [common | results[metric] | {"metric": metric} for metric in METRICS]


def _group_codes(players: pl.DataFrame) -> np.ndarray:
    return players["group"].replace_strict({UEFA: _REFERENCE, NON_UEFA: _GROUP}, default=NO_GROUP).to_numpy()


def _refitted_gap(data: RegressionData, players: pl.DataFrame) -> Estimate:
    """Return the signed gap, with influences that allow for the model's being fitted on the same players.

    A refit absorbs a player's value as far as his features predict his weight in the gap (Newey 1994).
    """
    gap = data.signed_gap(_GROUP, _REFERENCE)
    absorbed = players["expected_weight"].to_numpy() * data.outcome
    return Estimate(gap.value, influence=gap.influence - absorbed)


def _proxy_auc(players: pl.DataFrame) -> Estimate:
    """Return the AUC of `non_uefa_probability`, from each player's placement (DeLong and others 1988)."""
    score = pl.col("non_uefa_probability")
    own_group_size = pl.len().over("group")
    # A placement is the share of the other group that the score puts on the right side of him.
    other_group_below = (score.rank() - score.rank().over("group")) / (pl.len() - own_group_size)
    ranked = players.select(below=other_group_below, size=own_group_size)
    below = ranked["below"].to_numpy()
    in_group = (players["group"] == NON_UEFA).to_numpy()
    placement = np.where(in_group, below, 1 - below)
    auc = placement[in_group].mean()
    return Estimate(auc, influence=(placement - auc) / ranked["size"].to_numpy())


def _auc_with_interval(auc: Row) -> Row:
    """Return the AUC with an interval within 0 and 1. It has no standard error, so it gets no p-value."""
    margin = margin_of_error(auc["standard_error"], auc["dof"])
    estimate = auc["estimate"]
    return {"estimate": estimate, "ci_low": max(estimate - margin, 0), "ci_high": min(estimate + margin, 1)}


def _sensitivity(premium: Row, data: RegressionData) -> dict[str, Row]:
    """Return two measures of how much unseen quality would explain the premium away."""
    residual_sd = data.residuals.std()
    if "reason" in premium or residual_sd < 1e-9:
        missing = {"reason": premium.get("reason", "The model leaves no value unexplained.")}
        return {"unseen_quality_sd": missing, "robustness_value": missing}
    weights = data.regression_weights(_GROUP, _REFERENCE)
    group_residuals = weights / (weights**2).sum()  # what the controls leave of the group's indicator
    group_sd = group_residuals.std()

    def robustness_value(size: float) -> float:  # Cinelli and Hazlett 2020
        cohens_f2 = (size * group_sd / residual_sd) ** 2
        return (np.sqrt(cohens_f2**2 + 4 * cohens_f2) - cohens_f2) / 2

    return {
        "unseen_quality_sd": _transformed(premium, lambda size: size / residual_sd),
        "robustness_value": _transformed(premium, robustness_value),
    }


def _transformed(premium: Row, increasing: Callable[[float], float]) -> Row:
    """Return an increasing function of the premium's absolute size, with the interval carried through."""
    size = abs(premium["estimate"])
    margin = margin_of_error(premium["standard_error"], premium["dof"])
    return {
        "estimate": increasing(size),
        "ci_low": increasing(max(size - margin, 0)),
        "ci_high": increasing(size + margin),
    }
