"""The second process of a run."""

import subprocess
from datetime import date

import pytest

from fairvalue_assets.lineage.current import current_inputs
from fairvalue_assets.runs import ahead
from fairvalue_assets.runs.inputs import describe_run
from fairvalue_assets.store.records import Ledger
from fairvalue_tests.commands import fairvalue
from fairvalue_tests.processes import wait_for

DAY = date(2025, 6, 30)


@pytest.fixture
def started(monkeypatch):
    """The second processes that start, with any amount of work."""
    processes, start = [], subprocess.Popen

    def watched(command, **options):
        process = start(command, **options)
        processes.extend([process] * ("work_ahead" in str(command)))
        return process

    monkeypatch.setattr(subprocess, "Popen", watched)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    monkeypatch.setattr(ahead, "_LEAST_APPEARANCES", 0)
    monkeypatch.setattr(ahead, "_LEAST_COST", 0)
    return processes


def planned(home, **options):
    return describe_run(home, current_inputs(home), home.settings(), None, **options)


def made_ahead(home):
    notes = (memo.read_text() for memo in home.folder.glob("memo/*.json"))
    return [note for note in notes if '"ahead": true' in note]


def test_its_work_is_the_runs_own_and_new_only_once(audited, started, monkeypatch):
    with ahead.SecondProcess(audited) as second:
        second.work_on(planned(audited), ["cv_models_context"], [DAY])
        wait_for(lambda: any("regressor" in note for note in made_ahead(audited)), 200)
    ledger, run = Ledger(audited), ("run", "--snapshot", DAY, "--select", "cv_models_context")
    assert ledger.latest("cv_models_context", DAY) is None

    with monkeypatch.context() as patched:
        patched.setattr("fairvalue_assets.models.assets.train_folds", None)
        fairvalue(audited, *run)
    first = ledger.latest("cv_models_context", DAY)
    assert not first.reused
    fairvalue(audited, *run, "--experiment", "again")
    assert Ledger(audited, "again").latest("cv_models_context", DAY).reused
    assert len(started) == 3 and all(process.poll() is not None for process in started)

    fairvalue(audited, *run, "--force")
    assert ledger.latest("cv_models_context", DAY).version == first.version
    assert len(started) == 3


def test_a_run_needs_nothing_of_it_and_a_backfill_starts_only_one(audited, started, monkeypatch):
    monkeypatch.setattr(ahead, "_START", "work_ahead = input(); raise SystemExit(1)")
    days = [DAY, date(2025, 12, 31)]
    fairvalue(audited, "run", "--snapshot", days[0], "--snapshot", days[1], "--select", "cv_models_context")
    assert len(started) == 1
    assert all(Ledger(audited).latest("cv_models_context", day) for day in days)


def test_it_ends_when_its_run_is_killed(audited, started):
    with ahead.SecondProcess(audited) as second:
        second.work_on(planned(audited), list(ahead.COSTS), [DAY])
        started[0].stdin.close()  # as the system does for a process that dies
        started[0].wait(200)
    assert not any("regressor" in note for note in made_ahead(audited))


def test_one_that_was_started_early_ends_once_it_is_known_not_to_pay(audited, started):
    with ahead.SecondProcess(audited) as second:
        second.start()
        second.work_on(planned(audited, force=True), list(ahead.COSTS), [DAY])
        assert started[0].poll() is not None
