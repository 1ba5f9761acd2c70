import re
from math import ceil

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairvalue_assets.features.enriched_schemas import ClubStanding, Squad
from fairvalue_assets.features.schemas import PlayerFeaturesSchema


def what_if(client, player_id, **changes):
    return client.post(f"/players/{player_id}/what-if", json=changes).json()


def scored(answer):
    return {one["feature"]: one["value"] for one in answer["contributions"]}


def assert_is_true(reason, changes, his, population):
    """The refusal names what was sent, and what it says of that holds."""

    def sent(**named):
        return all(changes.get(name, value) == value for name, value in named.items())

    def numbers(pattern):
        found = re.match(pattern, reason)
        return found and [number and float(number) for number in found.groups()]

    if found := numbers(r"(\d+) starts(?: in (\d+) appearances)? do not fit (\d+) minutes"):
        starts, games, minutes = found
        assert sent(starts=starts, appearances=games, minutes=minutes)
        too_few = minutes < max(45 * starts, games or 0)
        too_many = games and minutes > 90 * starts + 60 * (games - starts)
        assert too_few or too_many or (games and starts > games)
    elif found := numbers(r"(\d+) appearances do not fit two years whose last (\d+) days had none"):
        games, idle = found
        assert sent(appearances=games, days_since_last_match=idle)
        assert 3 * (games - 1) + idle >= 730
    elif found := numbers(r"(\d+) minutes, \d+ of them in the last 365 days and none in the last (\d+),"):
        minutes, idle = found
        assert sent(minutes=minutes, days_since_last_match=idle)
        assert minutes > 90 * ceil((730 - idle) / 3)
    elif found := numbers(r"A rate of ([\d.]+) goals per 90 minutes is outside"):
        peers = population.filter(position=changes.get("position", his["position"]))
        assert "goals" in changes
        assert found[0] > 1.5 * peers["goals_per90"].max()
    else:
        pytest.fail(f"{changes} gives no ground for: {reason}")


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"goals": 3, "goals_per90": 0.2}, "Give goals or goals per 90, not both"),
        ({"position": "Attack", "sub_position": "Centre-Back"}, "The position of a Centre-Back is Defender"),
        ({"minutes": 900, "appearances": 10, "minutes_per_appearance": 45}, "over appearances, here 90.0"),
        ({"minutes": 900, "appearances": 10, "starts": 11}, "11 starts in 10 appearances do not fit 900"),
        ({"minutes": 400, "starts": 10}, "10 starts do not fit 400 minutes"),
        ({"minutes": 900, "minutes_last_365": 901}, "part of minutes, so at most 900"),
        ({"minutes_last_365": 90, "days_since_last_match": 400}, "zero when days since last match are 365"),
        ({"minutes_last_365": 0, "days_since_last_match": 10}, "zero when days since last match are 365"),
        ({"appearances": 30, "days_since_last_match": 700}, "30 appearances do not fit two years"),
        ({"minutes": 2000, "minutes_last_365": 1500, "days_since_last_match": 360}, "a game every 3 days"),
        ({"goals_per90": 0.2, "assists_per90": 0.1, "goal_contributions_per90": 1}, "together, here 0.30"),
        ({"minutes": 3000, "goals": 150}, "A rate of 4.50 goals per 90 minutes is outside"),
        ({"league": "Eliteserien"}, "The models know no league"),
    ],
)
def test_an_impossible_what_if_is_refused_for_its_own_reason(client, climber, changes, reason):
    assert reason in what_if(client, climber.player_id, **changes)["detail"][0]["msg"]


@pytest.mark.parametrize(
    "changes",
    [
        {"minutes": 450, "appearances": 10, "starts": 10},
        {"minutes": 900, "appearances": 10, "starts": 10},
        {"minutes": 600, "appearances": 10, "starts": 0},
        {"minutes": 900, "minutes_last_365": 900},
        {"minutes": 900, "appearances": 10, "days_since_last_match": 700},
    ],
)
def test_a_what_if_that_is_only_just_possible_is_not_refused(client, climber, changes):
    answer = what_if(client, climber.player_id, **changes)
    assert "detail" not in answer, answer["detail"]
    assert changes.items() <= (answer["inputs"] | answer["totals"]).items()


@given(
    st.fixed_dictionaries(
        {},
        optional={
            "minutes": st.integers(1, 6000),
            "appearances": st.integers(1, 80),
            "goals": st.integers(0, 10),
            "starts": st.integers(0, 60),
            "days_since_last_match": st.integers(0, 729),
            "position": st.sampled_from(["Attack", "Midfield"]),
        },
    )
)
def test_a_what_if_is_refused_for_a_true_reason_or_leaves_a_possible_record(client, table, climber, changes):
    answer = what_if(client, climber.player_id, **changes)
    if "detail" in answer:
        assert len(changes) > 1 or "days_since_last_match" in changes
        assert_is_true(answer["detail"][0]["msg"], changes, climber.served.inputs, table("player_features"))
        return
    inputs = answer["inputs"]
    minutes, games, idle = inputs["minutes"], inputs["appearances"], inputs["days_since_last_match"]
    PlayerFeaturesSchema.conform(pl.DataFrame([{"player_id": 1, **inputs}]))
    assert all(inputs.get(name, value) == value for name, value in changes.items())
    assert inputs["minutes_per_appearance"] == minutes / games
    assert inputs["goal_contributions_per90"] == pytest.approx(
        inputs["goals_per90"] + inputs["assists_per90"]
    )
    assert 45 * inputs["start_share"] * games - 1 <= minutes <= 120 * games
    assert games <= (730 - idle) / 3 + 1
    assert inputs["minutes_last_365"] <= minutes
    assert (inputs["minutes_last_365"] == 0) == (idle >= 365)


@pytest.mark.parametrize("model", ["enriched", "context"])
def test_no_real_player_is_refused(client, table, model):
    features = table("player_features")
    as_totals = features.with_columns(
        goals=(pl.col("goals_per90") * pl.col("minutes") / 90).round(),
        starts=(pl.col("start_share") * pl.col("appearances")).round(),
    ).drop("goals_per90", "start_share")
    for profiles in (features, as_totals, features.select("player_id", "age", "position", "minutes")):
        response = client.post(f"/batch?model={model}", json=profiles.drop("player_id").to_dicts())
        assert response.status_code == 200, response.text


def test_a_player_s_own_inputs_change_nothing(client, climber):
    assert (
        what_if(client, climber.player_id, **climber.served.inputs)["log_value"] == climber.served.log_value
    )


def test_another_league_means_a_real_club_of_it(client, table, climber):
    others = table("enriched_features").filter(pl.col("league") != climber.league)
    league, club = others["league"][0], [*ClubStanding.dtypes(), *Squad.dtypes(), "club_points_per_game"]
    answer = what_if(client, climber.player_id, league=league)
    inputs = scored(answer)
    assert tuple(inputs[name] for name in club) in others.filter(league=league).select(club).rows()
    assert inputs["tenure_years"] == inputs["current_club_minute_share"] == 0
    assert answer["notes"][0].startswith("He joins")


def test_inputs_that_add_up_to_nobody_are_refused(client, table):
    best = table("shap_values").filter(model="enriched").sort("predicted_log_value")["player_id"][-1]
    top = table("player_features").filter(position="Attack").max().row(0, named=True)
    changes = {name: top[name] for name in ("goals_per90", "assists_per90", "minutes")}
    answer = what_if(client, best, position="Attack", age=23, club_points_per_game=3, **changes)
    assert "dearest real player" in answer["detail"][0]["msg"]


def test_a_goalkeeper_is_given_a_goalkeeper_s_goals(client, table, climber):
    most = table("player_features").filter(position="Goalkeeper")["goals_per90"].max()
    typed = {"age": 24, "minutes": 3000, "position": None, "sub_position": "Goalkeeper"}
    moved = what_if(client, climber.player_id, sub_position="Goalkeeper")
    for answer in (client.post("/predict", json=typed).json(), moved):
        assert answer["inputs"]["position"] == "Goalkeeper"
        assert answer["inputs"]["goals_per90"] <= most < climber.served.inputs["goals_per90"]


def test_enriched_inputs_follow_a_what_if(client, climber):
    his = scored(climber.served.model_dump())
    weaker = scored(what_if(client, climber.player_id, club_points_per_game=0.3))
    goalless = scored(what_if(client, climber.player_id, goals=0))
    assert weaker["club_rating"] < his["club_rating"] == goalless["club_rating"]
    assert goalless["goals_per90_540d"] < his["goals_per90_540d"]


@pytest.mark.parametrize("model", ["enriched", "context"])
def test_a_route_reaches_its_tier_when_it_is_sent_back(client, ids, model):
    profile = {"age": 24, "position": "Attack", "minutes": 2500}
    asked = [("/predict", profile | more) for more in ({}, {"goals_per90": 0.1}, {"age": 30, "goals": 2})]
    asked += [("/predict", profile | {"age": age, "goals": 3, "assists": 1}) for age in (20, 22, 26, 28)]
    asked += [(f"/players/{id_}/what-if", {"assists": 1}) for id_ in ids[:20]]
    reached = set()
    for path, body in asked:
        before = client.post(f"{path}?model={model}&route=true", json=body).json()
        if (route := before["route"])["found"]:
            after = client.post(f"{path}?model={model}", json=body | route["changes"]).json()
            assert (after["tier"], after["value_eur"]) == (route["to_tier"], route["value_eur"])
            assert after["tier"] != before["tier"]
            if "minutes" not in route["changes"]:
                was = before["inputs"] | before["totals"]
                assert all(value > was[name] for name, value in route["changes"].items())
            reached.add(path == "/predict")
    assert reached == {True, False}


def test_a_league_may_be_given_by_name(client, ids):
    by_code, by_name = (what_if(client, ids[0], league=league) for league in ("es1", " LaLiga"))
    assert by_name == by_code
    assert by_name["inputs"]["league"] == "ES1"
