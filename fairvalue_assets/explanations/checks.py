"""Claims about the SHAP values, tested on every build."""

import numpy as np
import polars as pl

from fairvalue_assets.features.encoding import source_feature
from fairvalue_assets.models.algorithms.ridge import Ridge
from fairvalue_assets.models.boosted_network import BoostedNetwork
from fairvalue_assets.models.model import FeatureTables
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.orchestration.records import Verdict

_TOLERANCE = 1e-4
_COMPARED = 20  # players


def contributions_add_up(shap_values: pl.DataFrame) -> Verdict:
    """Each player's contributions and base value add up to his estimate."""
    total = pl.col("contribution").sum().over("model", "player_id") + pl.col("base_value")
    worst = shap_values.select((total - pl.col("predicted_log_value")).abs().max()).item() or 0
    return Verdict(passed=worst < _TOLERANCE, message=f"They miss the estimate by {worst:.1e} at most.")


def the_shap_library_agrees(
    shap_values: pl.DataFrame, served_models: pl.DataFrame, features: FeatureTables
) -> Verdict | None:
    """Ours skip the shap library, whose import would double the wait for a look-up; this holds them to it."""
    gaps = {
        model.name: largest_disagreement(
            shap_values.filter(model=model.name), model, features.of(MODELS[model.name])
        )
        for model in map(ServedModel.load, served_models.to_dicts())
    }
    compared = {name: gap for name, gap in gaps.items() if gap is not None}
    if not compared:
        return None
    worst = np.max(list(compared.values()))
    message = f"For {', '.join(compared)}, trees and ridges differ from shap's by {worst:.1e} at most."
    return Verdict(passed=bool(worst < _TOLERANCE), message=message)


def largest_disagreement(
    shap_values: pl.DataFrame, model: ServedModel, features: pl.DataFrame
) -> float | None:
    """Return the largest gap between our values and shap's; None if shap has no exact explainer."""
    import shap
    import xgboost

    matrix, regressor = model.encoder.matrix(features), model.regressor
    sources, shown = [source_feature(name) for name in model.encoder.columns], matrix[:_COMPARED]
    booster = getattr(regressor, "booster", None)
    if isinstance(regressor, BoostedNetwork):  # shap explains networks only through PyTorch or TensorFlow
        theirs, trees = regressor.network_contributions(shown), shap.TreeExplainer(regressor.trees.booster)
        theirs[:, regressor.tree_columns] += trees.shap_values(regressor.for_trees(shown))
    elif isinstance(regressor, Ridge):
        matrix, sources = regressor.design(matrix), [*sources, "age"]
        everyone = shap.maskers.Independent(matrix, max_samples=len(matrix))
        line = shap.LinearExplainer((np.array(regressor.coefficients), regressor.intercept), everyone)
        theirs = line.shap_values(matrix[:_COMPARED])
    elif isinstance(booster, xgboost.Booster):
        theirs = shap.TreeExplainer(booster).shap_values(shown)
    else:
        return None
    gaps = []
    for (feature,), ours in shap_values.group_by("feature"):
        summed = theirs[:, np.equal(sources, feature)].sum(axis=1)
        gaps.append(abs(ours["contribution"].to_numpy()[:_COMPARED] - summed).max())
    return float(np.max(gaps))
