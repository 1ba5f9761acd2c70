"""Why one player's estimate moved: his own inputs, or the refitted model."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.explanation import EstimateChange, InputChange
from fairvalue_assets.lineage.picking import rows_where
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.models.fitted import Fitted
from fairvalue_assets.models.registry import MODELS, by_preference


def split_estimate(where: Mapping[str, str], before: Results, after: Results) -> EstimateChange:
    """Return the move in a player's held-out estimate, split between his inputs and the refit.

    `where` has his `player_id`, and may choose a `model` and an `algorithm`. The old fit, given his new
    inputs, stands between the two estimates.
    """
    player_id = int(where["player_id"])
    old_predictions = _his_predictions(before, where, "earlier")
    new_predictions = _his_predictions(after, where, "later")
    shared = by_preference(set(old_predictions["model"]) & set(new_predictions["model"]), "known players")
    if not shared:
        raise UserError("The two versions have no model in common.")
    model = shared[0]
    old = old_predictions.row(by_predicate=pl.col("model") == model, named=True)
    new = new_predictions.row(by_predicate=pl.col("model") == model, named=True)
    old_inputs = before.table(MODELS[model].source.asset).filter(player_id=player_id)
    new_inputs = after.table(MODELS[model].source.asset).filter(player_id=player_id)
    fits = before.table(f"cv_models_{model}").filter(algorithm=old["algorithm"], fold=old["fold"])
    old_fit = Fitted.load(fits.row(0, named=True))

    changed = [
        name
        for name in old_fit.encoder.features
        if name in new_inputs and _differ(old_inputs[name][0], new_inputs[name][0])
    ]
    one_at_a_time = [old_inputs.with_columns(new_inputs[name]) for name in changed]
    all_at_once = old_inputs.with_columns(new_inputs.select(changed))
    predicted = old_fit.predict(pl.concat([old_inputs, *one_at_a_time, all_at_once]))
    *effects_alone, effect_of_all = (predicted[1:] - old_fit.predict(old_inputs)).tolist()
    inputs = [
        InputChange(name, old_inputs[name][0], new_inputs[name][0], effect)
        for name, effect in zip(changed, effects_alone, strict=True)
    ]
    return EstimateChange(
        player_id=player_id,
        model=model,
        before_eur=round(np.exp(old["predicted_log_value"])),
        after_eur=round(np.exp(new["predicted_log_value"])),
        from_inputs=effect_of_all,
        from_refit=new["predicted_log_value"] - old["predicted_log_value"] - effect_of_all,
        changed_fold=old["fold"] != new["fold"],
        inputs=sorted(inputs, key=lambda one: -abs(one.alone)),
    )


def _his_predictions(version: Results, where: Mapping[str, str], which: str) -> pl.DataFrame:
    """Return his held-out prediction by each model asked for, and by default its selected algorithm."""
    asked = {name: where[name] for name in ("player_id", "model", "algorithm") if name in where}
    rows = rows_where(version.table("oof_predictions"), asked)
    if rows.is_empty():
        raise UserError(f"He has no such estimate in the {which} version; see `fairvalue show eligibility`.")
    return rows if "algorithm" in where else rows.filter("selected")


def _differ(before: Any, after: Any) -> bool:
    """Return whether they differ by more than another processor's or release's rounding."""
    if isinstance(before, float) and isinstance(after, float):
        return not math.isclose(before, after, abs_tol=1e-12)
    return before != after
