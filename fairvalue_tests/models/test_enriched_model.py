from dataclasses import fields, replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from fairvalue_assets.features import assets as features
from fairvalue_assets.models import assets, enriched, intervals
from fairvalue_assets.models.curves import fit_curves
from fairvalue_assets.models.inputs import Known
from fairvalue_assets.models.rows import CURRENT
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.settings import ModelSettings, SeedSettings
from fairvalue_assets.store.threads import one_blas_thread
from fairvalue_tests.commands import as_json, fairvalue


@pytest.fixture(scope="module")
def known(table):
    return Known(**{part.name: table(part.name) for part in fields(Known)})


def test_a_fold_holds_out_every_row_of_its_players(known):
    rows = known.rows("enriched")
    for fold in rows.folds:
        held_out = rows.held_out(fold)["player_id"]
        assert held_out.is_in(known.earlier_populations["player_id"].implode()).any()
        assert not rows.without(fold).table["player_id"].is_in(held_out.implode()).any()
    assert rows.without(0).table["fold"].has_nulls()  # those who have since left the population still teach


@pytest.mark.parametrize("model", ["enriched", "context"])
def test_a_folds_own_values_move_neither_its_estimates_nor_its_intervals(table, known, model):
    in_fold = pl.col("player_id").is_in(known.fold_assignments.filter(fold=0)["player_id"].implode())
    dearer = pl.col("market_value_eur") * pl.when(in_fold).then(7).otherwise(1)
    rows = replace(
        known,
        population=known.population.with_columns(dearer),
        earlier_populations=known.earlier_populations.with_columns(dearer),
    ).rows(model)
    predictions = table("oof_predictions").filter("selected", model=model)
    if model == "enriched":
        with one_blas_thread():  # as in a step
            again = enriched.train_enriched(rows.without(0), 0)
        assert again["regressor"] == table("cv_models_enriched").filter(fold=0)["regressor"].item()

    errors = assets.error_models.calculation.contract.of(intervals.calibrate(rows, predictions, 0))
    parts = intervals.held_out_intervals(errors, intervals.estimates_of(rows, predictions))
    found = assets.prediction_intervals.calculation.contract.conform(pl.concat(parts))
    stored = table("prediction_intervals").filter(model=model)
    assert_frame_equal(found.filter(in_fold), stored.filter(in_fold), check_exact=True)
    assert not found.filter(~in_fold).equals(stored.filter(~in_fold))


def test_unseen_clubs_are_unseen_in_earlier_rows_too(known, monkeypatch):
    rows, scored = known.rows("enriched"), []

    class Spy:
        def __init__(self, train, seed):
            self.train = train.table

        def predict(self, test):
            for column in ("club_id", "player_id"):
                assert not set(self.train[column]) & set(test[column])
            assert self.train.height > rows.table.height / 2
            scored.extend(test["player_id"])
            return np.zeros(test.height)

    monkeypatch.setattr(enriched, "fit_enriched", Spy)
    enriched.predict_enriched_at_unseen_clubs(rows, 0)
    assert sorted(scored) == rows.table.filter(CURRENT)["player_id"].to_list()


def test_curves_trace_an_additive_truth():
    matrix = np.random.default_rng(0).uniform(-1, 1, (20_000, 3))
    matrix[:, 2] = 5
    truth = 14 + abs(matrix[:, 0]) - 0.5 * matrix[:, 1]
    curves = fit_curves(matrix, truth, np.full(len(truth), 1000.0))
    assert np.std(curves.predict(matrix) - truth) < 0.1 * truth.std()
    assert curves.predict(matrix).mean() == pytest.approx(truth.mean(), abs=0.01)


def test_it_is_in_every_table_of_results(table):
    for asset in ("model_metrics", "segment_errors", "unseen_club_errors", "served_models"):
        assert "enriched" in table(asset)["model"], asset
    predictions = table("oof_predictions").filter(model="enriched")
    assert predictions["selected"].all()
    assert_frame_equal(predictions.select("player_id", "fold"), table("fold_assignments"))
    methods = table("tier_predictions").filter(model="enriched")["method"]
    assert set(methods) == {"classifier", "binned_regressor", "distribution"}


def test_the_served_model_adds_up_under_shap(table):
    import shap

    model = ServedModel.load(
        table("served_models").row(by_predicate=pl.col("model") == "enriched", named=True)
    )
    players = table("enriched_features").head(20)
    explained = shap.TreeExplainer(model.regressor.booster)(model.encoder.matrix(players))
    assert explained.values.sum(axis=1) + explained.base_values == pytest.approx(
        model.predict(players), abs=1e-3
    )


def test_leaving_it_out_fits_nothing(known):
    none = features.enriched_features(None, None, None, None, ModelSettings(models="context"))
    without = replace(
        known,
        enriched_features=none,
        earlier_features=features.earlier_features.calculation.contract.no_rows(),
        earlier_populations=features.earlier_populations.calculation.contract.no_rows(),
    )
    assert assets.cv_models_enriched(without, SeedSettings()).is_empty()


def test_it_builds_alone_and_with_no_earlier_snapshot(home, small_release):
    settings = ("--set", "models=enriched", "--set", "earlier_snapshots=0")
    fairvalue(home, "run", "--source", small_release, *settings, "--select", "interval_coverage")
    assert {row["model"] for row in as_json(home, "show", "interval_coverage")} == {"enriched"}


@pytest.mark.real_data
def test_on_real_players_it_beats_the_plain_recipe_by_a_sixth(home, shared_data):
    source = ("--source", shared_data / "release-2024", "--snapshot", "2024-06-12")
    fairvalue(home, "run", *source, "--set", "models=enriched", "--select", "model_metrics")
    assert as_json(home, "show", "model_metrics")[0]["log_rmse"] < 0.83 * 0.499
