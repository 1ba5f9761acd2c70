"""Claims about the SHAP values, tested on every build."""

import numpy as np
import polars as pl

from fairvalue_assets.features.encoding import source_feature
from fairvalue_assets.models.algorithms.ridge import Ridge
from fairvalue_assets.models.model import SNAPSHOT, FeatureTables
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.store.records import Verdict

_TOLERANCE = 1e-4
_COMPARED = 20  # players


def contributions_add_up(shap_values: pl.DataFrame) -> Verdict:
    total = pl.col("contribution").sum().over("model", "player_id") + pl.col("base_value")
    worst = shap_values.select((total - pl.col("predicted_log_value")).abs().max()).item() or 0
    return Verdict(passed=worst < _TOLERANCE, message=f"They miss the estimate by {worst:.1e} at most.")


def the_shap_library_agrees(
    shap_values: pl.DataFrame, served_models: pl.DataFrame, features: FeatureTables
) -> Verdict:
    """Ours skip the shap library, whose import would double the wait for a look-up; this holds them to it."""
    models = [
        ServedModel.load(row) for row in served_models.to_dicts() if MODELS[row["model"]].source == SNAPSHOT
    ]
    gaps = [
        largest_disagreement(shap_values.filter(model=one.name), one, features.player_features)
        for one in models
    ]
    worst = max(gaps, default=0)
    return Verdict(passed=worst < _TOLERANCE, message=f"They differ from shap's by {worst:.1e} at most.")


def largest_disagreement(shap_values: pl.DataFrame, model: ServedModel, features: pl.DataFrame) -> float:
    """Between ours and shap's TreeExplainer or LinearExplainer, on the first players."""
    import shap

    encoded, regressor = model.encoder.encode(features), model.regressor
    matrix, sources = encoded.to_numpy(order="c"), [source_feature(name) for name in encoded.columns]
    if isinstance(regressor, Ridge):
        matrix, sources = regressor.design(matrix), [*sources, "age"]
        everyone = shap.maskers.Independent(matrix, max_samples=len(matrix))
        explainer = shap.LinearExplainer((np.array(regressor.coefficients), regressor.intercept), everyone)
    else:
        explainer = shap.TreeExplainer(regressor.booster)  # type: ignore[attr-defined]
    theirs = explainer.shap_values(matrix[:_COMPARED])
    return max(
        abs(
            ours["contribution"].to_numpy()[:_COMPARED] - theirs[:, np.equal(sources, name)].sum(axis=1)
        ).max()
        for (name,), ours in shap_values.group_by("feature")
    ).item()
