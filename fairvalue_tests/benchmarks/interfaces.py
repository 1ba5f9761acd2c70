"""Whole jobs, through each way in: the command, the UI and Python."""

import subprocess
from datetime import timedelta
from functools import partial

import httpx
import polars as pl

from fairvalue_assets.notebook import load
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.simulation.release import write_release
from fairvalue_assets.sources.archive import take_release
from fairvalue_tests.benchmarks.questions import Released
from fairvalue_tests.benchmarks.timing import Timed, best_in_turns, command, python, row
from fairvalue_tests.benchmarks.upstream_size import write_upstream_sized
from fairvalue_tests.processes import fairvalue_process, free_port, is_listening, wait_for

_OPEN_INSTANCE = "from fairvalue_assets.orchestration.home import Home; Home.open().instance.get_runs_count()"
_LAUNCH = """mutation($tags: [ExecutionTag!]) {
  launchRun(executionParams: {
    selector: {repositoryLocationName: "fairvalue", repositoryName: "__repository__",
               jobName: "build_snapshot"},
    executionMetadata: {tags: $tags}}) { __typename }
}"""


def commands(home, release, snapshot):
    run = ["run", "--source", release, "--snapshot", snapshot]
    cold = command(home, *run)
    yield row("Everything, cold", cold)
    yield row(
        "Everything, cold, from the UI", _from_the_ui(home / "ui", release, snapshot), cold, "the command"
    )
    resized = [*run, "--set", "bootstrap_replicates=1000"]
    yield row("Everything, after a new bootstrap size", command(home, *resized), cold, "cold")

    player = load("population", home=home)["player_id"][0]
    floor = min(python(home, "-c", _OPEN_INSTANCE) for _ in range(5))
    for name, arguments in {
        "run, with nothing to do": resized,
        "show": ["show", "model_metrics"],
        "why": ["why", "fairness_metrics"],
        "player": ["player", player],
        "--help": ["--help"],
    }.items():
        yield row(name, min(command(home, *arguments) for _ in range(5)), floor, "opening Dagster")
    notebook = "from fairvalue_assets.notebook import load; load('player_estimates')"
    yield row(
        "load, from Python", min(python(home, "-c", notebook) for _ in range(5)), floor, "opening Dagster"
    )


def _from_the_ui(folder, release, snapshot):
    """From the launch to the run's end, by Dagster's record: the queue and the worker's start count too."""
    home, port = Home.open(folder), free_port()
    home.instance.add_dynamic_partitions("snapshot", [str(snapshot)])
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with fairvalue_process(home, "ui", "--port", port, "--source", release, **quiet):
        wait_for(lambda: is_listening(port))
        tags = [{"key": "dagster/partition", "value": str(snapshot)}]
        request = {"query": _LAUNCH, "variables": {"tags": tags}}
        httpx.post(
            f"http://127.0.0.1:{port}/graphql", json=request, timeout=60, trust_env=False
        ).raise_for_status()
        (run,) = wait_for(
            lambda: [one for one in home.instance.get_run_records() if one.end_time], 1800, pause=5
        )
    if not run.dagster_run.is_success:
        raise RuntimeError("the UI's run failed")
    return Timed(run.end_time - run.create_timestamp.timestamp(), None)


def demo(folder):
    ours = command(folder / "home", "demo")
    yield row("demo (simulated)", ours, Released(folder / "released").command("demo"), "0.2.0")


def backfill(folder, release, snapshot):
    """Each in an empty home."""
    days = [pl.Series([snapshot]).dt.offset_by(f"-{6 * back}mo").item() for back in range(8)]
    one = command(folder / "one", "run", "--source", release, "--snapshot", snapshot)
    yield row("One snapshot", one)
    eight = command(folder / "eight", "run", "--source", release, *(f"--snapshot={day}" for day in days))
    yield row(f"Eight half-years, in {eight.seconds / one.seconds:.1f} snapshots' time", eight, one, "one")


def years(folder, snapshots=60, runs=200):
    """A home that has been used for years, beside a new one. The release is small, as only the log counts."""
    write_release(release := folder / "release", scale=0.05)
    new, old = folder / "new", folder / "old"
    last = take_release(Home.open(new), str(release)).last_valuation
    run = ["run", "--source", release, "--set", "trials=3"]
    for back in reversed(range(snapshots)):
        command(old, *run, "--snapshot", last - timedelta(weeks=3 * back))
    for extra in reversed(range(1, runs - snapshots)):
        command(old, *run, "--set", f"bootstrap_replicates={200 + extra}")
    # Both end on the same change, so that `why` has the same to explain.
    command(new, *run, "--set", "bootstrap_replicates=201")
    for home in (new, old):
        command(home, *run)

    for name, arguments in {
        "show": ["show"],
        "show model_metrics": ["show", "model_metrics"],
        "why fairness_metrics": ["why", "fairness_metrics"],
        "run, with nothing to do": run,
    }.items():
        used, fresh = best_in_turns(partial(command, old), partial(command, new), arguments, repeats=5)
        work = f"{name}, after {snapshots} snapshots and {runs} runs (simulated)"
        yield row(work, used, fresh, "one snapshot")


def sizes(folder, scales):
    folder.mkdir()
    for scale in scales:
        write_upstream_sized(source := folder / f"release-{scale}", scale)
        ours = command(folder / f"home-{scale}", "run", "--source", source)
        theirs = Released(folder / f"released-{scale}").command("run", "--source", source)
        yield row(f"Everything, cold, {scale:g}× upstream (simulated)", ours, theirs, "0.2.0")
