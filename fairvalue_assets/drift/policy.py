"""From drift and decay to one decision, with its reason."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from fairvalue_assets.drift.coverage import describe_left_out
from fairvalue_assets.features.folds import FEWEST_PLAYERS
from fairvalue_assets.models.catalogue.context import CONTEXT
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.settings import DriftSettings

RETRAIN, WARN, NO_ACTION, NOT_ASSESSED = DECISIONS = ("RETRAIN", "WARN", "NO ACTION", "NOT ASSESSED")
PUBLISHED_MODEL = CONTEXT.name
_PUBLISHED_LIMITS = DriftSettings(psi_warn=0.10, psi_retrain=0.25, decay_retrain=0.15)


def decide(
    shifts: pl.DataFrame, decay: pl.DataFrame, served: Sequence[str], settings: DriftSettings
) -> dict[str, Any]:
    """A monitored PSI, or a served model's decay, counts only beyond its sampling noise."""
    monitored = shifts.filter("monitored").sort("psi", "feature", descending=[True, False])
    moved = monitored.filter("beyond_noise")

    def shifted(limit: float) -> list[str]:
        rows = moved.filter(pl.col("psi") > limit).select("feature", "psi").iter_rows()
        return [f"The PSI of {name} is {psi:.3f}, over {limit:g} and over its noise." for name, psi in rows]

    judged = decay.filter(pl.col("model").is_in(served)).drop_nulls("decay")
    limit = f"{100 * settings.decay_retrain:g}%"

    def decayed(measure: str, verdict: str) -> list[str]:
        rows = judged.filter(pl.col(measure) > settings.decay_retrain).select("model", "decay").iter_rows()
        return [
            f"{MODEL_LABELS[model]}'s error rose {rise:.1%} in a year, over the limit of {limit} {verdict}."
            for model, rise in rows
        ]

    calm = [f"No monitored PSI is over both {settings.psi_warn:g} and its noise."]
    if labels := [MODEL_LABELS[model] for model in judged["model"]]:
        calm += [f"The error of {' and of '.join(labels)} did not rise over {limit}."]
    grounds = {
        RETRAIN: shifted(settings.psi_retrain) + decayed("decay_low", "by more than its noise"),
        WARN: shifted(settings.psi_warn) + decayed("decay", "but within its noise"),
        NO_ACTION: calm,
    }
    decision = next(decision for decision, reasons in grounds.items() if reasons)
    unjudged = [
        f"{MODEL_LABELS[model]}'s decay could not be measured from its rows of a year ago."
        for model in served
        if model not in judged["model"]
    ]
    return {
        "decision": decision,
        "reason": " ".join(grounds[decision] + unjudged),
        "largest_psi": monitored["psi"].max(),
        "largest_decay": judged["decay"].max(),
    }


def decide_as_published(shifts: pl.DataFrame, decay: pl.DataFrame) -> str:
    """The study's rule: its own limits, Model A alone, and no allowance for noise."""
    exact = shifts.with_columns(beyond_noise=True), decay.with_columns(decay_low="decay")
    return decide(*exact, [PUBLISHED_MODEL], _PUBLISHED_LIMITS)["decision"]


def without_a_reference(problem: str | None) -> dict[str, Any]:
    """The row for a reference date that is unusable, for that `problem`, or else has too few players."""
    why = problem or f"Fewer than {FEWEST_PLAYERS} players were eligible a year earlier."
    return _not_assessed("There is no reference year.", why)


def without_common_leagues(leagues: pl.DataFrame) -> dict[str, Any]:
    """The row for two years that have too little in common."""
    why = f"Fewer than {FEWEST_PLAYERS} players are in leagues that both years cover alike."
    return _not_assessed(why, *describe_left_out(leagues))


def _not_assessed(*reasons: str) -> dict[str, Any]:
    return {"decision": NOT_ASSESSED, "published_decision": NOT_ASSESSED, "reason": " ".join(reasons)}
