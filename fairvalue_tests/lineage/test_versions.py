import os
import shutil

import polars as pl
import pytest

from fairvalue_assets.notebook import load
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.commands import LIGHT, as_json, fairvalue
from fairvalue_tests.tables import edited_release


def computed(home, *arguments):
    """The assets that a run really computed."""
    ledger, earlier = Ledger(home), set(home.instance.get_run_ids())
    fairvalue(home, "run", *arguments)
    latest = map(ledger.latest, ledger.assets())
    return {record.asset for record in latest if record.run_id not in earlier and not record.reused}


def test_a_second_identical_run_launches_nothing(built):
    runs = built.instance.get_runs_count()
    assert "nothing to compute" in fairvalue(built, "run").stderr
    assert built.instance.get_runs_count() == runs
    assert {row["state"] for row in as_json(built, "show")} == {"current"}


def test_a_new_bootstrap_size_retrains_nothing_and_the_old_one_is_still_there(audited):
    select = ["--select", "fairness_metrics"]
    first = as_json(audited, "show", "fairness_metrics")
    assert computed(audited, *select, "--set", "bootstrap_replicates=60") == {
        "fairness_settings",
        "fairness_metrics",
    }
    assert "bootstrap_replicates=60" in fairvalue(audited, "show", "fairness_metrics").stderr
    newer, older = as_json(audited, "history", "fairness_metrics")
    assert as_json(audited, "show", "fairness_metrics", "--run", older["run"]) == first
    assert as_json(audited, "show", "fairness_metrics", "--run", newer["run"]) != first
    with pytest.warns(UserWarning) as warned:
        load("fairness_metrics")
    assert "from a run with bootstrap_replicates=60" in str(warned[-1].message)
    assert computed(audited, *select) == set()
    assert as_json(audited, "show", "fairness_metrics") == first


def test_a_run_stops_where_an_output_is_unchanged(audited):
    assert computed(audited, "--select", "model_metrics", "--set", "league_rule=fixtures") == {
        "population_settings"
    }


def test_show_says_when_inputs_settings_or_files_have_moved_on(audited, small_release, tmp_path):
    def notes():
        return fairvalue(audited, "show", "model_metrics").stderr

    assert "STALE" not in notes()
    assert "SIMULATED" in notes()
    (audited.folder / "settings.toml").write_text(LIGHT + "seed = 3")
    assert "STALE: the home's seed is now 3" in notes()
    (audited.folder / "settings.toml").write_text(LIGHT)
    source = edited_release(small_release, tmp_path / "copy")
    assert computed(audited, "--source", source, "--select", "model_metrics") == set()
    os.utime(source / "games.csv.gz", (0, 0))
    assert "STALE: the source's files have changed" in notes()
    fairvalue(audited, "run", "--select", "population", "--set", "min_minutes=900")
    assert "STALE: " in notes()


def test_a_deleted_output_is_rebuilt_and_pruning_spares_what_is_current(audited):
    ledger = Ledger(audited)
    old = ledger.latest("population")
    select = ["--select", "population", "--set", "min_minutes=900"]
    fairvalue(audited, "run", *select)
    ledger.path(ledger.latest("population")).unlink()
    assert computed(audited, *select) == {"population"}
    middle = ledger.latest("population")
    fairvalue(audited, "run", "--select", "population", "--set", "min_minutes=1200")

    fairvalue(audited, "prune", "--keep", "1")
    assert not ledger.kept(middle)
    assert ledger.kept(old)  # the latest metrics descend from it
    assert all(ledger.kept(ledger.latest(asset)) for asset in ledger.assets())
    assert (
        "no longer kept"
        in fairvalue(audited, "show", "population", "--run", middle.run_id, fails=True).stderr
    )
    assert [cause["name"] for cause in as_json(audited, "why", "population")["causes"]] == ["min_minutes"]


def test_an_override_that_became_the_default_goes_stale_when_the_default_moves_on(audited):
    fairvalue(audited, "run", "--select", "population", "--set", "min_minutes=900")
    (audited.folder / "settings.toml").write_text("min_minutes = 900")
    assert computed(audited, "--select", "population") == set()
    (audited.folder / "settings.toml").write_text("min_minutes = 600")
    assert "STALE: the home's min_minutes is now 600" in fairvalue(audited, "show", "population").stderr


def test_fbref_files_can_change_move_and_be_forgotten(audited, small_release, tmp_path):
    folder = shutil.copytree(small_release / "big-five", tmp_path / "fbref")
    run = ["run", "--select", "fbref_players"]
    fairvalue(audited, *run, "--big-five", folder)
    (folder / "injuries.csv.gz").unlink()
    assert "STALE: the FBref files have changed" in fairvalue(audited, "show", "fbref_players").stderr
    shutil.rmtree(folder)
    assert "as last archived" in fairvalue(audited, *run).stderr
    assert as_json(audited, "show", "fbref_players")
    fairvalue(audited, *run, "--big-five", "")
    assert as_json(audited, "show", "fbref_players") == []


def test_real_results_are_never_set_beside_simulated_ones(audited, small_release, tmp_path):
    unmarked = edited_release(
        small_release,
        tmp_path / "as-real",
        competitions=lambda table: table.filter(pl.col("competition_id") != "SIMULATED"),
    )
    fairvalue(audited, "run", "--source", unmarked, "--select", "population", "--set", "min_minutes=900")
    ledger = Ledger(audited)
    real = ledger.latest("population")
    assert not real.simulated
    assert ledger.previous(real) is None
    assert ledger.latest_by_snapshot("model_metrics", simulated=False) == []


def test_one_of_the_snapshots_that_were_built_alike_stands_for_the_rest(audited):
    def recipes():
        return [Ledger(audited).latest("population", day).recipe for day in days]

    days = ["2024-06-30", "2025-06-30", "2026-06-12"]
    changes = ["run", "--select", "population,population_changes"]
    fairvalue(audited, *changes, *(f"--snapshot={day}" for day in days))
    assert len(set(recipes())) == 1
    assert "STALE" not in fairvalue(audited, "show", "population_changes").stderr

    settings = audited.folder / "settings.toml"
    settings.write_text(settings.read_text() + "min_minutes = 900\n")
    fairvalue(audited, *changes, f"--snapshot={days[0]}", f"--snapshot={days[2]}")
    assert recipes()[0] == recipes()[2] != recipes()[1]
    assert f"its snapshot {days[1]} is stale" in fairvalue(audited, "show", "population_changes").stderr
