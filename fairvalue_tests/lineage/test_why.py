import shutil
from pathlib import Path

import dagster as dg
import polars as pl
import pytest

import fairvalue_assets
from fairvalue_assets.orchestration import code
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.commands import as_json, fairvalue
from fairvalue_tests.processes import fairvalue_process
from fairvalue_tests.tables import edited_release

BOTH = ["--select", "fairness_metrics,model_metrics"]


def causes(explanation):
    return [(cause["kind"], cause["name"]) for cause in explanation["causes"]]


def test_one_changed_valuation_is_traced_to_that_row(audited, small_release, tmp_path):
    ledger = Ledger(audited)
    player = ledger.table(ledger.latest("population")).filter(tier="World Class").row(0, named=True)
    his = (pl.col("player_id") == str(player["player_id"])) & (
        pl.col("date") == str(player["valuation_date"])
    )
    value = pl.col("market_value_in_eur")
    source = edited_release(
        small_release,
        tmp_path / "revalued",
        player_valuations=lambda table: table.with_columns(pl.when(his).then(value + "0").otherwise(value)),
        # Neither of these can move the metrics, so neither is a cause.
        players=lambda table: table.with_columns(pl.col("name").str.to_uppercase()),
        transfers=lambda table: table.filter(pl.col("transfer_date") <= "2026-06-12"),
    )
    fairvalue(audited, "run", "--source", source, "--select", "model_metrics")

    why = as_json(audited, "why", "model_metrics")
    assert causes(why) == [("data", "raw_player_valuations")]
    cause, split = why["causes"][0], why["attribution"][0]
    assert (cause["added"], cause["removed"], cause["changed"]) == (0, 0, 1)
    assert f"{player['market_value_eur']} → {player['market_value_eur']}0" in cause["examples"][0]
    assert cause["path"][:3] == ["raw_player_valuations", "eligibility", "population"]
    assert split["players"][0]["player_id"] == player["player_id"]
    assert split["players_in_parts"]["changed_values"] == 1
    assert split["parts"]["left"] == split["parts"]["entered"] == split["changed_fold"] == 0
    assert not split["beyond_noise"]
    assert "STALE" in fairvalue(audited, "show", "fairness_metrics").stderr


def test_one_changed_setting_is_traced_to_it_and_shown_in_the_ui(audited_after):
    audited = audited_after("--set", "min_minutes=900")
    for asset, number in [("model_metrics", "log_rmse_context"), ("fairness_metrics", "signed_gap_context")]:
        why = as_json(audited, "why", asset)
        assert [(one["kind"], one["name"], one["before"], one["after"]) for one in why["causes"]] == [
            ("setting", "min_minutes", 450, 900)
        ]
        moved, split = (
            next(change for change in why["changes"] if change["name"] == number),
            why["attribution"][0],
        )
        assert why["causes"][0]["path"][1:] == [
            "eligibility",
            "population",
            "training_rows_context",
            "oof_predictions",
            asset,
        ]
        assert sum(split["parts"].values()) == pytest.approx(moved["change"], abs=1e-12)
        assert split["players_in_parts"]["left"] > split["players_in_parts"]["entered"] == 0

    def in_the_ui():
        event = audited.instance.get_latest_materialization_event(dg.AssetKey("model_metrics"))
        return event.asset_materialization.metadata["why it changed"].value

    assert "min_minutes changed: 450 → 900" in in_the_ui()
    fairvalue(audited, "run", *BOTH, "--set", "min_minutes=900", "--set", "league_rule=fixtures")
    assert in_the_ui().startswith("Nothing moved")


def test_one_changed_feature_function_is_traced_to_its_module(audited, tmp_path):
    package = shutil.copytree(
        Path(fairvalue_assets.__file__).parent, tmp_path / "edited" / "fairvalue_assets"
    )
    module = package / "features" / "playing.py"
    module.write_text(module.read_text().replace("90 * count.sum()", "90 * count.sum().sqrt()"))
    bystander = package / "models" / "algorithms" / "ridge.py"
    bystander.write_text(bystander.read_text() + "\n# A comment is no cause.\n")
    with fairvalue_process(audited, "run", "--select", "model_metrics", cwd=package.parent) as run:
        assert run.wait() == 0

    why = as_json(audited, "why", "model_metrics")
    assert causes(why) == [("code", "fairvalue_assets.features.playing")]
    assert why["causes"][0]["path"][0] == "player_features"
    assert Ledger(audited).latest("population").run_id != Ledger(audited).latest("player_features").run_id
    assert "the code of player_features has changed" in fairvalue(audited, "show", "model_metrics").stderr


def test_a_new_library_version_makes_its_users_stale_and_no_others(audited, monkeypatch):
    installed = code.installed_version
    monkeypatch.setattr(
        code, "installed_version", lambda name: "99" if name == "xgboost" else installed(name)
    )
    states = {row["asset"]: row for row in as_json(audited, "show")}
    assert states["player_features"]["state"] == "current"
    assert "xgboost has changed" in states["model_metrics"]["reason"]


def test_two_snapshots_are_told_apart_by_their_date(audited_after):
    audited = audited_after("--snapshot", "2025-06-30")
    arguments = ["why", "fairness_metrics", "--snapshot", "2026-06-12", "--against", "2025-06-30"]
    why = as_json(audited, *arguments)
    assert causes(why) == [("snapshot", "snapshot")]
    split = why["attribution"][0]
    assert all(split["players_in_parts"].values())
    assert sum(league["change"] for league in split["leagues"]) == pytest.approx(split["change"])
    assert "The snapshot date changed: 2025-06-30 → 2026-06-12." in fairvalue(audited, *arguments).stdout


def test_the_first_models_change_is_not_traced_through_anothers_assets(audited_after):
    both = ["--set", "models=context,performance"]
    audited = audited_after(*both)
    fairvalue(audited, "run", "--select", "model_metrics", *both, "--set", "seed=1")
    (cause,) = as_json(audited, "why", "model_metrics")["causes"]
    assert not [asset for asset in cause["path"] if "performance" in asset]
