"""The graph's shape: the main road is unbroken, and each model has its own assets, code and choice."""

import inspect
import shutil
from itertools import pairwise

import dagster as dg
import polars as pl
import pytest

from fairvalue_assets import notebook
from fairvalue_assets.definitions import CALCULATIONS, defs
from fairvalue_assets.installation import PACKAGE_FOLDER
from fairvalue_assets.models import assets
from fairvalue_assets.orchestration.calculation import left_out_by
from fairvalue_assets.orchestration.code import CodeOnDisk
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.settings import TrainingSettings
from fairvalue_tests.commands import as_json, fairvalue
from fairvalue_tests.fairness.rebuild import rebuild
from fairvalue_tests.graph import GRAPH, NODES, ancestors

ROAD = [
    "population",
    "player_features",
    "training_rows_{}",
    "fold_features_{}",
    "cv_models_{}",
    "oof_predictions",
]
OF_ENRICHED = {"enriched_features", "earlier_features", "training_rows_enriched", "cv_models_enriched"}


@pytest.mark.parametrize("model", ["context", "performance"])
def test_each_step_of_the_road_reads_the_one_before(model):
    road = [name.format(model) for name in [*ROAD, "fairness_metrics"]]
    for before, after in pairwise(road):
        assert before in NODES[after].parents
    assert f"fold_features_{model}" in NODES["oof_predictions"].parents


def test_the_main_road_job_runs_from_the_raw_tables_to_the_audit_and_drift():
    keys = defs.resolve_job_def("main_road").asset_layer.executable_asset_keys
    ends = {"fairness_metrics", "drift_psi"}
    assert {key.to_user_string() for key in keys} == ends.union(*map(ancestors, ends))
    assert not {"report", "shap_values", "shortlist", "tracker_models"} & {key.path[0] for key in keys}


def test_a_signature_shows_every_input_and_a_group_is_its_folder():
    for name, calculation in CALCULATIONS.items():
        parameters = inspect.signature(calculation.function).parameters.values()
        assert all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters), name
        if name in NODES and name != "own_screening":
            folder = "settings" if name.endswith("_settings") else calculation.code.module.split(".")[1]
            assert NODES[name].group == folder, name
    assert "no `fold_features_` asset" in GRAPH.get(dg.AssetKey("cv_models_enriched")).description


def test_fits_and_predictions_read_the_stored_matrices(table):
    def with_minutes_doubled(split):
        doubled = pl.when(fold=1, split=split).then(2).otherwise(1) * pl.col("minutes")
        return table("fold_features_context").with_columns(minutes=doubled)

    (cv_models,) = (one for one in assets.model_assets if one.key.path == ["cv_models_context"])
    ridge = table("cv_models_context").filter(algorithm="ridge")
    refitted = rebuild(
        cv_models,
        table,
        fold_features_context=with_minutes_doubled("train"),
        training_settings=TrainingSettings(algorithms="ridge"),
    )
    assert refitted.filter(pl.col("regressor") != ridge["regressor"])["fold"].to_list() == [1]

    predicted = rebuild(assets.oof_predictions, table, fold_features_context=with_minutes_doubled("test"))
    moved = predicted.filter(pl.col("predicted_log_value") != table("oof_predictions")["predicted_log_value"])
    assert moved.select("model", "fold").unique().rows() == [("context", 1)]


def edited_by(folder, file, old, new):
    """The assets whose own code version an edit changes."""
    package = shutil.copytree(PACKAGE_FOLDER, folder / "fairvalue_assets")
    path = package / "models" / file
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    on_disk = CodeOnDisk()
    copies = {name: one.code.model_copy(update={"root": str(package)}) for name, one in CALCULATIONS.items()}
    return {name for name, code in copies.items() if name in NODES and on_disk.change_in(code)}


@pytest.mark.parametrize(
    ("file", "old", "new", "refitted"),
    [
        ("catalogue/enriched.py", '"units": 40', '"units": 30', {"enriched"}),
        ("catalogue/performance.py", "Features.features()", "Features.features()[1:]", {"performance"}),
        ("algorithms/ridge.py", "logspace(-2", "logspace(-1", {"context", "performance"}),
        ("training.py", "settings.seed", "settings.seed + 1", {"context", "performance", "enriched"}),
    ],
)
def test_an_edit_reaches_the_fits_of_its_own_model_alone(tmp_path, file, old, new, refitted):
    edited = edited_by(tmp_path, file, old, new)
    for model in ("context", "performance", "enriched"):
        lineage = {f"cv_models_{model}"} | ancestors(f"cv_models_{model}")
        assert bool(edited & lineage) == (model in refitted), model
    assert "served_models" in edited


def test_an_edit_to_the_tracker_refits_no_other_model(tmp_path):
    edited = edited_by(tmp_path, "catalogue/tracker.py", '"rounds": 16', '"rounds": 17')
    assert "tracker_models" in edited
    assert not edited & {"served_models", "error_models", *ancestors("oof_predictions")}


def test_a_caption_reaches_only_what_shows_it(tmp_path):
    assert not edited_by(tmp_path / "meaning", "catalogue/enriched.py", "Reads his age", "Knows his age")
    edited = edited_by(tmp_path / "label", "catalogue/context.py", '"Model A"', '"The first model"')
    assert {"report", "model_metrics"} <= edited
    assert not edited & {"served_models", "error_models", "unseen_club_errors", *ancestors("oof_predictions")}


def test_what_a_model_alone_needs_is_left_out_with_it():
    of_the_tracker = {name for name in NODES if name.startswith("tracker_")}
    assert left_out_by(["context", "performance", "enriched", "tracker"]) == set()
    assert left_out_by(["context", "performance", "tracker"]) == OF_ENRICHED
    assert left_out_by(["context", "performance"]) == OF_ENRICHED | of_the_tracker | {"earlier_populations"}


@pytest.mark.filterwarnings("ignore:.*simulated data")
def test_a_model_that_is_left_out_runs_no_asset(audited):
    built = set(Ledger(audited).assets())
    assert "cv_models_context" in built
    assert not built & left_out_by(["context"])
    states = {row["asset"]: row["state"] for row in as_json(audited, "show")}
    assert {name for name, state in states.items() if state == "left out"} == left_out_by(["context"])
    refusal = fairvalue(audited, "run", "--select", "cv_models_enriched", fails=True).stderr
    assert "only if the `models` setting has enriched" in refusal

    before = notebook.load("oof_predictions")
    defs.resolve_job_def("build_snapshot").execute_in_process(  # the UI launches whatever is selected
        instance=audited.instance,
        partition_key="2026-06-12",
        asset_selection=[dg.AssetKey(name) for name in ("cv_models_enriched", "oof_predictions")],
    )
    assert set(Ledger(audited).assets()) == built
    assert Ledger(audited).latest("oof_predictions").reused
    assert notebook.load("oof_predictions").equals(before)


def test_adding_a_model_refits_no_other_and_is_the_cause_of_the_change(audited_after):
    audited = audited_after("--set", "models=context,performance")
    assert Ledger(audited).latest("cv_models_context").reused
    (cause,) = as_json(audited, "why", "model_metrics")["causes"]
    assert (cause["kind"], cause["name"], cause["before"]) == ("setting", "models", ["context"])
