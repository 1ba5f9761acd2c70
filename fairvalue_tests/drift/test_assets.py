from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from fairvalue_assets.drift import assets
from fairvalue_assets.drift.coverage import compare_leagues, compared
from fairvalue_assets.drift.decay import TwoYears, decay_of_one_year
from fairvalue_assets.models.catalogue.context import CONTEXT
from fairvalue_assets.models.rows import CURRENT
from fairvalue_assets.orchestration.decorators import settings_table
from fairvalue_assets.population.checks import PUBLISHED_SETTINGS
from fairvalue_assets.population.football import YEAR
from fairvalue_assets.settings import PopulationSettings, TrainingSettings
from fairvalue_assets.sources.releases import PINNED_DATE
from fairvalue_assets.sources.window import USABLE
from fairvalue_tests.commands import as_json, fairvalue
from fairvalue_tests.fairness.rebuild import rebuild
from fairvalue_tests.tables import population_and_features

CHAIN = [
    assets.reference_population,
    assets.reference_features,
    assets.drift_leagues,
    assets.drift_psi,
    assets.model_decay,
    assets.retraining_decision,
    assets.published_comparison,
]


def rebuild_all(table, **given):
    for step in CHAIN:
        given[step.op.name] = rebuild(step, table, **given)
    return given


def test_the_reference_is_the_population_of_a_year_earlier(table):
    snapshot = table("release")["last_valuation"].item()
    assert table("reference_population")["valuation_date"].max() <= snapshot - YEAR
    assert rebuild(assets.reference_population, table, snapshot=snapshot + YEAR).equals(table("population"))


def test_a_year_like_the_last_has_not_moved_and_inflation_calls_for_retraining(table):
    same = {"reference_population": table("population"), "reference_features": table("player_features")}
    shifts = rebuild(assets.drift_psi, table, **same)
    assert set(shifts["feature"]) == {*table("player_features").columns, "log_value"} - {"player_id"}
    assert shifts["psi"].max() == 0

    inflated = table("population").with_columns(pl.col("market_value_eur") * 20)
    found = rebuild_all(table, population=inflated)
    assert found["model_decay"]["reference_log_rmse"].equals(table("model_decay")["reference_log_rmse"])
    assert found["model_decay"].filter(model="context")["current_log_rmse"].item() == pytest.approx(
        np.log(20), abs=0.5
    )
    assert found["retraining_decision"]["decision"].item() == "RETRAIN"
    assert "log_value" in found["retraining_decision"]["reason"].item()


def test_without_a_reference_year_the_decision_says_why_and_the_rest_finishes(table):
    first = table("release_health").filter(message=USABLE)["first_date"].item()
    cases = {
        "Usable snapshot dates": {"snapshot": first + timedelta(364)},
        "Fewer than 50": {"population_settings": PopulationSettings(min_minutes=50_000)},
    }
    for words, given in cases.items():
        found = rebuild_all(table, **given)
        assert found["drift_psi"].is_empty()
        assert found["retraining_decision"]["decision"].item() == "NOT ASSESSED"
        assert words in found["retraining_decision"]["reason"].item()
        assert found["published_comparison"].filter(result="PSI of age")["ours"].item() is None


def test_a_new_league_is_named_and_its_values_move_nothing(table):
    in_england = pl.col("league") == "GB1"
    early = (pl.col("competition_id") == "GB1") & (pl.col("date") < date(2025, 7, 1))
    new = {"raw_appearances": table("raw_appearances").remove(early)}
    dearer = {
        "population": table("population").with_columns(
            pl.col("market_value_eur") * pl.when(in_england).then(20).otherwise(1)
        ),
        "training_rows_enriched": table("training_rows_enriched").with_columns(
            pl.col("log_value") + pl.when(in_england, CURRENT).then(3).otherwise(0)
        ),
    }
    plain, found = rebuild_all(table, **new), rebuild_all(table, **new, **dearer)
    assert found["model_decay"].height == table("model_decay").height
    for name in ("drift_psi", "model_decay", "retraining_decision"):
        assert found[name].equals(plain[name])
    assert "4 of 5 leagues" in found["retraining_decision"]["reason"].item()
    assert "Left out as new: Premier League." in found["retraining_decision"]["reason"].item()
    assert "as new" in found["published_comparison"].filter(result="PSI of age")["note"].item()


def test_a_league_that_is_gone_is_named_and_is_no_shift(table):
    rest = table("population").filter(pl.col("league") != "GB1")
    same = {"reference_population": table("population"), "reference_features": table("player_features")}
    leagues = rebuild(assets.drift_leagues, table, population=rest)
    shifts = rebuild(assets.drift_psi, table, drift_leagues=leagues, population=rest, **same)
    assert shifts["psi"].max() == 0
    reason = rebuild(assets.retraining_decision, table, drift_leagues=leagues)["reason"].item()
    assert reason.endswith("Left out as gone: Premier League.")


@pytest.mark.parametrize(
    ("first", "last", "left_out"),
    [
        (date(2023, 7, 1), date(2026, 3, 10), None),  # two seasons by the reference date, less the play-offs
        (date(2024, 7, 1), date(2026, 7, 1), "short record"),
        (date(2021, 7, 1), date(2025, 7, 1), "gone"),
    ],
)
def test_a_league_is_compared_only_if_its_record_spans_both_windows(table, first, last, left_out):
    unrecorded = (pl.col("competition_id") == "GB1") & ~pl.col("date").is_between(first, last)
    leagues = rebuild(
        assets.drift_leagues, table, raw_appearances=table("raw_appearances").remove(unrecorded)
    )
    assert leagues.filter(league="GB1")["left_out"].item() == left_out
    assert leagues.remove(league="GB1")["left_out"].is_null().all()


def test_years_with_no_league_in_common_are_not_assessed(table):
    english = pl.col("competition_id") == "GB1"
    found = rebuild_all(
        table,
        population=table("population").filter(league="GB1"),
        raw_appearances=table("raw_appearances").remove(english, pl.col("date") < date(2025, 7, 1)),
    )
    decision = found["retraining_decision"].row(0, named=True)
    assert decision["decision"] == decision["published_decision"] == "NOT ASSESSED"
    assert "as new: Premier League. Left out as gone: Bundesliga, La Liga," in decision["reason"]
    assert found["drift_psi"].is_empty()
    assert found["model_decay"].is_empty()


def test_the_comparison_holds_our_own_results(table):
    ours = dict(table("published_comparison").select("result", "ours").iter_rows())
    assert None not in ours.values()
    assert ours["Players eligible"] == table("population").height
    ridge = table("model_metrics").filter(model="performance", algorithm="ridge")
    assert ours["Model B: log RMSE, ridge"] == ridge["log_rmse"].item()


@pytest.mark.parametrize(
    ("change", "note"),
    [
        ({}, "Like for like"),
        ({"simulated": True}, "simulated"),
        ({"pinned": False}, "another release or date"),
        ({"snapshot": date(2025, 6, 12)}, "another release or date"),
        ({"population_settings": PopulationSettings(league_rule="fixtures")}, "changes league_rule"),
        ({"training_settings": TrainingSettings(trials=3)}, "changes trials"),
    ],
)
def test_only_the_pinned_release_at_its_date_with_defaults_is_like_for_like(table, change, note):
    given = {"snapshot": PINNED_DATE, "population_settings": PUBLISHED_SETTINGS}
    given |= {"training_settings": TrainingSettings(), "pinned": True, "simulated": False} | change
    for name in ("population_settings", "training_settings"):
        given[name] = settings_table(given[name].model_dump(mode="json"))
    given["fairness_settings"] = settings_table({"bootstrap_replicates": 2000})
    given["release"] = table("release").with_columns(
        pinned=given.pop("pinned"), simulated=given.pop("simulated")
    )
    found = rebuild(assets.published_comparison, table, **given)
    alike = dict(found.select("result", "like_for_like").iter_rows())
    assert alike["Players eligible"] == alike["PSI of age"] == (not change)
    assert not any(is_alike for result, is_alike in alike.items() if result.startswith("Model"))
    assert "untuned" in found.filter(result="Model A: decay")["note"].item()
    assert note in found["note"][0]


@pytest.mark.real_data
def test_the_known_answers(shared_data, home_with):
    home = home_with(shared_data / "release-2024")
    fairvalue(home, "run", "--snapshot", "2024-06-12", "--select", "retraining_decision")
    (decision,) = as_json(home, "show", "retraining_decision")
    assert (decision["reference_date"], decision["reference_players"]) == ("2023-06-13", 2366)
    assert (decision["decision"], decision["published_decision"]) == ("NO ACTION", "WARN")
    monitored = {row["feature"]: row["psi"] for row in as_json(home, "show", "drift_psi") if row["monitored"]}
    known = {"age": 0.006, "minutes": 0.030, "goal_contributions_per90": 0.007, "log_value": 0.024}
    assert monitored == pytest.approx(known | {"club_points_per_game": 0.119}, abs=0.001)


@pytest.mark.real_data
def test_seven_new_leagues_call_for_no_retraining(real_tables_2025):
    snapshot = date(2025, 6, 30)
    given = {}
    for day, names in [
        (snapshot, ("population", "player_features")),
        (snapshot - YEAR, ("reference_population", "reference_features")),
    ]:
        given |= zip(names, population_and_features(real_tables_2025, day), strict=True)
    leagues = compare_leagues(
        given["reference_population"], given["population"], real_tables_2025["raw_appearances"], snapshot
    )
    assert set(leagues.filter(left_out="new")["league"]) == {"BE1", "DK1", "GR1", "NL1", "RU1", "SC1", "TR1"}
    assert compared(leagues).height == 6
    assert decay_of_one_year(CONTEXT, TwoYears(leagues, **given), 0)["decay"] < 0.15
