"""`--fail-on`, and a webhook on loopback."""

import json
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import dagster as dg
import polars as pl
import pytest
from dagster._core.remote_origin import (  # ticks are the daemon's to write, so nothing public makes one
    RegisteredCodeLocationOrigin,
    RemoteInstigatorOrigin,
    RemoteRepositoryOrigin,
)
from dagster._core.scheduler import instigation
from dagster._utils.error import serializable_error_info_from_exc_info

from fairvalue_assets.definitions import defs
from fairvalue_assets.drift.assets import no_retraining_is_called_for
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.orchestration.runs.webhook import WEBHOOK, alerts_posted
from fairvalue_tests.commands import fairvalue
from fairvalue_tests.processes import free_port
from fairvalue_tests.tables import edited_release

SECRET = "T000-not-for-logs"


@pytest.fixture
def hook():
    posts = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{SECRET}", posts
        server.shutdown()


def test_alerts_set_the_exit_status_and_are_posted_once_without_the_address(
    audited, hook, small_release, tmp_path, monkeypatch
):
    (address, posts), cursor, said = hook, None, []

    def tick(to):
        nonlocal cursor
        monkeypatch.setenv(WEBHOOK, to)
        result = alerts_posted.evaluate_tick(
            dg.build_sensor_context(audited.instance, cursor, definitions=defs)
        )
        cursor = result.cursor
        said.append(result.skip_message)

    tick(address)
    watch = ["run", "--select", "release", "--fail-on"]
    fairvalue(audited, *watch, "headline,damage")
    dearer = pl.col("player_id").is_in(
        Ledger(audited)
        .table(Ledger(audited).latest("audit_groups"))
        .filter(group="non-UEFA")["player_id"]
        .cast(str)
        .implode()
    )
    value = pl.col("market_value_in_eur")
    source = edited_release(
        small_release,
        tmp_path / "dearer",
        player_valuations=lambda table: table.with_columns(
            pl.when(dearer)
            .then((value.cast(int) * 2).cast(str))
            .otherwise(value)
            .alias("market_value_in_eur")
        ),
    )
    alarmed = fairvalue(audited, *watch, "any", "--source", source, fails=True)
    assert alarmed.exit_code == 3
    assert "non-UEFA premium has moved" in alarmed.stderr
    nobody = ["--set", "min_minutes=15000", "--select", "fold_assignments"]
    assert fairvalue(audited, "run", *nobody, fails=True).exit_code == 1

    tick(f"http://127.0.0.1:{free_port()}/{SECRET}")
    assert "could not be reached" in said[-1]
    tick(address)
    tick(address)
    kinds = [{alert["kind"] for alert in post["alerts"]} for post in posts]
    assert ["headline" in kinds[-2], kinds[-1]] == [True, {"failure"}]
    assert len({post["run_id"] for post in posts}) == len(posts)
    assert "min_minutes" in posts[-1]["text"]  # the step's own advice
    stored = (path.read_bytes() for path in audited.folder.rglob("*") if path.is_file())
    assert SECRET not in " ".join(said)
    assert not any(SECRET.encode() in content for content in stored)


class Watcher:
    """The sensor, on an instance of its own, and what it posts."""

    def __init__(self, instance, posts):
        self.instance, self.posts, self.cursor = instance, posts, None

    def tick(self):
        """The posts of one tick."""
        self.posts.clear()
        context = dg.build_sensor_context(self.instance, self.cursor)
        self.cursor = alerts_posted.evaluate_tick(context).cursor
        return list(self.posts)

    def posted_runs(self):
        return [post["run_id"] for post in self.tick()]

    def end_run(self, ending="RUN_FAILURE"):
        run = self.instance.add_run(dg.DagsterRun("job"))
        event = dg.DagsterEvent(dg.DagsterEventType[ending].value, "job")
        self.instance.report_dagster_event(event, run.run_id)
        return run.run_id

    def end_tick(self, kind, error=None, days_late=0):
        """Stores a tick as the daemon does, with the error as the cause of Dagster's own."""
        repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("here"), "repository")
        cron = instigation.ScheduleInstigatorData("0 6 1 * *") if kind == "SCHEDULE" else None
        kind, name = instigation.InstigatorType[kind], f"a_{kind.lower()}"
        state = instigation.InstigatorState(
            RemoteInstigatorOrigin(repository, name), kind, instigation.InstigatorStatus.RUNNING, cron
        )
        if not self.instance.get_instigator_state(state.instigator_origin_id, state.selector_id):
            self.instance.add_instigator_state(state)
        status, due = instigation.TickStatus, time.time() - days_late * 86_400
        tick = self.instance.create_tick(
            instigation.TickData(
                state.instigator_origin_id, name, kind, status.STARTED, due, selector_id=state.selector_id
            )
        )
        if error is None:
            self.instance.update_tick(tick.with_status(status.SKIPPED))
            return
        try:
            raise RuntimeError("Error occurred during evaluation") from error
        except RuntimeError:
            stored = serializable_error_info_from_exc_info(sys.exc_info())
        self.instance.update_tick(tick.with_status(status.FAILURE, error=stored))


@pytest.fixture
def watcher(hook, monkeypatch):
    address, posts = hook
    monkeypatch.setenv(WEBHOOK, address)
    with dg.instance_for_test() as instance:
        yield Watcher(instance, posts)


def test_a_failure_is_posted_once_on_the_next_tick_whatever_was_deleted_or_came_before(watcher):
    old = watcher.end_run()
    assert watcher.tick() == []
    deleted = watcher.end_run()
    assert watcher.posted_runs() == [deleted]
    watcher.instance.delete_run(deleted)
    failed = watcher.end_run()
    assert watcher.posted_runs() == [failed]

    for _ in range(20):
        watcher.end_run("RUN_SUCCESS")
    last = watcher.end_run()
    assert watcher.posted_runs() == [last]
    for run_id in (old, last):
        watcher.instance.add_run_tags(run_id, {"looked at": "yes"})
    assert watcher.tick() == []


def test_the_cursor_forgets_old_endings_without_posting_them_again(watcher, monkeypatch):
    watcher.tick()
    failed, tomorrow = watcher.end_run(), time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert watcher.posted_runs() == [failed]
    assert failed not in watcher.cursor
    assert watcher.tick() == []


def test_a_storage_id_as_the_cursor_replays_nothing_and_loses_nothing(watcher):
    watcher.end_run()
    watcher.end_tick("SCHEDULE", dg.Failure("Long ago."))
    (seen,) = watcher.instance.fetch_run_status_changes(dg.DagsterEventType.RUN_FAILURE, 1).records
    watcher.cursor = str(seen.storage_id)
    assert watcher.tick() == []
    watcher.cursor, unseen = str(seen.storage_id), watcher.end_run()
    assert watcher.posted_runs() == [unseen]
    assert watcher.tick() == []


def test_a_failed_schedule_is_posted_though_it_ran_days_late(watcher):
    watcher.tick()
    watcher.end_tick("SCHEDULE", dg.Failure("The download failed: 404."), days_late=3)
    (post,) = watcher.tick()
    assert (
        post["text"] == "FairValue schedule a_schedule\nfailure: a_schedule failed. The download failed: 404."
    )
    assert watcher.tick() == []


def test_a_sensor_that_keeps_failing_is_posted_once_for_each_spell_without_its_exception(watcher):
    watcher.tick()
    counts = []
    for error in (KeyError(SECRET), KeyError(SECRET), None, KeyError(SECRET), dg.Failure("Another fault.")):
        watcher.end_tick("SENSOR", error)
        posts = watcher.tick()
        assert SECRET not in json.dumps(posts)
        counts.append(len(posts))
    assert counts == [1, 0, 0, 1, 1]


@pytest.mark.parametrize(("decision", "passed"), [("RETRAIN", False), ("WARN", True), ("NOT ASSESSED", None)])
def test_only_retrain_fails_its_check_and_no_assessment_passes_none(decision, passed):
    verdict = no_retraining_is_called_for(pl.DataFrame({"decision": [decision], "reason": "As it is."}))
    assert (verdict and verdict.passed) == passed
