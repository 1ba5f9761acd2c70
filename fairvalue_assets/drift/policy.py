"""From drift and decay to one decision, with its reason."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from fairvalue_assets.drift.coverage import describe_left_out
from fairvalue_assets.features.folds import FEWEST_PLAYERS
from fairvalue_assets.models.catalogue.context import CONTEXT
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.settings import DriftSettings

DECISIONS = ("RETRAIN", "WARN", "NO ACTION", "NOT ASSESSED")
RETRAIN, WARN, NO_ACTION, NOT_ASSESSED = DECISIONS
PUBLISHED_MODEL = CONTEXT.name
_PUBLISHED_LIMITS = DriftSettings(psi_warn=0.10, psi_retrain=0.25, decay_retrain=0.15)


def decide(
    shifts: pl.DataFrame, decay: pl.DataFrame, served: Sequence[str], settings: DriftSettings
) -> dict[str, Any]:
    """Return the decision and its reason. A PSI or a decay calls for retraining only beyond its noise."""
    monitored = shifts.filter("monitored").sort("psi", "feature", descending=[True, False])
    measured = decay.filter(pl.col("model").is_in(served)).drop_nulls("decay")
    limit = f"{100 * settings.decay_retrain:g}%"

    def shifts_over(bound: float) -> list[str]:
        rows = monitored.filter("beyond_noise", pl.col("psi") > bound).select("feature", "psi").iter_rows()
        return [f"The PSI of {name} is {psi:.3f}, over {bound:g} and over its noise." for name, psi in rows]

    def decays_over_limit(column: str, ending: str) -> list[str]:
        rows = measured.filter(pl.col(column) > settings.decay_retrain).select("model", "decay").iter_rows()
        return [
            f"{MODEL_LABELS[model]}'s error rose {rise:.1%} in a year, over the limit of {limit} {ending}."
            for model, rise in rows
        ]

    to_retrain = shifts_over(settings.psi_retrain) + decays_over_limit("decay_low", "by more than its noise")
    to_warn = shifts_over(settings.psi_warn) + decays_over_limit("decay", "but within its noise")
    if to_retrain:
        decision, reasons = RETRAIN, to_retrain
    elif to_warn:
        decision, reasons = WARN, to_warn
    else:
        decision, reasons = NO_ACTION, [f"No monitored PSI is over both {settings.psi_warn:g} and its noise."]
        if measured.height:
            labels = " and of ".join(MODEL_LABELS[model] for model in measured["model"])
            reasons.append(f"The error of {labels} did not rise over {limit}.")
    reasons += [
        f"{MODEL_LABELS[model]}'s decay could not be measured from its rows of a year ago."
        for model in served
        if model not in measured["model"]
    ]
    return {
        "decision": decision,
        "reason": " ".join(reasons),
        "largest_psi": monitored["psi"].max(),
        "largest_decay": measured["decay"].max(),
    }


def decide_as_published(shifts: pl.DataFrame, decay: pl.DataFrame) -> str:
    """Return the decision by the study's rule: its own limits, Model A alone, and no allowance for noise."""
    noiseless_shifts = shifts.with_columns(beyond_noise=True)
    noiseless_decay = decay.with_columns(decay_low="decay")
    return decide(noiseless_shifts, noiseless_decay, [PUBLISHED_MODEL], _PUBLISHED_LIMITS)["decision"]


def without_a_reference(problem: str | None) -> dict[str, Any]:
    """Return the row for a reference date that has that `problem`, or else too few players."""
    why = problem or f"Fewer than {FEWEST_PLAYERS} players were eligible a year earlier."
    return _not_assessed("There is no reference year.", why)


def without_common_leagues(leagues: pl.DataFrame) -> dict[str, Any]:
    """Return the row for two years that have too little in common."""
    why = f"Fewer than {FEWEST_PLAYERS} players are in leagues that both years cover alike."
    return _not_assessed(why, *describe_left_out(leagues))


def _not_assessed(*reasons: str) -> dict[str, Any]:
    return {"decision": NOT_ASSESSED, "published_decision": NOT_ASSESSED, "reason": " ".join(reasons)}
