"""Kills and races, in real processes."""

import signal
import subprocess

import dagster as dg

from fairvalue_assets.cli.execution import resolved_job
from fairvalue_assets.orchestration.objects import content_hash
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.commands import LIGHT, fairvalue
from fairvalue_tests.processes import fairvalue_process

SELECT = ["--select", "model_metrics"]


def test_a_run_killed_again_and_again_ends_with_undisturbed_numbers(home, audited_once, small_release):
    (home.folder / "settings.toml").write_text(LIGHT)
    for step in ("raw_games", "cv_models_context"):
        with fairvalue_process(
            home, "run", "--source", small_release, *SELECT, stderr=subprocess.PIPE, text=True
        ) as run:
            assert any(step in line for line in run.stderr)
    assert Ledger(home).latest("model_metrics") is None
    for path in home.objects.folder.glob("*.parquet"):
        assert content_hash(home.objects.table(path.stem)) == path.stem
    fairvalue(home, "run", *SELECT)
    assert (
        Ledger(home).latest("model_metrics").version == Ledger(audited_once).latest("model_metrics").version
    )


def test_ctrl_c_stops_every_snapshot_without_a_traceback(audited):
    dates = ["--snapshot", "2025-01-15", "--snapshot", "2025-06-30"]
    with fairvalue_process(audited, "run", *dates, *SELECT, stderr=subprocess.PIPE, text=True) as run:
        assert any("eligibility" in line for line in run.stderr)
        run.send_signal(signal.SIGINT)
        rest = run.stderr.read()
    assert "Aborted" in rest
    assert not any(word in rest for word in ("2025-06-30", "Traceback", "Stack"))
    assert audited.instance.get_runs(limit=1)[0].status == dg.DagsterRunStatus.CANCELED


def test_two_runs_on_one_new_home_keep_their_settings_apart(home, audited_once, small_release):
    (home.folder / "settings.toml").write_text(LIGHT)
    run = ["run", "--source", small_release, "--select", "player_features", "--set"]
    with (
        fairvalue_process(home, *run, "min_minutes=450") as one,
        fairvalue_process(home, *run, "min_minutes=2000") as other,
    ):
        assert (one.wait(), other.wait()) == (0, 0)
    ledger = Ledger(home)
    results = {record.choices["min_minutes"]: record for record in ledger.records("player_features")}
    assert results[450].version == Ledger(audited_once).latest("player_features").version
    for threshold, record in results.items():
        lineage = ledger.ancestors(record)
        assert {ancestor.choices.get("min_minutes", threshold) for ancestor in lineage.values()} == {
            threshold
        }
        assert ledger.table(record).height == ledger.table(lineage["population"]).height
    assert ledger.table(results[2000]).height < ledger.table(results[450]).height


def test_a_step_launched_alone_refuses_inputs_made_with_other_settings(audited):
    result = resolved_job().execute_in_process(
        run_config={"resources": {"settings": {"config": {"min_minutes": 900}}}},
        instance=audited.instance,
        partition_key="2026-06-12",
        asset_selection=[dg.AssetKey("model_metrics")],
        raise_on_error=False,
    )
    message = result.get_step_failure_events()[0].step_failure_data.user_failure_data.description
    assert "another min_minutes. Materialise oof_predictions" in message
