"""A player's market value, our guess at the next, and what his record alone is worth."""

from datetime import timedelta
from math import exp

import polars as pl
import pytest

from fairvalue_assets.formatting import euros
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.models.fitted import Fitted
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.serving.served_snapshot import ServedSnapshot
from fairvalue_tests.commands import as_json, fairvalue

MODELS = ["enriched", "context", "performance"]


def ends(estimate):
    return [end for one in estimate.intervals for end in (one.low_eur, one.high_eur)]


def figures(text):
    """The value and the rest of the line, for each of the three figures that `player` leads with."""
    lines = text.split("\n\n")[1].splitlines()
    return {line[:12].strip(): line[12:].split() for line in lines}


def test_the_explained_estimate_is_the_stored_blind_one_and_its_reasons_add_up_to_it(served, table):
    for stored in table("current_estimates").group_by("blind_fold").head(3).to_dicts():
        blind = served.overview(stored["player_id"], None).blind
        assert (blind.value_eur, blind.as_of) == (stored["blind_eur"], stored["as_of"])
        assert ends(blind) == [
            stored[f"blind_{end}_{level}_eur"] for level in (80, 90) for end in ("low", "high")
        ]
        for steps in (blind.waterfall, blind.contributions):
            total = blind.base_log_value + sum(step.contribution for step in steps)
            assert round(exp(total)) == blind.value_eur


@pytest.mark.parametrize("model", MODELS)
def test_a_model_changes_his_record_s_worth_everywhere_and_nothing_else(built, client, table, climber, model):
    id_, chosen = climber.player_id, {"model": model}
    fold = table("fold_assignments").filter(player_id=id_)["fold"].item()
    algorithm = table("served_models").filter(**chosen)["algorithm"].item()
    fit = Fitted.load(table(f"cv_models_{model}").filter(fold=fold, algorithm=algorithm).row(0, named=True))
    expected = round(exp(fit.predict(table("current_features").filter(player_id=id_))[0]))

    player = client.get(f"/players/{id_}", params=chosen).json()
    squad = client.get("/estimates", params=chosen | {"club": climber.today.club_id}).json()["players"]
    *_, valued, now = client.get(f"/players/{id_}/history", params=chosen).json()["moments"]
    assert player["today"] in squad
    assert player["blind"]["value_eur"] == player["today"]["blind_eur"] == now["blind_eur"] == expected
    assert player["blind"]["intervals"][0]["low_eur"] == player["today"]["blind_low_80_eur"]
    assert valued["blind_eur"] == player["held_out"]["value_eur"]
    assert player["today"]["tracker_eur"] == climber.today.tracker_eur
    for unchanged in ({}, player["blind"]["inputs"]):
        asked = client.post(f"/players/{id_}/what-if", params=chosen | {"estimate": "blind"}, json=unchanged)
        for part in ("value_eur", "intervals", "waterfall", "as_of"):
            assert asked.json()[part] == player["blind"][part]
    listed = as_json(built, "players", "--club", climber.today.club_id, "--model", model)
    assert [one["blind_eur"] for one in listed] == [one["blind_eur"] for one in squad]


def test_the_text_leads_with_three_dated_figures_and_explains_the_third(built, climber):
    text, today = fairvalue(built, "player", climber.player_id).stdout, climber.today
    market, next_value, record = figures(text).values()
    assert market[:3] == [euros(climber.market_value_eur), "on", str(climber.valuation_date)]
    assert next_value[:4] == [euros(today.tracker_eur), "as", "of", str(today.as_of)]
    assert record[:4] == [euros(today.blind_eur), "as", "of", str(today.as_of)]
    assert f"Why his record is worth {euros(today.blind_eur)}" in text
    assert climber.blind.route.summary in text


def test_a_player_who_is_no_longer_playing_is_answered_as_of_his_valuation(built, climber, monkeypatch):
    gone, stored = climber.player_id, Results.optional

    def without_him_today(results, asset):
        table = stored(results, asset)
        return table.remove(player_id=gone) if asset.startswith("current_") else table

    monkeypatch.setattr(Results, "optional", without_him_today)
    player = ServedSnapshot.open(Ledger(built)).player(gone, None)
    assert (player.today, player.club_today, player.blind.as_of) == (None, None, player.valuation_date)
    assert player.blind.log_value == pytest.approx(player.held_out.log_value, abs=1e-9)
    assert ends(player.blind) == ends(player.held_out)
    text = fairvalue(built, "player", gone).stdout
    assert figures(text)["Next value"] == ["none"]
    assert player.whereabouts in text.splitlines()[0]
    assert f"his record is as of {player.valuation_date}" in text


def test_a_long_absence_is_told_in_the_list_the_search_and_the_answer(built, client, table):
    absent = table("current_features").sort("days_since_last_match").row(-1, named=True)
    his = table("current_estimates").filter(player_id=absent["player_id"]).row(0, named=True)
    last_game = str(his["as_of"] - timedelta(days=absent["days_since_last_match"]))
    squad = fairvalue(built, "players", "--club", his["club_id"]).stdout.splitlines()
    (found,) = client.get("/players", params={"q": his["player_id"]}).json()["players"]
    assert last_game in next(line for line in squad if line.startswith(his["name"]))
    assert (found["last_played_on"], found["club_today"]) == (last_game, his["club"])
    assert "last seen" in found["whereabouts"]
    assert (
        f"No game of his is on record since {last_game}"
        in fairvalue(built, "player", his["player_id"]).stdout
    )


def test_a_transfer_is_to_a_named_club_as_it_stands_at_the_snapshot(client, table, climber):
    playing = table("current_estimates").join(table("current_features").drop("league"), on="player_id")
    league = playing.filter(pl.col("league") != climber.today.league)["league"][0]
    path = f"/players/{climber.player_id}/what-if?estimate=blind"
    moved = client.post(path, json={"league": league}).json()
    clubs = playing.filter(league=league).select("club", "club_points_per_game").unique()
    assert (moved["joins"], moved["inputs"]["club_points_per_game"]) in clubs.rows()
    assert client.post(path, json={"age": 30}).json()["joins"] is None
