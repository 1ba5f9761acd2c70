from dataclasses import fields, replace

import polars as pl
import pytest

from fairvalue_assets.explanations.checks import (
    contributions_add_up,
    largest_disagreement,
    the_shap_library_agrees,
)
from fairvalue_assets.explanations.contributions import Shap
from fairvalue_assets.models.cross_validation import fit
from fairvalue_assets.models.model import FeatureTables
from fairvalue_assets.models.registry import MODELS
from fairvalue_tests.graph import ancestors


@pytest.mark.parametrize("algorithm", ["ridge", "random_forest", "xgboost"])
def test_contributions_are_the_shap_librarys_summed_to_inputs(algorithm, model_a, features, table):
    rows = MODELS["context"].rows(table("training_rows_context"))
    model = replace(model_a, regressor=fit(algorithm, rows, seed=0).regressor)

    ours = Shap(model, features).explain(features[:20])

    assert set(ours["feature"]) == set(MODELS["context"].features)
    assert largest_disagreement(ours, model, features) < 3e-5
    assert largest_disagreement(ours.with_columns(pl.col("contribution") * 1.01), model, features) > 1e-4
    assert contributions_add_up(ours).passed


def test_every_player_has_every_input_of_every_model_and_they_add_up(table, features):
    values = table("shap_values")
    assert values.height == features.height * sum(
        len(MODELS[m].features) for m in table("served_models")["model"]
    )
    assert contributions_add_up(values).passed
    assert not contributions_add_up(values.filter(pl.col("feature") != "age")).passed


@pytest.mark.parametrize("model", MODELS)
def test_the_shap_check_catches_a_wrong_value_of_any_model(model, table):
    values, served = table("shap_values"), table("served_models")
    features = FeatureTables(**{part.name: table(part.name) for part in fields(FeatureTables)})
    assert the_shap_library_agrees(values, served.filter(model=model), features).passed
    wrong = values.with_columns(pl.col("contribution") + (pl.col("model") == model) / 1000)
    assert not the_shap_library_agrees(wrong, served, features).passed


def test_importance_is_the_mean_size_within_each_group(table):
    ages = (
        table("shap_values")
        .filter(model="context", feature="age")
        .join(table("audit_groups"), on="player_id")
    )
    found = table("shap_importance").filter(model="context", feature="age")
    assert set(found["group"]) == {"all", "UEFA", "non-UEFA"}
    for row in found.to_dicts():
        theirs = ages if row["group"] == "all" else ages.filter(group=row["group"])
        assert row["players"] == theirs.height
        assert row["mean_abs_shap"] == pytest.approx(theirs["contribution"].abs().mean())


def test_shap_values_do_not_descend_from_the_groups():
    assert "audit_groups" in ancestors("shap_importance") - ancestors("shap_values")
