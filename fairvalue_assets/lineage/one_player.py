"""Why one player's estimate moved: his own inputs, or the refitted model."""

import math
from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.models.fitted import Fitted
from fairvalue_assets.models.registry import MODELS, by_preference


def split_estimate(player_id: int, before: Results, after: Results) -> dict[str, Any]:
    """The old fit on his new inputs stands between the two estimates. The parts are in logs, and add up."""
    his = [
        version.table("oof_predictions").filter("selected", player_id=player_id)
        for version in (before, after)
    ]
    for side, rows in zip(("earlier", "later"), his, strict=True):
        if rows.is_empty():
            raise UserError(
                f"He has no estimate in the {side} version. `fairvalue show eligibility` says why."
            )
    shared = by_preference(set(his[0]["model"]) & set(his[1]["model"]), "known players")
    if not shared:
        raise UserError("The two versions have no model in common.")
    model = shared[0]
    old, new = (rows.row(by_predicate=pl.col("model") == model, named=True) for rows in his)
    then, now = (
        version.table(MODELS[model].source.asset).filter(player_id=player_id) for version in (before, after)
    )
    fits = before.table(f"cv_models_{model}").filter(algorithm=old["algorithm"], fold=old["fold"])
    fitted = Fitted.load(fits.row(0, named=True))
    changed = [
        name for name in fitted.encoder.features if name in now and _differ(then[name][0], now[name][0])
    ]
    # Each input alone, and last all of them together.
    trials = [then.with_columns(now.select(names)) for names in [*([name] for name in changed), changed]]
    *alone, together = (fitted.predict(pl.concat([then, *trials]))[1:] - fitted.predict(then)).tolist()
    inputs = [
        {"name": name, "before": then[name][0], "after": now[name][0], "alone": effect}
        for name, effect in zip(changed, alone, strict=True)
    ]
    return {
        "player_id": player_id,
        "model": model,
        "before_eur": round(np.exp(old["predicted_log_value"])),
        "after_eur": round(np.exp(new["predicted_log_value"])),
        "from_inputs": together,
        "from_refit": new["predicted_log_value"] - old["predicted_log_value"] - together,
        "changed_fold": old["fold"] != new["fold"],
        "inputs": sorted(inputs, key=lambda one: -abs(one["alone"])),
    }


def _differ(before: Any, after: Any) -> bool:
    """Another release of FairValue, or another processor, may round the same sum differently."""
    if isinstance(before, float) and isinstance(after, float):
        return not math.isclose(before, after, abs_tol=1e-12)
    return before != after
