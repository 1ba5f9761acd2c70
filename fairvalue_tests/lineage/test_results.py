"""Which date, which run and which settings an answer comes from."""

import json
import shutil
import warnings
from datetime import date, timedelta

import dagster as dg
import pytest

from fairvalue_assets import notebook
from fairvalue_assets.definitions import defs
from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.models import assets
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.orchestration.runs import remarks
from fairvalue_assets.sources.releases import list_releases
from fairvalue_tests.commands import as_json, fairvalue
from fairvalue_tests.tables import as_if_real

pytestmark = pytest.mark.filterwarnings("ignore:.*simulated data")
DAY, EARLIER = "2026-06-12", "2025-06-30"
STRICT = ["run", "--select", "model_metrics", "--set", "min_minutes=2000"]


@pytest.fixture
def stopped(audited_once, made_once, own_copy, monkeypatch):
    """After a run with other settings has built the predictions, and failed."""

    def make(folder):
        with monkeypatch.context() as broken:
            broken.setattr(assets, "regression_metrics", None)
            fairvalue(Home.open(shutil.copytree(audited_once.folder, folder)), *STRICT, fails=True)

    return own_copy(made_once("stopped", make))


def minutes_behind(home, asset):
    return Results.open(Ledger(home), asset).record.choices["min_minutes"]


def test_the_newest_date_is_the_default_but_for_why(audited_once, audited_after, tmp_path):
    audit = as_json(audited_once, "audit")
    audited = audited_after("--snapshot", EARLIER)

    assert as_json(audited, "audit") == audit != as_json(audited, "audit", "--snapshot", EARLIER)
    for command in (["show", "model_metrics"], ["history", "population"], ["export", tmp_path / "paper"]):
        notes = fairvalue(audited, *command).stderr
        assert f"snapshot {DAY}," in notes
        assert f"although {EARLIER} was built after it" in notes
    assert json.loads((tmp_path / "paper" / "manifest.json").read_text())["snapshot"] == DAY
    assert {row["snapshot"] for row in as_json(audited, "show")} == {DAY, None}
    with pytest.warns(UserWarning, match="newest snapshot|simulated") as warned:
        newest = notebook.load("population")
    assert [(one.filename, "newest" in str(one.message)) for one in warned][1] == (__file__, True)
    assert newest.equals(notebook.load("population", DAY))
    assert newest.equals(defs.load_asset_value("population"))
    assert f"snapshot {EARLIER}" in as_json(audited, "why", "model_metrics")["after"]


def test_a_simulated_date_is_not_the_newest_once_real_data_has_been_built(audited, small_release, tmp_path):
    real = as_if_real(small_release, tmp_path / "as-real")
    fairvalue(audited, "run", "--source", real, "--select", "population", "--snapshot", EARLIER)
    results = Results.open(Ledger(audited), "population")
    assert (str(results.record.snapshot), results.record.simulated) == (EARLIER, False)


def test_a_stopped_run_replaces_nothing_and_pruning_keeps_what_is_read(stopped, audited_once):
    fairvalue(stopped, "run", "--select", "fold_settings", "--force")  # a success, at the same date
    fairvalue(stopped, "prune", "--keep", "1")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*(stale|from a run with)")
        assert notebook.load("population").equals(notebook.load("population", home=audited_once.folder))
    assert as_json(stopped, "audit") == as_json(audited_once, "audit")
    assert "has not finished" in fairvalue(stopped, "show", "population").stderr

    fairvalue(stopped, "run", "--select", "population", "--set", "min_minutes=2000")
    assert (minutes_behind(stopped, "population"), minutes_behind(stopped, "oof_predictions")) == (2000, 450)


def test_a_stopped_run_counts_once_another_has_gone_on_from_it(stopped):
    defs.resolve_job_def("build_snapshot").execute_in_process(  # as the UI launches the step that failed
        run_config={"resources": {"settings": {"config": {"min_minutes": 2000}}}},
        instance=stopped.instance,
        partition_key=DAY,
        asset_selection=[dg.AssetKey("model_metrics")],
    )
    assert (minutes_behind(stopped, "population"), minutes_behind(stopped, "oof_predictions")) == (2000, 2000)


def test_a_date_that_no_run_has_finished_is_refused_or_passed_over(audited, monkeypatch):
    monkeypatch.setattr(assets, "regression_metrics", None)
    fairvalue(audited, *STRICT, "--snapshot", "2026-06-11", fails=True)
    with pytest.raises(UserError, match="No run that built population for 2026-06-11 has finished"):
        notebook.load("population", "2026-06-11")
    assert Results.open(Ledger(audited), "population").built_later is None


@pytest.mark.parametrize("asset", ["oof_predictions", "fairness_metrics"])
def test_an_audit_has_the_settings_of_the_results_that_it_reads(audited, asset):
    def estimates(*arguments):
        return [
            row["estimate"] for row in as_json(audited, "audit", *arguments) if row["estimate"] is not None
        ]

    fairvalue(audited, "run", "--select", asset, "--experiment", "large", "--set", "min_group_size=5000")
    assert estimates()
    assert not estimates("--experiment", "large")


def test_commentary_that_fails_costs_no_asset(audited, monkeypatch):
    monkeypatch.setattr(remarks, "explain", None)
    assert "Why model_metrics changed was left out" in fairvalue(audited, *STRICT).stderr
    assert minutes_behind(audited, "model_metrics") == 2000


@pytest.mark.parametrize(
    ("days", "age"), [(0, None), (60, None), (61, "2 months"), (204, "7 months"), (913, "2.5 years")]
)
def test_a_release_says_its_age_once_it_is_old(audited_once, days, age):
    (release,) = list_releases(audited_once)
    said = release.age_in_words(date.fromisoformat(DAY) + timedelta(days))
    assert said == (age and f"The release is {age} old: its valuations end on {DAY}.")


def test_the_age_stands_beside_todays_estimates(built, table, monkeypatch):
    monkeypatch.setattr("fairvalue_assets.sources.releases.Release.age_in_words", lambda *_: "It is old.")
    player_id = table("current_estimates")["player_id"][0]
    for command in (["players"], ["player", player_id], ["players", "--format", "csv"], ["run"]):
        assert "It is old." in fairvalue(built, *command).output
    assert as_json(built, "player", player_id)["origin"]["release_age"] == "It is old."


def test_results_know_their_choices_whichever_table_they_start_from_and_whenever_asked(built, audited):
    (audited.folder / "settings.toml").unlink()
    assert Results.open(Ledger(audited), "population").settings.models == ["context"]

    results = Results.open(Ledger(built), "population")
    assert results.choices["release"]
    results.table("shortlist")
    assert results.choices["big_five"]
