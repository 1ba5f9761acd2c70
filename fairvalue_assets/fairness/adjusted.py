"""The published audit's measures that allow for proxies, for team-mates' shared errors and for refitting."""

from collections.abc import Callable

import numpy as np
import polars as pl

from fairvalue_assets.fairness.contrasts import NO_GROUP, Estimate, RegressionData, Row, margin_of
from fairvalue_assets.fairness.groupings import PUBLISHED_PAIR
from fairvalue_assets.fairness.proxies import Proxies
from fairvalue_assets.models.metrics import RESIDUAL
from fairvalue_assets.settings import FairnessSettings

METRICS = ("signed_gap_club_refit", "proxy_auc", "adjusted_premium", "unseen_quality_sd", "robustness_value")
_PAIR = (1, 0)  # the group and the reference, as `_sample` codes them


def _sample(players: pl.DataFrame, outcome: pl.Expr, controls: list[str]) -> RegressionData:
    places = {name: place for place, name in zip(_PAIR, PUBLISHED_PAIR, strict=True)}
    group = players["group"].replace_strict(places, default=NO_GROUP).to_numpy()
    return RegressionData.of(players, outcome, controls, ["league"]).with_groups(group)


def published_proxies(players: pl.DataFrame, features: list[str]) -> pl.DataFrame | None:
    """None unless every fold can learn from both groups. `players` has `fold` and `group` too."""
    if any(players.filter(group=group)["fold"].n_unique() < 2 for group in PUBLISHED_PAIR):
        return None
    sample, proxies = _sample(players, pl.col("fold"), ["fold"]), Proxies(players, features)
    return players.select(
        "player_id",
        non_uefa_probability=proxies.probabilities(sample.group)[1],
        expected_weight=proxies.predict(sample.gap_weights(*_PAIR)[None])[0],
    ).filter(sample.group != NO_GROUP)


def adjusted_measures(players: pl.DataFrame, settings: FairnessSettings) -> list[Row]:
    """One row for each of METRICS. `players` has one model's predictions, and its rows of group_proxies."""
    known = players.filter(pl.col("group").is_in(PUBLISHED_PAIR))
    sample = _sample(known, RESIDUAL, ["predicted_log_value", "non_uefa_probability"])
    shared = sample.sizes(*_PAIR, settings.min_group_size)
    if known["non_uefa_probability"].has_nulls():
        shared.setdefault("reason", "A group is too small to predict from the features.")
    if "reason" in shared:
        return [{"metric": metric, "stratum": "all", **shared} for metric in METRICS]

    def tested(estimate: Estimate | None) -> Row:
        return sample.with_error(estimate, shared["dof"])

    # A refit absorbs a player's value as far as his features predict his weight in the gap (Newey 1994).
    gap, influence = sample.signed_gap(*_PAIR)
    refitted = Estimate(gap, influence - known["expected_weight"].to_numpy() * sample.outcome)
    auc, premium = tested(_proxy_auc(known, sample.group == 1)), tested(sample.adjusted_premium(*_PAIR))
    low, high = auc["estimate"] + np.array([-1, 1]) * margin_of(auc["standard_error"], auc["dof"])
    bounded = {"estimate": auc["estimate"], "ci_low": max(low, 0), "ci_high": min(high, 1)}
    rows = [tested(refitted), bounded, premium, *_sensitivity(premium, sample)]
    return [
        {"metric": metric, "stratum": "all", **shared, **row}
        for metric, row in zip(METRICS, rows, strict=True)
    ]


def _proxy_auc(players: pl.DataFrame, in_group: np.ndarray) -> Estimate:
    """From each player's place among the other group (DeLong and others 1988)."""
    score, own = pl.col("non_uefa_probability"), pl.len().over("group")
    above, size = (
        players.select((score.rank() - score.rank().over("group")) / (pl.len() - own), own).to_numpy().T
    )
    place = np.where(in_group, above, 1 - above)
    return Estimate(place[in_group].mean(), (place - place[in_group].mean()) / size)


def _sensitivity(premium: Row, sample: RegressionData) -> list[Row]:
    """What unseen quality would undo the premium."""
    if "reason" in premium or (rest := sample.unexplained.std()) < 1e-9:
        return [{"reason": premium.get("reason", "The model leaves no value unexplained.")}] * 2
    weights = sample.regression_weights(*_PAIR)
    group_spread = (weights / (weights**2).sum()).std()  # of what the controls leave of the group

    def robustness_value(size: float) -> float:  # Cinelli and Hazlett 2020
        strength = (size * group_spread / rest) ** 2
        return (np.sqrt(strength**2 + 4 * strength) - strength) / 2

    return [_of_size(premium, lambda size: size / rest), _of_size(premium, robustness_value)]


def _of_size(premium: Row, rising: Callable[[float], float]) -> Row:
    """A rising function of the premium's size, whatever its sign, with the interval carried through."""
    size, margin = abs(premium["estimate"]), margin_of(premium["standard_error"], premium["dof"])
    return {
        "estimate": rising(size),
        "ci_low": rising(max(size - margin, 0)),
        "ci_high": rising(size + margin),
    }
