import re
import shutil

import polars as pl
import pytest

from fairvalue_assets import notebook
from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.serving.served_snapshot import ServedSnapshot
from fairvalue_tests.commands import as_json, fairvalue
from fairvalue_tests.serving.conftest import renamed


def test_the_figures_are_the_stored_ones(built, table, climber):
    shown = as_json(built, "player", climber.player_id)
    his = {"player_id": climber.player_id, "model": shown["served"]["model"]}
    stored = table("shap_values").filter(**his)
    held_out = table("oof_predictions").filter("selected", **his)
    assert shown["held_out"]["log_value"] == held_out["predicted_log_value"].item()
    assert shown["served"]["log_value"] == stored["predicted_log_value"][0]
    contributions = {one["feature"]: one["contribution"] for one in shown["served"]["contributions"]}
    assert contributions == pytest.approx(dict(stored.select("feature", "contribution").rows()))
    assert len({other["player_id"] for other in shown["comparables"]} - {climber.player_id}) == 5
    assert {other["position"] for other in shown["comparables"]} == {"Attack"}


def test_the_notebook_answers_as_the_command_does(built, climber):
    with pytest.warns(UserWarning, match="simulated"):
        answer = notebook.player(climber.player_id, home=built.folder, age=33)
    assert answer.model_dump(mode="json") == as_json(
        built, "player", climber.player_id, "--what-if", "age=33"
    )


def test_the_text_says_what_each_figure_is(built, climber):
    text = fairvalue(built, "player", climber.player_id, "--what-if", "Age=33").stdout
    for words in ("SIMULATED", "Record alone: what", "Next value: our", "→ 33", "not for scouting"):
        assert words in text


@pytest.mark.parametrize(("estimate", "what_if"), [("served", "what_if"), ("blind", "blind_what_if")])
def test_following_the_route_reaches_its_tier(built, climber, estimate, what_if):
    route = getattr(climber, estimate).route
    pairs = [f"--what-if={name}={value}" for name, value in route.changes.items()]
    changed = as_json(built, "player", climber.player_id, *pairs)[what_if]
    assert (changed["tier"], changed["value_eur"]) == (route.to_tier, route.value_eur)


@pytest.mark.parametrize(
    "typed", ["thordur odegaard celik", "ØDEGAARD-ÇELIK", " Odegaard  thordur ", "odegard", "oedegaardcelik"]
)
def test_accents_case_spaces_and_doubled_letters_are_optional(served, ids, typed):
    assert served.directory.identify(typed)[0] == ids[0]
    assert served.directory.search(typed)[0]["player_id"][0] == ids[0]


def test_a_modelled_player_comes_before_one_who_has_the_very_name(served, ids):
    meant, others = served.directory.identify("Sonn")
    assert meant == ids[4] == served.directory.search("sonn")[0]["player_id"][0]
    assert "Sonn" in others["name"]


def test_a_surname_with_a_slip_means_a_player_of_today_and_a_whole_name_its_owner(served, ids):
    meant, others = served.directory.identify("odegard")
    assert (meant, others["name"].to_list()) == (ids[0], ["Nils Ødegård"])
    assert served.directory.identify("nils odegard")[0] == others["player_id"].item()


@pytest.mark.parametrize("typed", ["Zé Twin", "twin"])
def test_namesakes_are_listed_and_never_guessed(served, ids, typed):
    with pytest.raises(UserError, match="2 players match") as refusal:
        served.directory.identify(typed)
    assert all(str(id_) in str(refusal.value) for id_ in ids[1:3])


def test_a_misspelt_name_gets_a_suggestion(served, ids):
    with pytest.raises(UserError, match=rf"Did you mean:\n  {ids[0]} "):
        served.directory.identify("thordur odgeaard celik")


@pytest.mark.parametrize("typed", ["", "\udcff", "9" * 5000, "(", "x\ny"])
def test_an_odd_query_finds_nobody_in_one_line(built, typed):
    assert (
        fairvalue(built, "player", typed, fails=True).stderr.splitlines()[-1].startswith("Error: No player")
    )


def test_a_name_cannot_fake_a_line(built, ids, monkeypatch):
    plain = fairvalue(built, "player", ids[5]).stdout
    monkeypatch.setattr(Results, "archived", renamed)
    forged = fairvalue(built, "player", "forger").stdout
    assert forged.startswith("Forger Market value €999M [2K ")
    assert len(forged.splitlines()) == len(plain.splitlines())


def test_a_player_without_an_estimate_is_told_why_and_the_funnel_step(built, table):
    left_out = (
        table("eligibility")
        .drop_nulls("excluded_at")
        .join(table("current_estimates"), on="player_id", how="anti")
    )
    for player in left_out.unique("reason").to_dicts():
        said = fairvalue(built, "player", player["player_id"], fails=True).stderr
        assert f"`{player['excluded_at']}`" in said
        assert re.search("has no estimate at .*: (Transfermarkt|he|his) ", said)


@pytest.mark.parametrize(
    ("pair", "why"),
    [
        ("citizenship=Brazil", "demographic"),
        ("age=old", "age: "),
        ("goals=+5", "new value"),
        ("age", "KEY=VALUE"),
    ],
)
def test_a_bad_what_if_says_why(built, ids, pair, why):
    assert why in fairvalue(built, "player", ids[0], "--what-if", pair, fails=True).stderr


def test_an_empty_home_says_what_to_run(home):
    assert "fairvalue run" in fairvalue(home, "player", "anyone", fails=True).stderr


def test_a_later_partial_run_is_not_mixed_in(built, table, tmp_path):
    home = Home.open(shutil.copytree(built.folder, tmp_path / "copy"))
    fairvalue(home, "run", "--select", "population_funnel", "--set", "min_minutes=2000")
    fringe = table("player_features").filter(pl.col("minutes") < 2000)["player_id"][0]

    result = fairvalue(home, "player", fringe)

    assert "STALE" in result.stderr
    assert result.stdout == fairvalue(built, "player", fringe).stdout
    assert (
        ServedSnapshot.open(Ledger(home))
        .results.table("population_funnel")
        .equals(table("population_funnel"))
    )


def test_the_default_falls_back_to_a_model_that_was_built(built, ids):
    class WithoutEnriched(Results):
        def table(self, asset):
            table = super().table(asset)
            return table.filter(pl.col("model") != "enriched") if asset == "served_models" else table

    served = ServedSnapshot(WithoutEnriched(Ledger(built), Ledger(built).latest("served_models")))
    assert served.player(ids[0], None).served.model == "context"
    with pytest.raises(UserError, match="only context, performance"):
        served.player(ids[0], "enriched")
