"""From drift and decay to one decision, with its reason."""

from datetime import date
from typing import Any

import polars as pl

from fairvalue_assets.features.folds import FEWEST_PLAYERS
from fairvalue_assets.models.registry import MODEL_LABELS
from fairvalue_assets.settings import DriftSettings
from fairvalue_assets.sources.window import window_flags

RETRAIN, WARN, NO_ACTION, NOT_ASSESSED = DECISIONS = ("RETRAIN", "WARN", "NO ACTION", "NOT ASSESSED")


def decide(shifts: pl.DataFrame, decay: pl.DataFrame, settings: DriftSettings) -> dict[str, Any]:
    """A monitored PSI counts only where it is also beyond its sampling noise."""
    monitored = shifts.filter("monitored").sort("psi", "feature", descending=[True, False])
    moved = monitored.filter("beyond_noise")

    def shifted(limit: float) -> list[str]:
        rows = moved.filter(pl.col("psi") > limit).select("feature", "psi").iter_rows()
        return [f"The PSI of {name} is {psi:.3f}, over {limit:g} and over its noise." for name, psi in rows]

    decayed = [
        f"{MODEL_LABELS[row['model']]}'s error rose {row['decay']:.1%} in a year, "
        f"over the limit of {100 * settings.decay_retrain:g}%."
        for row in decay.filter(pl.col("decay") > settings.decay_retrain).to_dicts()
    ]
    calm = (
        f"No monitored PSI is over both {settings.psi_warn:g} and its noise, "
        f"and no model's error rose over {100 * settings.decay_retrain:g}%."
    )
    grounds = {
        RETRAIN: shifted(settings.psi_retrain) + decayed,
        WARN: shifted(settings.psi_warn),
        NO_ACTION: [calm],
    }
    decision = next(decision for decision, reasons in grounds.items() if reasons)
    return {
        "decision": decision,
        "reason": " ".join(grounds[decision]),
        "largest_psi": monitored["psi"].max(),
        "largest_decay": decay["decay"].max(),
    }


def not_assessed(problem: str | None) -> dict[str, Any]:
    why = problem or f"Fewer than {FEWEST_PLAYERS} players were eligible a year earlier."
    return {"decision": NOT_ASSESSED, "reason": f"There is no reference year. {why}"}


def partial_window_note(reference_date: date, health: pl.DataFrame) -> str:
    if window_flags(reference_date, health).filter(severity="partial").is_empty():
        return ""
    return " The release covers the reference year's window only in part, which can look like drift."
