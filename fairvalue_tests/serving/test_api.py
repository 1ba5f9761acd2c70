import io
import re

import polars as pl
import pytest

from fairvalue_assets.serving.api import MOST_PROFILES
from fairvalue_assets.serving.app import MOST_BYTES
from fairvalue_tests.commands import fairvalue
from fairvalue_tests.serving.conftest import MARKUP

PROFILE = {"age": 23, "position": "attack", "minutes": 3600}


def test_a_typed_profile_is_scored_as_typed_and_says_what_was_filled(client):
    answer = client.post("/predict", json=PROFILE | {"goals": 20, "assists_per90": 0.25}).json()
    total = answer["base_log_value"] + sum(one["contribution"] for one in answer["contributions"])
    assert total == pytest.approx(answer["log_value"], abs=1e-4)
    assert (
        answer["inputs"].items() >= {"age": 23, "goals_per90": 0.5, "goal_contributions_per90": 0.75}.items()
    )
    assert "league" in answer["filled"]
    assert not {"age", "goals_per90"} & set(answer["filled"])
    assert "comparable players" in answer["notes"][0]
    assert answer["origin"]["simulated"]


@pytest.mark.parametrize("model", ["context", "performance"])
def test_a_batch_of_the_real_rows_gives_their_served_estimates(client, table, model):
    profiles = table("player_features").drop("player_id").to_dicts()
    scored = client.post("/batch", params={"model": model}, json=profiles).json()["estimates"]
    stored = table("shap_values").filter(model=model, feature="age")["predicted_log_value"]
    assert [one["log_value"] for one in scored] == pytest.approx(stored.to_list())


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"country_of_citizenship": "Ghana"}, "demographic"),
        ({"market_value_eur": 1}, "valuation or fee"),
        ({"minuets": 1}, "Try: minutes"),
        ({"age": 7}, "15"),
        ({"age": "NaN"}, "finite"),
        ({"minutes": True}, "integer"),
        ({"goals_per90": False}, "number"),
        ({"minutes": 10**30}, "less than"),
        ({"appearances": 3}, "do not fit"),
        ({"minutes_last_365": 3601}, "part of minutes"),
        ({"minutes_last_365": 900, "days_since_last_match": 500}, "365 or more"),
        ({"appearances": 40, "minutes_per_appearance": 20}, "minutes over appearances"),
        ({"appearances": 40, "starts": 41}, "do not fit"),
        ({"minutes": 1500, "starts": 75}, "do not fit"),
        ({"appearances": 40, "start_share": 0}, "do not fit"),
        ({"appearances": 60, "days_since_last_match": 700}, "do not fit"),
        ({"minutes_last_365": 3000, "days_since_last_match": 350}, "do not fit"),
        ({"position": "Goalkeeper", "goals": 20}, "outside what the model has seen"),
        ({"red_cards_per90": 2}, "outside what the model has seen"),
        ({"minutes": 15000}, "outside what the model has seen"),
        ({"goals": 3, "goals_per90": 1}, "not both"),
        ({"goals": 0, "assists": 0, "goal_contributions_per90": 1}, "together"),
        ({"sub_position": "Left-Back"}, "is Defender"),
        ({"league": "XX9"}, "no league"),
    ],
)
def test_a_refusal_says_why(client, fields, why):
    for path, body in [("/predict", PROFILE | fields), ("/batch", [PROFILE, PROFILE | fields])]:
        response = client.post(path, json=body)
        assert response.status_code == 422
        assert why in response.json()["detail"][0]["msg"]
        if response.json()["detail"][0]["loc"] == []:
            assert "_" not in response.json()["detail"][0]["msg"]


@pytest.mark.parametrize("body", ['{"age": NaN}', "{", "[]", '{"\\ud800": 1}', '{"league": "\\ud800"}'])
def test_odd_json_is_refused(client, body):
    assert (
        client.post("/predict", content=body, headers={"Content-Type": "application/json"}).status_code == 422
    )


def test_inputs_that_a_model_lacks_or_never_saw_are_noted(client, ids):
    changes = {"club_points_per_game": 1, "age": 45}
    notes = client.post(f"/players/{ids[0]}/what-if?model=performance", json=changes).json()["notes"]
    assert "Model B does not use this input: Club's points a game." in notes
    assert any(note.startswith("Age is outside") for note in notes)


def test_what_an_unused_league_can_still_move_is_noted(client):
    profile = {"age": 25, "position": "Attack", "minutes": 3000, "league": "GB1"}
    for model, is_noted in [("performance", True), ("context", False)]:
        notes = " ".join(client.post("/predict", params={"model": model}, json=profile).json()["notes"])
        assert ("may still move" in notes, "its intervals do too" in notes) == (is_noted, is_noted)


def test_players_are_found_by_how_their_names_begin(client, ids):
    assert [one["player_id"] for one in client.get("/players?q=odeg+CEL").json()["players"]] == ids[:1]
    assert client.get("/players?q=.*").json()["total"] == 0
    assert client.get(f"/players/{10**30}").status_code == 404


def test_names_and_labels_stay_text_in_csv(client, ids):
    found = client.get("/players", params={"q": ids[3], "format": "csv"})
    scored = client.post("/batch?format=csv", json=[PROFILE | {"label": MARKUP}])
    for response, column in [(found, "name"), (scored, "label")]:
        assert pl.read_csv(io.StringIO(response.text)).select(column, "simulated").row(0) == (
            f"'{MARKUP}",
            True,
        )


def test_every_market_value_has_its_date(built, client, table, climber):
    dates = {id_: str(day) for id_, day in table("population").select("player_id", "valuation_date").rows()}
    shown = client.get(f"/players/{climber.player_id}").json()
    found = client.get("/players", params={"q": climber.player_id}).json()["players"]
    lines = fairvalue(built, "player", climber.player_id).stdout.splitlines()
    for one in [shown, *found, *shown["comparables"]]:
        assert one["valuation_date"] == dates[one["player_id"]]
    for one in shown["comparables"]:
        assert one["valuation_date"] in next(line for line in lines if f"({one['player_id']})" in line)
    assert str(table("shortlist")["valuation_date"][0]) in fairvalue(built, "shortlist", "--top", 1).stdout


def test_size_limits(client):
    assert client.post("/batch", content=b" " * (MOST_BYTES + 1)).status_code == 413
    too_many = client.post("/batch", json=[PROFILE] * (MOST_PROFILES + 1))
    assert too_many.status_code == 422
    assert str(MOST_PROFILES) in too_many.text


def test_only_loopback_names_are_served(client):
    assert client.get("/about", headers={"Host": "elsewhere.invalid"}).status_code == 400


def test_the_api_page_lists_every_route_and_names_no_other_host(client):
    page = client.get("/docs").text
    assert all(path in page for path in client.get("/openapi.json").json()["paths"])
    assert not re.search(r"https?://", page + client.get("/").text)


def test_each_question_has_its_default_model_and_every_estimate_has_intervals(client, table, ids):
    player = client.get(f"/players/{ids[0]}").json()
    typed = client.post("/predict", json=PROFILE).json()
    scored = client.post("/batch", json=[PROFILE]).json()["estimates"][0]
    for estimate in [
        player["held_out"],
        player["served"],
        player["comparables"][0]["held_out"],
        typed,
        scored,
    ]:
        narrow, wide = estimate["intervals"]
        assert estimate["model"] == ("context" if estimate in (typed, scored) else "enriched")
        assert (
            wide["low_eur"]
            < narrow["low_eur"]
            < estimate["value_eur"]
            < narrow["high_eur"]
            < wide["high_eur"]
        )
    stored = table("prediction_intervals").filter(player_id=ids[0], model="enriched", level=0.8)
    assert player["held_out"]["intervals"][0]["low_eur"] == round(stored["low_eur"].item())
    assert scored["log_value"] == typed["log_value"]
    assert "club_rating" in client.post("/predict?model=enriched", json=PROFILE).json()["filled"]
    steps = sum(step["contribution"] for step in typed["waterfall"])
    assert typed["base_log_value"] + steps == pytest.approx(typed["log_value"])


def test_intervals_widen_only_for_what_was_not_typed(client, table, ids):
    def width(path, body):
        narrow = client.post(f"{path}?model=context", json=body).json()["intervals"][0]
        return narrow["high_eur"] / narrow["low_eur"]

    his = table("player_features").drop("player_id").row(0, named=True)
    his_own = width(f"/players/{ids[0]}/what-if", {})
    assert width("/predict", his) == pytest.approx(his_own, rel=1e-4)
    assert width("/predict", {name: his[name] for name in PROFILE}) > 1.2 * his_own
