"""What every model and every algorithm must do."""

import subprocess
import sys
from dataclasses import replace

import joblib
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from xgboost import XGBRegressor

from fairvalue_assets.errors import UserError
from fairvalue_assets.models import assets, cross_validation, registry
from fairvalue_assets.models.cross_validation import predict_held_out, predict_unseen_clubs
from fairvalue_assets.models.fitted import Fitted
from fairvalue_assets.models.model import Model
from fairvalue_assets.models.registry import ALGORITHMS, LOADERS, MODELS, by_preference
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.settings import ALGORITHM_NAMES, MODEL_NAMES, TrainingSettings
from fairvalue_assets.threads import one_blas_thread
from fairvalue_tests.models.training import train_folds

QUICK = TrainingSettings(trials=3)
every_model = pytest.mark.parametrize("model", MODELS)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_an_algorithm_learns_and_its_stored_form_predicts_and_explains_the_same(name, rows):
    # Without age, which no algorithm may count on.
    its_rows = replace(rows["context"], features=[one for one in rows["context"].features if one != "age"])
    others, algorithm = its_rows.without(0), ALGORITHMS[name]
    parameters = algorithm.search(others, QUICK)[0] if algorithm.search else algorithm.parameters
    with one_blas_thread():
        regressor, again = (algorithm.fit(others, parameters, 0) for _ in range(2))
    assert regressor.dump() == again.dump()

    test, loaded = its_rows.held_out(0), algorithm.load(regressor.dump())
    matrix, truth = others.encoder.matrix(test), test["log_value"].to_numpy()
    predicted = loaded.predict(matrix)
    assert predicted == pytest.approx(regressor.predict(matrix))
    assert np.mean((predicted - truth) ** 2) < 0.8 * truth.var()
    values, base = loaded.contributions(matrix, others.matrix)
    assert values.shape == matrix.shape
    assert values.sum(axis=1) + base == pytest.approx(predicted, abs=1e-4)


@every_model
def test_a_fit_owes_nothing_to_its_folds_values_or_to_the_number_of_cores(model, rows, table, monkeypatch):
    its_players = pl.col("player_id").is_in(table("fold_assignments").filter(fold=0)["player_id"].implode())
    dearer = rows[model].table.with_columns(pl.col("log_value") + 4 * its_players)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 7)
    monkeypatch.setattr(type(rows[model]), "folds", [0, 1])
    again = pl.DataFrame(train_folds(model, MODELS[model].rows(dearer), QUICK))
    both = again.join(table(f"cv_models_{model}"), on=["algorithm", "fold"])
    assert both.height == again.height
    assert (both["regressor"] == both["regressor_right"]).to_list() == (both["fold"] == 0).to_list()


@every_model
def test_unseen_clubs_and_their_players_are_in_no_training_row(model, rows, table, monkeypatch):
    class Spy:
        def __init__(self, algorithm, others, seed, parameters):
            self.seen = others.table

        def estimated(self, test):
            for column in ("club_id", "player_id"):
                assert not set(self.seen[column]) & set(test[column])
            assert self.seen.height > rows[model].table.height / 2
            return test.with_columns(predicted_log_value=0.0)

    monkeypatch.setattr(cross_validation, "fit", Spy)
    scored = predict_unseen_clubs(table(f"cv_models_{model}"), {model: rows[model]}, 0)
    assert scored["player_id"].sort().equals(table("population")["player_id"])


@every_model
def test_a_model_is_in_every_table_of_results(model, table):
    assets = "model_metrics segment_errors unseen_club_errors interval_coverage tier_metrics shap_importance"
    for asset in assets.split():
        assert model in table(asset)["model"], asset
    assert (model in table("fairness_metrics")["model"]) == MODELS[model].audited
    predictions = table("oof_predictions").filter("selected", model=model)
    assert_frame_equal(predictions.select("player_id", "fold"), table("fold_assignments"))


@every_model
def test_a_served_model_needs_its_allow_list_and_nothing_else(model, table):
    served = ServedModel.load(table("served_models").filter(model=model).row(0, named=True))
    assert set(served.encoder.features) == set(MODELS[model].features)
    player = table(MODELS[model].source.asset).select(MODELS[model].features).head(1)
    low, high = served.interval(player, 0.8)
    assert low < served.predict(player) < high
    assert served.tier_probabilities(player).sum() == pytest.approx(1)


def test_fold_features_are_what_the_fits_saw(table):
    stored = table("cv_models_context").filter(algorithm="ridge", fold=2).row(0, named=True)
    fitted = Fitted.load(stored)
    matrix = table("fold_features_context").filter(fold=2, split="test").select(fitted.encoder.columns)
    held_out = table("oof_predictions").filter(model="context", algorithm="ridge", fold=2)
    assert fitted.regressor.predict(matrix.to_numpy()) == pytest.approx(
        held_out["predicted_log_value"].to_numpy()
    )


@pytest.mark.parametrize(
    ("feature", "words"), [("log_value", "not in player_features"), ("citizenship", "demographic")]
)
def test_an_allow_list_names_only_features(feature, words):
    with pytest.raises(UserError, match=words):
        Model("leaky", "Leaky", ["age", feature])


def test_a_file_without_its_line_in_the_registry_is_reported():
    with pytest.raises(UserError, match="'forgotten' needs"):
        registry._imported(Model, [*MODEL_NAMES, "forgotten"])


def test_every_registered_file_is_part_of_the_fits_code_version():
    files = {module.rpartition(".")[2] for module in assets.served_models.calculation.code.sources}
    assert files >= {*MODEL_NAMES, *ALGORITHM_NAMES}


def test_each_use_has_its_default_and_falls_back_on_the_other():
    assert by_preference(MODELS, "known players")[:2] == ["enriched", "context"]
    assert by_preference(MODELS, "typed profiles")[:2] == ["context", "enriched"]
    assert by_preference(["performance", "enriched"], "typed profiles") == ["enriched", "performance"]


def test_settings_know_the_names_without_importing_the_models():
    imports = "import sys, fairvalue_assets.settings; sys.exit('pandera' in sys.modules)"
    subprocess.run([sys.executable, "-c", imports], check=True)


def test_a_regressor_of_single_precision_stacks_with_ours(rows, table, monkeypatch):
    def load(stored):
        regressor = XGBRegressor(n_jobs=1)
        regressor.load_model(bytearray(stored))
        return regressor

    monkeypatch.setitem(LOADERS, "stock", load)
    ours = table("cv_models_context").filter(algorithm="xgboost", fold=0).row(0, named=True)
    both = predict_held_out([ours, ours | {"algorithm": "stock"}], rows)
    first, second = (part["predicted_log_value"] for part in both.partition_by("algorithm"))
    assert first.equals(second)
