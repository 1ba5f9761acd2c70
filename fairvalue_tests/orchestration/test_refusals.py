"""Runs that the UI can launch, and that must leave everything as it was."""

import shlex

import dagster as dg
import pytest

from fairvalue_assets.definitions import defs
from fairvalue_assets.orchestration.records import SNAPSHOTS, Ledger
from fairvalue_tests.commands import as_json, fairvalue

DAY = "2026-06-12"
POPULATION = [dg.AssetKey(name) for name in ("population_settings", "eligibility", "population")]


def refusal(home, partition, **options):
    """Launches the run as the UI does, and returns why it was cancelled."""
    home.instance.add_dynamic_partitions(SNAPSHOTS, [partition])
    before = {asset: record.event for asset, record in Ledger(home).newest().items()}
    result = defs.resolve_job_def("build_snapshot").execute_in_process(
        instance=home.instance,
        partition_key=partition,
        asset_selection=POPULATION,
        raise_on_error=False,
        **options,
    )
    assert not home.instance.get_run_step_stats(result.run_id)
    assert {asset: record.event for asset, record in Ledger(home).newest().items()} == before
    assert home.instance.get_run_by_id(result.run_id).status == dg.DagsterRunStatus.CANCELED
    (cancelled,) = home.instance.all_logs(result.run_id, dg.DagsterEventType.RUN_CANCELED)
    return cancelled.dagster_event.message


def test_a_run_tagged_as_an_experiment_gives_the_command_that_runs_it(audited):
    config = {"resources": {"settings": {"config": {"min_minutes": 900}}}}
    message = refusal(audited, DAY, tags={"fairvalue/experiment": "regulars"}, run_config=config)
    command = message.partition("To run the experiment: ")[2]
    assert command == f"fairvalue run --experiment regulars --snapshot {DAY} --set min_minutes=900"
    fairvalue(audited, *shlex.split(command)[1:], "--select", "population")
    regulars = as_json(audited, "show", "population", "--experiment", "regulars")
    assert len(regulars) < len(as_json(audited, "show", "population"))


@pytest.mark.parametrize("day", ["1999-01-01", "2031-01-01"])
def test_a_date_outside_the_release_is_refused_and_unlisted(audited, day):
    assert f"to {DAY}." in refusal(audited, day)
    assert audited.instance.get_dynamic_partitions(SNAPSHOTS) == [DAY]


def test_a_backfill_keeps_its_list_of_dates(audited):
    refusal(audited, "2031-01-01", tags={"dagster/backfill": "abcdefgh"})
    assert "2031-01-01" in audited.instance.get_dynamic_partitions(SNAPSHOTS)


def test_the_command_launches_no_run_for_such_a_date(audited):
    runs = audited.instance.get_runs_count()
    assert f"to {DAY}." in fairvalue(audited, "run", "--snapshot", "2031-01-01", fails=True).stderr
    assert audited.instance.get_runs_count() == runs


def test_the_schedules_run_at_such_a_date_fails_so_that_the_webhook_posts_it(audited):
    audited.instance.add_dynamic_partitions(SNAPSHOTS, ["1999-01-01"])
    result = defs.resolve_job_def("build_snapshot").execute_in_process(
        instance=audited.instance,
        partition_key="1999-01-01",
        asset_selection=[dg.AssetKey("window_settings"), dg.AssetKey("snapshot_window")],
        tags={"dagster/schedule_name": "monthly_snapshot"},
        raise_on_error=False,
    )
    assert audited.instance.get_run_by_id(result.run_id).is_failure
