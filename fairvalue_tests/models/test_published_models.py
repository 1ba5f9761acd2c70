import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fairvalue_assets.models.algorithms.ridge import RIDGE
from fairvalue_assets.models.cross_validation import mark_selected, predict_held_out
from fairvalue_assets.models.metrics import LOG_RMSE
from fairvalue_assets.models.rows import Rows
from fairvalue_assets.models.tiers import PROBABILITIES, ranks_of
from fairvalue_assets.notebook import load_model
from fairvalue_assets.settings import TrainingSettings
from fairvalue_tests.models.conftest import TRIALS
from fairvalue_tests.models.training import train_folds


def test_model_a_chooses_the_algorithm_for_model_b():
    errors = {
        ("context", "ridge"): 1,
        ("context", "xgboost"): 2,
        ("performance", "ridge"): 9,
        ("performance", "xgboost"): 3,
    }
    predictions = pl.DataFrame(
        {
            "model": model,
            "algorithm": algorithm,
            "player_id": 1,
            "fold": 0,
            "log_value": 0.0,
            "predicted_log_value": error,
        }
        for (model, algorithm), error in errors.items()
    )
    assert mark_selected(predictions).filter("selected")["algorithm"].to_list() == ["ridge", "ridge"]
    assert (
        mark_selected(predictions.filter(model="performance")).filter("selected")["algorithm"].item()
        == "xgboost"
    )


def test_stored_ridge_predicts_as_scikit_learn_does():
    random = np.random.default_rng(0)
    matrix = random.normal(25, 4, (200, 3))
    target = matrix[:, 0] - (matrix[:, 1] - 26) ** 2 / 9 + random.normal(size=200)
    design = np.column_stack([matrix, matrix[:, 1] ** 2])
    expected = (
        make_pipeline(StandardScaler(), RidgeCV(np.logspace(-2, 3, 16))).fit(design, target).predict(design)
    )
    names = ["height_cm", "age", "minutes"]
    rows = Rows(pl.DataFrame(matrix, names).with_columns(log_value=target), names)
    assert RIDGE.load(RIDGE.fit(rows, {}, 0).dump()).predict(matrix) == pytest.approx(expected)


def test_regression_metrics_agree_with_scikit_learn(table):
    for row in table("model_metrics").iter_rows(named=True):
        part = table("oof_predictions").filter(model=row["model"], algorithm=row["algorithm"])
        assert part["player_id"].equals(table("population")["player_id"])
        logs = part["log_value"].to_numpy(), part["predicted_log_value"].to_numpy()
        expected = {
            "log_rmse": metrics.root_mean_squared_error(*logs),
            "log_mae": metrics.mean_absolute_error(*logs),
            "log_r2": metrics.r2_score(*logs),
            "eur_r2": metrics.r2_score(*np.exp(logs)),
            "median_error_eur": metrics.median_absolute_error(*np.exp(logs)),
        }
        assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_segment_errors_add_up_to_the_whole(table):
    whole = table("model_metrics").filter("selected", model="context")["log_rmse"].item()
    for part in table("segment_errors").filter(model="context").partition_by("segment"):
        assert np.average(part["log_rmse"] ** 2, weights=part["players"]) == pytest.approx(whole**2)


def test_tier_metrics_agree_with_scikit_learn(table):
    chosen = {"model": "context", "method": "classifier"}
    part, row = (
        table("tier_predictions").filter(**chosen),
        table("tier_metrics").filter(**chosen).row(0, named=True),
    )
    actual, predicted = ranks_of(part["tier"]), ranks_of(part["predicted_tier"])
    chances = part.select(PROBABILITIES).to_numpy().astype(np.float32)
    assert row["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(actual, predicted))
    assert row["roc_auc"] == pytest.approx(metrics.roc_auc_score(actual, chances, multi_class="ovr"))
    assert row["log_loss"] == pytest.approx(metrics.log_loss(actual, chances), rel=1e-5)
    right = (
        table("tier_confusion").filter(pl.col("tier") == pl.col("predicted_tier"), **chosen)["players"].sum()
    )
    assert right / part.height == pytest.approx(row["accuracy"])


def test_a_served_model_loads_from_python_and_fits_better_than_it_generalises(built, table):
    with pytest.warns(UserWarning, match="simulated"):
        model = load_model("context", home=built.folder)
    residuals = model.predict(table("player_features")) - np.log(
        table("population")["market_value_eur"].to_numpy()
    )
    assert (
        np.sqrt(np.mean(residuals**2)) < table("served_models").filter(model="context")["cv_log_rmse"].item()
    )


@pytest.mark.real_data
@pytest.mark.slow
def test_tuned_model_a_is_no_worse_than_the_plain_recipe(real_rows, plain_error):
    fitted = train_folds("context", real_rows, TrainingSettings(algorithms="xgboost_tuned", trials=TRIALS))
    assert predict_held_out(fitted, {"context": real_rows}).select(LOG_RMSE).item() <= plain_error
