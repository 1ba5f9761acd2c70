"""Each use of Dagster's private API. Stored ticks are read in test_alerts.py, which has to write them."""

import logging
import os
import re
from pathlib import Path

import dagster as dg
import pytest

import fairvalue_assets
from fairvalue_assets.definitions import defs
from fairvalue_assets.orchestration import dagster_internals
from fairvalue_assets.orchestration.home import Home

LETTERS = dg.StaticPartitionsDefinition(["a", "b"])


@dg.asset(partitions_def=LETTERS, group_name="first", deps=["outside"])
def parent():
    return 1


@dg.asset(
    partitions_def=LETTERS,
    ins={"parent": dg.AssetIn(partition_mapping=dg.StaticPartitionMapping({"a": "b", "b": "a"}))},
)
def child(parent):
    return parent


def test_no_other_file_imports_a_private_module_of_dagster():
    sources = Path(fairvalue_assets.__file__).parent.rglob("*.py")
    assert not [path.name for path in sources if re.search(r"\b(dagster|dg)\._", path.read_text())]


def test_an_asset_keeps_its_spec_as_a_subclass():
    class Ours(dg.AssetsDefinition):
        pass

    ours = dagster_internals.as_subclass(parent, Ours)
    assert isinstance(ours, Ours)
    assert ours.get_asset_spec() == parent.get_asset_spec()


def test_a_run_may_name_a_partition_that_was_never_added():
    @dg.asset(partitions_def=dagster_internals.dynamic_partitions("numbers", str.isdecimal))
    def numbered():
        return 1

    assert dg.materialize([numbered], partition_key="7").success
    with pytest.raises(dg.DagsterUnknownPartitionError):
        dg.materialize([numbered], partition_key="seven")


def test_the_graph_is_in_order_for_definitions_schedules_and_selections():
    first_group = dagster_internals.selection_by(
        lambda graph: {node.key for node in graph if node.group == "first"}
    )
    small = dg.Definitions([child, parent], jobs=[dg.define_asset_job("some", first_group)])
    graph = dagster_internals.graph_of(small)
    assert [(node.key.path, node.materializable, node.partitions) for node in graph] == [
        (["outside"], False, None),
        (["parent"], True, LETTERS),
        (["child"], True, LETTERS),
    ]
    assert graph[2].parents == {parent.key}
    context = dg.build_schedule_context(repository_def=small.get_repository_def())
    assert dagster_internals.graph_of_location(context) == graph
    assert [op.name for op in dagster_internals.resolve_job(small, "some").nodes] == ["parent"]


def test_an_io_manager_learns_of_the_step_that_it_serves():
    seen = {}

    class Watching(dg.IOManager):
        def load_input(self, context):
            seen["reader"] = dagster_internals.reader_of(context).key

        def handle_output(self, context, obj):
            seen["partitions"] = dagster_internals.partitions_of(context, parent.key)
            seen["keys"] = dagster_internals.mapped_keys(context, parent.key)
            seen["function"] = dagster_internals.function_of(context).__name__

    dg.materialize(
        [parent, child], selection=[child], partition_key="a", resources={"io_manager": Watching()}
    )
    assert seen == {"reader": child.key, "partitions": LETTERS, "keys": ["b"], "function": "child"}


def test_a_runs_selection_failures_and_checks_are_read_back(home):
    @dg.asset(check_specs=[dg.AssetCheckSpec(name, asset="checked") for name in ("good", "bad")])
    def checked():
        good = dg.AssetCheckResult(check_name="good", passed=True)
        bad = dg.AssetCheckResult(check_name="bad", passed=False, description="Too few.")
        return dg.MaterializeResult(check_results=[good, bad])

    @dg.asset
    def refused():
        raise dg.Failure("No such date.")

    @dg.asset
    def broken():
        raise ZeroDivisionError

    log_records = []

    @dg.logger
    def collected(_):
        logger = logging.Logger("collected")
        logger.addFilter(log_records.append)
        return logger

    small = dg.Definitions(
        [checked, refused, broken, dg.asset(name="left_out")(lambda: 1)],
        jobs=[dg.define_asset_job("all")],
        loggers={"collected": collected},
    )
    chosen = [checked.key, refused.key, broken.key]
    result = dagster_internals.resolve_job(small, "all").execute_in_process(
        {"loggers": {"collected": {}}}, home.instance, raise_on_error=False, asset_selection=chosen
    )

    assert dagster_internals.selected_assets(result.dagster_run) == set(chosen)
    failures = {one.step: one for one in dagster_internals.step_failures(home.instance, result.run_id)}
    assert {step: one.description for step, one in failures.items()} == {
        "refused": "No such date.",
        "broken": None,
    }
    assert "ZeroDivisionError" in failures["broken"].traceback
    assert dagster_internals.failed_checks(home.instance, result.run_id) == [
        dagster_internals.FailedCheck("checked", "bad", "Too few.")
    ]
    assert [one.asset_key for one in dagster_internals.last_materializations(home.instance)] == [checked.key]
    events = filter(None, map(dagster_internals.event_of, log_records))
    assert {event.step_key for event in events if event.is_step_start} == {"checked", "refused", "broken"}


def test_a_run_is_marked_canceled(home):
    run = home.instance.add_run(dg.DagsterRun("job"))
    assert dagster_internals.selected_assets(run) is None
    dagster_internals.mark_canceled(home.instance, run)
    assert home.instance.get_run_by_id(run.run_id).status == dg.DagsterRunStatus.CANCELED


def test_a_run_that_the_command_line_did_not_launch_keeps_the_log_open_too(home):
    journals = []

    @dg.asset
    def looking() -> None:
        journals.extend(home.folder.rglob("*.db-wal"))

    dg.materialize([looking], instance=home.instance, resources=defs.resources)
    assert journals
    assert not list(home.folder.rglob("*.db-wal"))


def note(instance, asset):
    instance.report_runless_asset_event(dg.AssetMaterialization(asset))


def assets_in(instance):
    return {key.to_user_string() for key in instance.get_asset_keys()}


def test_others_share_the_log_while_it_is_kept_open_and_no_journal_is_left(home):
    other = Home.open(home.folder).instance
    with dagster_internals.event_log_kept_open(home.instance):
        for turn, (writer, reader) in enumerate([(home.instance, other), (other, home.instance)] * 2):
            note(writer, f"asset_{turn}")
            assert f"asset_{turn}" in assets_in(reader)
        assert list(home.folder.rglob("index.db-wal"))
    assert len(assets_in(home.instance)) == 4
    assert not list(home.folder.rglob("*.db-wal"))


def test_each_event_touches_the_file_that_the_ui_watches(home):
    run = home.instance.add_run(dg.DagsterRun("job"))
    path = home.instance.event_log_storage.path_for_shard(run.run_id)
    with dagster_internals.event_log_kept_open(home.instance):
        home.instance.report_engine_event("first", run)
        os.utime(path, (0, 0))
        home.instance.report_engine_event("second", run)
        assert Path(path).stat().st_mtime > 0
