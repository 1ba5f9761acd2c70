"""The recipe in docs/cluster.md, on loopback, with a real PostgreSQL and Redis."""

import os
import subprocess
import sys
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import dagster as dg
import pytest

from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.commands import QUICK, fairvalue
from fairvalue_tests.processes import fairvalue_process, free_port, is_listening, kill, running, wait_for

pytestmark = pytest.mark.cluster
SNAPSHOTS = [date(2025, 6, 30), date(2026, 6, 12)]
SELECTION = ["--select", "model_metrics", "--set", "models=context"]


@pytest.fixture
def postgres():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    owner = {"user": "postgres"} if os.geteuid() == 0 else {}  # it refuses to run as root
    port = free_port()
    with TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        data = Path(folder, "data")
        subprocess.run(
            [programs / "initdb", data, "-U", "fairvalue", "-A", "trust"], check=True, cwd=folder, **owner
        )
        with running(
            programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", data, cwd=folder, **owner
        ):
            ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port), "-U", "fairvalue"]
            wait_for(lambda: subprocess.run(ready).returncode == 0)
            yield f"postgresql+psycopg2://fairvalue@127.0.0.1:{port}/postgres"


@pytest.fixture
def redis(tmp_path):
    port = free_port()
    with running("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", cwd=tmp_path):
        wait_for(lambda: is_listening(port))
        yield f"redis://127.0.0.1:{port}/0"


def test_two_workers_give_a_local_runs_numbers_even_after_one_is_killed(
    home, small_release, postgres, redis, tmp_path, monkeypatch
):
    monkeypatch.setenv("FAIRVALUE_DATABASE", postgres)
    (home.folder / "settings.toml").write_text(QUICK)
    (home.folder / "dagster").mkdir()
    (home.folder / "dagster" / "dagster.yaml").write_text(
        "telemetry: {enabled: false}\nstorage: {postgres: {postgres_url: {env: FAIRVALUE_DATABASE}}}\n"
    )
    ledger = Ledger(home)
    assert ledger.assets() == []
    environment = {"FAIRVALUE_BROKER": redis, "FAIRVALUE_HOME": str(home.folder)}
    celery = [
        sys.executable,
        "-m",
        "celery",
        "-A",
        "dagster_celery.app",
        "-b",
        redis,
        "--result-backend",
        redis,
    ]

    with ExitStack() as stack:

        def worker(name):
            options = ["worker", "-n", name, "-Q", "dagster", "--concurrency", "1"]
            return stack.enter_context(running(*celery, *options, env=environment))

        def run_both():
            arguments = ["run", "--source", small_release, *SELECTION, "--snapshot"]
            return [
                stack.enter_context(fairvalue_process(home, *arguments, day, env=environment))
                for day in SNAPSHOTS
            ]

        doomed, _ = worker("one"), worker("two")
        interrupted = run_both()
        wait_for(lambda: ledger.latest("population") or any(run.poll() for run in interrupted))
        for process in [doomed, *interrupted]:
            kill(process)
        assert ledger.latest("population")
        assert ledger.latest("model_metrics") is None
        worker("three")
        assert [run.wait(timeout=600) for run in run_both()] == [0, 0]
        sweep = ["sweep", "--vary", "seed=0,1", "--set", "models=context", "--select", "model_metrics"]
        assert stack.enter_context(fairvalue_process(home, *sweep, env=environment)).wait(timeout=600) == 0
        cells = home.instance.all_logs(home.instance.get_runs(limit=1)[0].run_id)
        assert sum(entry.dagster_event_type == dg.DagsterEventType.STEP_SUCCESS for entry in cells) == 2
        assert ledger.table(ledger.latest("sweep"))["log_rmse_context"].n_unique() == 2

    events = [entry for run in home.instance.get_runs() for entry in home.instance.all_logs(run.run_id)]
    workers = {
        name for name in ("one", "two", "three") for entry in events if f"celery@{name}" in entry.to_json()
    }
    assert len(workers) >= 2

    local = Home.open(tmp_path / "local")
    (local.folder / "settings.toml").write_text(QUICK)
    for day in SNAPSHOTS:
        fairvalue(local, "run", "--source", small_release, *SELECTION, "--snapshot", day)
        for asset in ("oof_predictions", "model_metrics"):
            assert ledger.latest(asset, day).version == Ledger(local).latest(asset, day).version
