"""Today's estimates: squads, movers, histories, and players outside the population."""

import io
from math import exp

import polars as pl
import pytest
from fastapi.testclient import TestClient

from fairvalue_assets import notebook
from fairvalue_assets.cli.figures_text import move_text
from fairvalue_assets.errors import UserError
from fairvalue_assets.fairness.use import USE
from fairvalue_assets.league_names import LEAGUE_COUNTRIES
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.serving.app import create_app
from fairvalue_assets.serving.directory import PlayerDirectory
from fairvalue_assets.serving.history import note_on
from fairvalue_assets.serving.names import NameIndex
from fairvalue_assets.serving.served_snapshot import ServedSnapshot
from fairvalue_tests.commands import as_json, fairvalue

pytestmark = pytest.mark.filterwarnings("ignore:.*simulated data")


def opened(built, without=()):
    class Tables(Results):
        def optional(self, asset):
            return None if asset in without else super().optional(asset)

    return ServedSnapshot(Tables(Ledger(built), Ledger(built).latest("served_models")))


@pytest.fixture(scope="module")
def star(table):
    return table("current_estimates").sort("last_value_eur", nulls_last=False).row(-1, named=True)


def test_a_squad_is_the_stored_one_in_every_interface(built, table, star):
    squad = notebook.players(star["club"].upper(), home=built.folder)
    stored = table("current_estimates").filter(club_id=star["club_id"])
    shared = [name for name in stored.columns if name in squad]
    assert squad[shared].sort("player_id").equals(stored[shared].sort("player_id"))
    assert set(squad["use"]) == {USE}

    as_csv = fairvalue(built, "players", "--club", star["club_id"], "--format", "csv").stdout
    assert pl.read_csv(io.StringIO(as_csv), schema=squad.schema).equals(squad)
    client = TestClient(create_app(opened(built)), base_url="http://127.0.0.1")
    answer = client.get("/estimates", params={"club": star["club"]}).json()
    assert [one["blind_eur"] for one in answer["players"]] == squad["blind_eur"].to_list()
    text = fairvalue(built, "players", "--club", star["club"]).stdout
    for words in (star["name"], star["league_name"], str(star["last_valued_on"]), "SIMULATED", USE):
        assert words in text


def test_a_league_is_given_by_code_name_or_country(built, table, star):
    code = star["league"]
    for typed in (code.lower(), star["league_name"].upper(), LEAGUE_COUNTRIES[code]):
        found = notebook.players(league=typed, home=built.folder)
        assert set(found["player_id"]) == set(table("current_estimates").filter(league=code)["player_id"])
    assert star["league_name"] in fairvalue(built, "players", "--league", "Moon", fails=True).stderr


def test_movers_are_the_largest_expected_moves(built, table):
    moves = table("current_estimates").select(pl.col("tracker_eur") - pl.col("last_value_eur")).to_series()
    listed = as_json(built, "players", "--movers", "--top", 10)
    assert [abs(one["move_eur"]) for one in listed] == moves.abs().drop_nulls().sort().to_list()[:-11:-1]
    for one in listed:
        assert one["move_percent"] == pytest.approx(
            100 * (one["tracker_eur"] / one["last_value_eur"] - 1), abs=0.06
        )


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("barcelona", 1),
        ("espanyol", 2),
        ("man city", 3),
        ("4", 4),
        ("Man Utd", 4),
        ("Manchester City FC", 3),
        ("psg", 6),
        ("atletico", 5),
        ("manchester", "2 clubs match"),
        ("barcelnoa", "Did you mean"),
        ("", "No club"),
    ],
)
def test_a_club_is_found_as_fans_type_it_and_never_guessed(typed, meant):
    names = [
        "FC Barcelona",
        "RCD Espanyol Barcelona",
        "Manchester City",
        "Manchester United",
        "Atlético de Madrid",
        "Paris Saint-Germain",
    ]

    class Clubs(PlayerDirectory):
        clubs = NameIndex(
            pl.DataFrame({"club_id": range(1, 7), "name": names, "league_name": "A league"}), "club_id"
        )

    if isinstance(meant, int):
        assert Clubs(None).identify_club(typed) == meant
    else:
        with pytest.raises(UserError, match=meant):
            Clubs(None).identify_club(typed)


def test_history_is_the_panel_then_today(built, table, star):
    history = notebook.player_history(star["player_id"], home=built.folder)
    panel = table("panel_residuals").filter(player_id=star["player_id"]).sort("valuation_date")
    valued = table("raw_player_valuations").filter(player_id=star["player_id"])
    tracked = table("tracker_estimates").filter("on_the_day", player_id=star["player_id"])
    *earlier, today = history.to_dicts()
    assert [one["date"] for one in earlier] == panel["valuation_date"].to_list()
    assert history["tracker_eur"].count() > 1
    for one, log in zip(earlier, panel["predicted_log_value"], strict=True):
        assert one["market_value_eur"] == valued.filter(date=one["date"])["market_value_in_eur"].item()
        assert one["blind_eur"] == round(exp(log))
        assert one["tracker_eur"] == tracked.filter(valuation_date=one["date"])["tracker_eur"].first()
    assert (today["date"], today["market_value_eur"]) == (star["as_of"], None)
    assert (today["blind_eur"], today["tracker_eur"]) == (star["blind_eur"], star["tracker_eur"])
    text = fairvalue(built, "player", star["player_id"], "--history").stdout
    assert all(words in text for words in (str(earlier[0]["date"]), star["club"], star["league_name"], USE))


def test_someone_playing_outside_the_population_is_answered(built, table):
    outside = table("current_estimates").join(table("population"), on="player_id", how="anti")
    his = outside.sort("last_valued_on").row(0, named=True)
    shown = as_json(built, "player", his["player_id"], "--what-if", "age=30")
    assert (shown["held_out"], shown["club"]) == (None, his["club"])
    assert (shown["market_value_eur"], shown["today"]["blind_eur"]) == (
        his["last_value_eur"],
        his["blind_eur"],
    )
    assert (
        shown["served"]["inputs"]["minutes"]
        == table("current_features").filter(player_id=his["player_id"])["minutes"].item()
    )
    assert shown["what_if"]["inputs"]["age"] == 30
    assert (shown["blind"]["value_eur"], shown["blind"]["as_of"]) == (his["blind_eur"], str(his["as_of"]))
    assert "outside the study's population: " in fairvalue(built, "player", his["player_id"]).stdout


def test_a_history_says_when_it_lacks_his_last_valuation(served, star):
    assert served.history(star["player_id"]).note is None
    moments = served.moments(star["player_id"], None)
    valued_since = {"valuation_date": star["as_of"]}
    assert f"on {star['as_of']}, is left out" in note_on(moments, served.results, "enriched", valued_since)


def test_someone_from_another_league_is_told_why_he_has_no_estimate_today_either(served):
    absent = served.directory.players.filter(pl.col("league_today").is_null()).drop_nulls("excluded_at")
    says_so = absent["no_estimate_because"].str.ends_with("nor as playing enough in one now")
    assert says_so.any()
    assert says_so.equals(absent["excluded_at"] == "in_covered_league")


def test_a_move_is_rounded_once():
    assert (move_text(746, 10_000), move_text(-854, 10_000), move_text(None, 10_000)) == ("+7%", "-9%", "")


def test_results_without_today_s_tables_serve_the_rest_and_say_what_a_run_adds(built, ids, star):
    lacking = (
        "current_estimates",
        "current_features",
        "last_sightings",
        "panel_residuals",
        "tracker_estimates",
    )
    older = opened(built, lacking)
    client = TestClient(create_app(older), base_url="http://127.0.0.1")
    player = client.get(f"/players/{ids[0]}").json()
    assert player["served"] == opened(built).player(ids[0], None).served.model_dump(mode="json")
    assert player["blind"]["value_eur"] == player["held_out"]["value_eur"]
    assert (
        older.directory.listed(ids[0])["whereabouts"] == opened(built).directory.listed(ids[0])["whereabouts"]
    )
    assert client.get("/players", params={"q": star["club"]}).json()["clubs"][0]["name"] == star["club"]
    history, refusal = client.get(f"/players/{ids[0]}/history").json(), client.get("/estimates").json()
    for said in (player["note"], history["note"], refusal["detail"][0]["msg"]):
        assert "`fairvalue run` adds" in said
