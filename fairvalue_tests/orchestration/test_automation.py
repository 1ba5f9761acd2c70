import subprocess
import sys
import time
from datetime import date
from pathlib import Path

import dagster as dg
import polars as pl
import pytest
from dagster._core.definitions.data_version import CachingStaleStatusResolver  # what the UI asks
from dagster._core.loader import LoadingContextForTest

from fairvalue_assets.definitions import defs
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.orchestration.runs.automation import files_observed, monthly_snapshot, source_changed
from fairvalue_tests.commands import QUICK, as_json, fairvalue
from fairvalue_tests.processes import running, wait_for
from fairvalue_tests.tables import edited_release

WORKSPACE = Path(__file__).parents[2] / "workspace.yaml"


@pytest.fixture
def copy(built, own_copy):
    return own_copy(built.folder)


def test_both_start_stopped():
    assert monthly_snapshot.default_status == dg.DefaultScheduleStatus.STOPPED
    assert source_changed.default_status == dg.DefaultSensorStatus.STOPPED


def test_the_ui_is_told_what_switching_each_on_will_do():
    assert all("start" in one.description for one in [*defs.schedules, *defs.sensors])


def schedule_tick(home):
    context = dg.build_schedule_context(home.instance, repository_def=defs.get_repository_def())
    return monthly_snapshot.evaluate_tick(context)


def sensor_tick(sensor, home, cursor=None):
    return sensor.evaluate_tick(dg.build_sensor_context(home.instance, cursor, definitions=defs))


def give_a_newer_source(home, release, folder):
    def with_a_later_valuation(table):
        return pl.concat([table, table.tail(1).with_columns(date=pl.lit("2026-06-20"))])

    source = edited_release(release, folder, player_valuations=with_a_later_valuation)
    home.write_json("inputs", home.read_json("inputs") | {"source": str(source)})


def test_the_schedule_skips_what_is_current_and_builds_every_snapshot_that_is_not(
    copy, small_release, tmp_path
):
    assert "Every snapshot up to 2026-06-12 is current" in schedule_tick(copy).skip_message
    give_a_newer_source(copy, small_release, tmp_path / "newer")
    requests = schedule_tick(copy).run_requests
    assert [request.partition_key for request in requests] == ["2026-06-20", "2026-06-12"]
    assert len({request.run_key for request in requests}) == 2


def test_switching_the_sensor_on_starts_nothing(audited):
    assert "still holds" in sensor_tick(source_changed, audited).skip_message


def test_the_sensor_returns_to_a_snapshot_until_its_run_succeeds(audited, small_release, tmp_path):
    give_a_newer_source(audited, small_release, tmp_path / "newer")
    keys, cursor = [], None

    def tick(*ends):
        """The dates asked for. Their runs end as told."""
        nonlocal cursor
        result = sensor_tick(source_changed, audited, cursor)
        cursor = result.cursor
        for request, end in zip(result.run_requests, ends, strict=True):
            keys.append(request.run_key)
            run = dg.DagsterRun("build_snapshot", tags=request.tags, status=dg.DagsterRunStatus(end))
            audited.instance.add_run(run)
        return [request.partition_key for request in result.run_requests]

    assert tick("SUCCESS", "CANCELED") == ["2026-06-20", "2026-06-12"]
    assert tick("FAILURE") == ["2026-06-12"]
    assert tick("STARTED") == ["2026-06-12"]
    assert tick() == []
    assert len(set(keys)) == 4
    assert Ledger(audited).snapshots() == [date(2026, 6, 12), date(2026, 6, 20)]


def test_the_ui_is_told_of_a_changed_source_when_show_is(audited, small_release, tmp_path):
    def in_the_ui():
        for event in sensor_tick(files_observed, audited).asset_events:
            audited.instance.report_runless_asset_event(event)
        graph, loading = defs.resolve_asset_graph(), LoadingContextForTest(audited.instance)
        return (
            CachingStaleStatusResolver(audited.instance, graph, loading)
            .get_status(dg.AssetKey("release"))
            .value
        )

    assert in_the_ui() == "FRESH"
    give_a_newer_source(audited, small_release, tmp_path / "newer")
    assert "STALE" in fairvalue(audited, "show", "release").stderr
    assert in_the_ui() == "STALE"
    fairvalue(audited, "run", "--select", "release")
    assert in_the_ui() == "FRESH"


@pytest.mark.slow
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
