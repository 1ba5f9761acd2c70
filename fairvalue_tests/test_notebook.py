"""docs/notebook.md, run as written, and the libraries' objects that it hands out."""

import json
import re

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import pytest
import xgboost as xgb

from fairvalue_assets import notebook
from fairvalue_assets.errors import UserError
from fairvalue_assets.models.algorithms.xgboost_tuned import search_space
from fairvalue_assets.models.boosted_network import BoostedNetwork
from fairvalue_assets.models.catalogue.tracker import TRACKER
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.models.studies import as_study
from fairvalue_assets.models.trees import Trees
from fairvalue_tests.reference import ROOT

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(simulated data|non-interactive|is experimental|identical low and high)"
)


@pytest.fixture(scope="module")
def page(built):
    """The variables that the page's code leaves."""
    text, variables = (ROOT / "docs/notebook.md").read_text(encoding="utf-8"), {}
    plt.switch_backend("agg")
    with pytest.MonkeyPatch.context() as patch, plt.rc_context():
        patch.setenv("FAIRVALUE_HOME", str(built.folder))
        for block in re.findall(r"```python\n(.*?)```", text, re.S):
            exec(block, variables)
            plt.close("all")
    return variables


def test_the_stored_matrix_and_fit_give_the_stored_predictions(page, table):
    stored = table("oof_predictions").filter(model="context", algorithm="xgboost", fold=0)
    assert stored["player_id"].equals(page["held_out"]["player_id"])
    np.testing.assert_array_equal(page["fold_predictions"], stored["predicted_log_value"])


def test_stock_dice_finds_changes_that_the_model_confirms(page):
    assert len(page["counterfactuals"]) == 2
    assert (page["model"].predict(page["counterfactuals"]) >= page["now"] + 0.2).all()


def test_the_guard_says_why_it_refuses_a_pandas_frame(page):
    assert page["refusal"].startswith("`citizenship` is demographic")


def test_the_study_holds_the_stored_trials_and_their_winner(page, table):
    study, chosen = page["study"], {"model": "context", "algorithm": "xgboost_tuned", "fold": 0}
    assert [trial.value for trial in study.trials] == table("tuning_trials").filter(**chosen)[
        "score"
    ].to_list()
    refitted = json.loads(table("cv_models_context").filter(**chosen)["parameters"].item())
    assert study.best_params["reg_lambda"] == refitted["reg_lambda"]
    training = table("fold_features_context").filter(fold=0, split="train")
    assert study.best_trial.distributions == search_space(training.height)


def test_a_study_of_other_parameters_keeps_its_pruned_trials_out_of_the_best():
    trials = [
        {"trial": 0, "rounds": 500, "loss": "huber", "score": 0.7, "pruned": False},
        {"trial": 1, "rounds": 20, "loss": "l2", "score": 0.1, "pruned": True},
        {"trial": 2, "rounds": 30, "loss": "l2", "alpha": 0.5, "score": 0.6, "pruned": False},
    ]
    study = as_study("own", trials, search_space(1000))
    assert study.best_params == {"rounds": 30, "loss": "l2", "alpha": 0.5}
    assert study.trials[1].state.name == "PRUNED"


@pytest.mark.parametrize("model", ["context", "performance", "enriched"])
def test_an_explanation_adds_up_to_the_models_estimate_of_its_own_data(built, table, model):
    explanation = notebook.shap_explanation(model, home=built.folder)
    features = table("enriched_features")
    estimates = notebook.load_model(model, home=built.folder).predict(features)
    np.testing.assert_allclose(explanation.values.sum(axis=1) + explanation.base_values, estimates)
    assert list(explanation.instance_names) == features["player_id"].cast(pl.String).to_list()
    assert list(explanation[:, "age"].data) == features["age"].to_list()
    assert (
        list(explanation[:, "position"].display_data) == features["position"].fill_null("unknown").to_list()
    )
    ages = table("shap_values").filter(model=model, feature="age")["contribution"]
    np.testing.assert_array_equal(explanation[:, "age"].values, ages)


def test_the_tracker_has_an_explanation_too(built, table):
    explanation = notebook.shap_explanation("tracker", home=built.folder)
    estimates = table("tracker_shap").filter(feature="age")["predicted_log_value"]
    np.testing.assert_allclose(explanation.values.sum(axis=1) + explanation.base_values, estimates, atol=1e-4)
    assert explanation.data.shape == explanation.values.shape


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (notebook.shap_explanation, {"model": "contxt"}, "no model 'contxt', only context"),
        (notebook.shap_explanation, {"model": "context", "snapshot": "June"}, "a date such as"),
        (notebook.tuning_study, {"model": "context", "fold": 5}, "numbered 0 to 4"),
        (notebook.tuning_study, {"model": "enriched"}, "No algorithm of enriched was tuned"),
        (notebook.tuning_study, {"model": "context", "algorithm": "ridge"}, "only of xgboost_tuned"),
    ],
)
def test_a_mistake_gets_one_message(built, function, arguments, message):
    with pytest.raises(UserError, match=message):
        function(**arguments, home=built.folder)


def names_in(stored):
    return xgb.Booster(model_file=bytearray(stored)).feature_names


def test_stored_boosters_have_their_columns_names(table):
    served = {row["model"]: row for row in table("served_models").to_dicts()}
    context, enriched = ServedModel.load(served["context"]), served["enriched"]
    assert names_in(served["context"]["classifier"]) == context.encoder.columns
    assert names_in(served["context"]["size_regressor"]) == context.errors.encoder.columns
    assert "league=GB1" in names_in(table("tier_classifiers").filter(model="context")["classifier"][0])
    assert names_in(table("tracker_models")["regressor"][0]) == list(TRACKER.features)
    network, columns = BoostedNetwork.load(enriched["regressor"]), ServedModel.load(enriched).encoder.columns
    assert network.trees.booster.feature_names == [columns[index] for index in network.tree_columns]


def test_boosters_that_were_stored_without_names_gain_them(table):
    row = table("served_models").filter(model="context").row(0, named=True)
    row |= table("cv_models_context").filter(algorithm="xgboost").row(0, named=True)
    nameless = dict(row)
    for column in ("regressor", "classifier", "size_regressor"):
        trees = Trees.load(row[column])
        trees.booster.feature_names = None
        nameless[column] = trees.dump()
    model = ServedModel.load(nameless)
    assert model.regressor.booster.feature_names == names_in(row["regressor"])
    assert model.errors.size_trees.booster.feature_names == names_in(row["size_regressor"])
    assert model.classifier.booster.feature_names == model.encoder.columns
