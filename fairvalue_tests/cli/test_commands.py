import subprocess
import sys
from unittest.mock import patch

import pytest

from fairvalue_assets.cli import demo
from fairvalue_assets.notebook import load
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.orchestration.runs import inputs
from fairvalue_assets.sources.releases import list_releases
from fairvalue_tests.commands import as_json, fairvalue
from fairvalue_tests.graph import NODES
from fairvalue_tests.processes import free_port


def test_help_imports_neither_dagster_nor_polars():
    command = [sys.executable, "-X", "importtime", "-m", "fairvalue_assets", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "Explain why" in result.stdout
    assert imported & {"click", "dagster", "polars"} == {"click"}


@pytest.mark.parametrize("command", ["show", "run --select model_metrics"])
def test_looking_and_doing_nothing_import_no_stage(audited, command):
    fairvalue(audited, *command.split())
    timed = [sys.executable, "-X", "importtime", "-m", "fairvalue_assets", *command.split()]
    imported = subprocess.run(timed, capture_output=True, text=True, check=True).stderr
    assert ("dagster" in imported, "pandera" in imported) == (True, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --set min_minuts=9", "Try: min_minutes"),
        ("run --set min_minutes=lots", "min_minutes='lots'"),
        ("run --set models=context,magic", "'performance'"),
        ("run --set test_season=2022", "must come after"),
        ("run --set trials", "KEY=VALUE"),
        ("run --settings no-such.toml", "no-such.toml"),
        ("run --select populaton", "Try: population"),
        ("run --snapshot 12/06/2024", "not a date like"),
        ("run --source no-such-folder", "does not exist"),
        ("run --release ffff", "no archived release"),
        ("show populaton", "Did you mean population"),
        ("show population --snapshot 2020-01-01", "only for 2026-06-12"),
        ("why population --against zzzz", "fairvalue history population"),
    ],
)
def test_a_mistake_gets_one_clear_message(built, arguments, message):
    result = fairvalue(built, *arguments.split(), fails=True)
    assert message in result.stderr
    assert result.stdout == ""


def test_a_date_past_the_release_names_the_usable_range_and_spares_the_other_dates(home_with, small_release):
    home = home_with(small_release)
    dates = ["--snapshot", "2030-01-01", "--snapshot", "2025-06-30"]
    result = fairvalue(home, "run", "--source", small_release, *dates, "--select", "population", fails=True)
    assert "2026-06-12" in result.stderr.partition("Error:")[2]
    assert as_json(home, "show", "population", "--snapshot", "2025-06-30")
    assert [str(day) for day in Ledger(home).snapshots()] == ["2025-06-30"]


def short_demo(home):
    """The demo, with the release as its only asset."""
    with patch.object(demo, "all_nodes", return_value=[NODES["release"]]):
        return fairvalue(home, "demo", "--scale", "0.05")


@pytest.fixture
def after_the_demo(made_once, own_copy):
    return own_copy(made_once("demo", lambda folder: short_demo(Home.open(folder))))


def test_after_the_demo_an_offline_run_fails_rather_than_use_simulated_data(after_the_demo, monkeypatch):
    monkeypatch.setattr(inputs, "PUBLIC_BUCKET", f"http://127.0.0.1:{free_port()}/data")
    assert as_json(after_the_demo, "show", "release")[0]["simulated"]
    message = fairvalue(after_the_demo, "run", fails=True).stderr
    assert "--source" in message
    assert "demo" in message


def test_the_demos_release_has_no_rows_to_warn_of(after_the_demo):
    (release,) = list_releases(after_the_demo)
    assert not any(release.set_aside.values())


def test_the_demo_leaves_a_homes_own_results_alone(home_with, small_release):
    home = home_with(small_release)
    before = Ledger(home).latest("release"), home.read_json("inputs")
    assert "FAIRVALUE_HOME=" in short_demo(home).stderr
    assert (Ledger(home).latest("release"), home.read_json("inputs")) == before
    assert Ledger(Home.open(home.folder / "demo")).latest("release")


def test_every_format_and_python_give_the_same_rows(built):
    rows = as_json(built, "show", "population_funnel")
    with pytest.warns(UserWarning, match="simulated"):
        assert (
            load("population_funnel", "2026-06-12", home=built.folder).to_pandas().to_dict("records") == rows
        )
    assert fairvalue(built, "show", "population_funnel", "--format", "csv").stdout.splitlines()[
        -1
    ] == ",".join(map(str, rows[-1].values()))
    assert str(rows[-1]["players"]) in fairvalue(built, "show", "population_funnel").stdout
