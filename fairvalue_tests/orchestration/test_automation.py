import shutil
import subprocess
import sys
import time
from datetime import date
from pathlib import Path

import dagster as dg
import polars as pl
import pytest

from fairvalue_assets.definitions import defs
from fairvalue_assets.runs.automation import monthly_snapshot, source_changed
from fairvalue_assets.store.home import Home
from fairvalue_assets.store.records import Ledger
from fairvalue_tests.commands import QUICK, as_json
from fairvalue_tests.processes import running, wait_for
from fairvalue_tests.tables import edited_release

WORKSPACE = Path(__file__).parents[2] / "workspace.yaml"


@pytest.fixture
def copy(built, tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRVALUE_HOME", str(shutil.copytree(built.folder, tmp_path / "copy")))
    return Home.open()


def test_both_start_stopped():
    assert monthly_snapshot.default_status == dg.DefaultScheduleStatus.STOPPED
    assert source_changed.default_status == dg.DefaultSensorStatus.STOPPED


def test_the_schedule_skips_with_a_reason_when_all_is_current(copy):
    skipped = monthly_snapshot(dg.build_schedule_context(instance=copy.instance))
    assert "Every snapshot up to 2026-06-12 is current" in skipped.skip_message


def test_a_changed_source_launches_its_new_date_and_the_stale_one_once(copy, small_release, tmp_path):
    def with_a_later_valuation(table):
        return pl.concat([table, table.tail(1).with_columns(date=pl.lit("2026-06-20"))])

    source = edited_release(small_release, tmp_path / "newer", player_valuations=with_a_later_valuation)
    copy.remember("inputs", copy.recall("inputs") | {"source": str(source)})
    context = dg.build_sensor_context(instance=copy.instance, definitions=defs)
    assert [request.partition_key for request in source_changed(context)] == ["2026-06-20", "2026-06-12"]
    assert Ledger(copy).snapshots() == [date(2026, 6, 12), date(2026, 6, 20)]
    assert "still holds" in source_changed(context).skip_message


def test_the_real_daemon_reruns_a_stale_snapshot_and_why_sees_it(copy):
    (copy.folder / "settings.toml").write_text(
        QUICK + "psi_warn = 0.0001\npsi_retrain = 0.0002\ndecay_retrain = 0.0001"
    )
    environment = {"DAGSTER_HOME": str(copy.dagster_folder)}
    start = [sys.executable, "-m", "dagster", "schedule", "start", "monthly_snapshot", "-w", WORKSPACE]
    with running(*start, env=environment) as starting:
        assert starting.wait() == 0
    # As if it had been on for 40 days, so that a monthly tick is due.
    (state,) = copy.instance.all_instigator_state()
    copy.instance.update_instigator_state(
        state.with_data(state.instigator_data._replace(start_timestamp=time.time() - 40 * 86400))
    )

    def finished():
        return [
            run for run in copy.instance.get_runs() if "dagster/schedule_name" in run.tags and run.is_finished
        ]

    with running(
        Path(sys.executable).with_name("dagster-daemon"),
        "run",
        "-w",
        WORKSPACE,
        env=environment,
        stdout=subprocess.DEVNULL,
    ):
        (run,) = wait_for(finished)
    assert run.is_success
    assert Ledger(copy).latest("oof_predictions").reused
    why = as_json(copy, "why", "drift_settings")
    assert run.run_id[:8] in why["after"]
    assert {cause["name"] for cause in why["causes"]} == {"psi_warn", "psi_retrain", "decay_retrain"}
