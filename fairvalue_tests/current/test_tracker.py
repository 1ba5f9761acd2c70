"""The tracker: its features, that it never looks ahead, and where it may not appear."""

from dataclasses import fields, replace
from datetime import date
from math import log

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import mean_absolute_error, root_mean_squared_error

from fairvalue_assets.current import assets
from fairvalue_assets.current.schemas import CurrentPlayersSchema, TrackerEstimatesSchema
from fairvalue_assets.definitions import CALCULATIONS
from fairvalue_assets.errors import UserError
from fairvalue_assets.features.assets import club_ratings
from fairvalue_assets.features.playing import Matches
from fairvalue_assets.models.registry import CATALOGUE, MODELS, TRACKER, by_preference
from fairvalue_assets.population.eligibility import select_eligible
from fairvalue_assets.population.football import club_appearances
from fairvalue_assets.settings import MODEL_NAMES, SeedSettings, parse_settings
from fairvalue_assets.store.home import Home
from fairvalue_assets.store.records import Ledger
from fairvalue_tests.commands import fairvalue
from fairvalue_tests.graph import ancestors
from fairvalue_tests.tables import bundle, edited_release, eligibility_at

TODAY = pl.col("valuation_date").is_null()


def test_features_are_those_counted_by_hand_from_the_raw_tables(table):
    rows = table("tracker_features").filter(pl.col("valuations") > 1)
    for row in rows.sample(40, seed=0).to_dicts():
        his = {"player_id": row["player_id"]}
        earlier = pl.col("date") < row["as_of"] if row["on_the_day"] else pl.col("date") <= row["as_of"]
        values = table("raw_player_valuations").filter(earlier, pl.col("market_value_in_eur") > 0, **his)
        *_, (_, before), (day, last) = values.select("date", "market_value_in_eur").rows()
        since = pl.col("date").is_between(day, row["as_of"], closed="right")
        games = club_appearances(table("raw_appearances")).filter(since, **his)
        expected = {
            "last_value_eur": last,
            "last_valuation_change": log(last / before),
            "below_peak_valuation": log(values["market_value_in_eur"].max() / last),
            "valuations": values.height,
            "days_since_valuation": (row["as_of"] - day).days,
            "minutes_since": games["minutes_played"].sum(),
        }
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_no_estimate_or_interval_owes_anything_to_a_value_after_its_cut(table):
    cut, snapshot = table("tracker_models")["cut"][-2:]
    dearer = table("tracker_features").with_columns(
        pl.when(pl.col("valued_on") > cut)
        .then(3 * pl.col("value_eur"))
        .otherwise("value_eur")
        .alias("value_eur")
    )
    updates = assets.tracker_models(dearer, snapshot, SeedSettings())
    again = TrackerEstimatesSchema.conform(assets.tracker_estimates(dearer, updates, SeedSettings()))
    before, again = (one.drop("market_value_eur") for one in (table("tracker_estimates"), again))
    assert before.filter(cut=cut)["tracker_low_90_eur"].count() > 100
    assert_frame_equal(before.filter(~TODAY), again.filter(~TODAY))
    assert not before.filter(TODAY).equals(again.filter(TODAY))


def test_deleting_everything_after_the_snapshot_changes_no_estimate(small_release, tmp_path):
    day = "2026-02-10"

    def until(column):
        return lambda rows: rows.filter(pl.col(column).str.head(10) <= day)

    dated = dict.fromkeys(("appearances", "games", "game_events", "player_valuations"), until("date"))
    cut_short = edited_release(small_release, tmp_path / "short", transfers=until("transfer_date"), **dated)
    last_day = max(pl.read_csv(cut_short / f"{name}.csv.gz")["date"].max() for name in dated)
    found = []
    for source in (small_release, cut_short):
        home = Home.open(tmp_path / f"home{len(found)}")
        (home.folder / "settings.toml").write_text('models = ["enriched", "tracker"]\nearlier_snapshots = 1')
        fairvalue(home, "run", "--source", source, "--snapshot", last_day, "--select", "current_estimates")
        found.append(Ledger(home).table(Ledger(home).latest("current_estimates")))
    assert found[0]["tracker_low_90_eur"].count() > 100
    assert_frame_equal(*found)


def test_the_backtest_scores_the_panel_and_beats_carrying_forward(table):
    last = table("tracker_backtest").row(-1, named=True)
    tested = table("tracker_estimates").filter("in_panel", "on_the_day", cut=last["cut"])
    panel = table("population").filter(pl.col("valuation_date") > last["cut"])
    valued_before = table("raw_player_valuations").filter(pl.col("date") <= last["cut"])
    assert set(tested["player_id"]) >= set(panel["player_id"]) & set(valued_before["player_id"])
    actual, tracked, carried = np.log(
        tested.select("market_value_eur", "tracker_eur", "last_value_eur").to_numpy()
    ).T
    assert last["log_rmse"] == pytest.approx(root_mean_squared_error(actual, tracked))
    assert last["carried_log_mae"] == pytest.approx(mean_absolute_error(actual, carried))
    assert last["log_rmse"] < last["carried_log_rmse"]
    assert 0.8 < last["coverage_90"] < 0.98


def test_shap_values_add_up_to_todays_estimate_inside_its_intervals(table):
    totals = (
        table("tracker_shap").group_by("player_id").agg(total=pl.sum("contribution") + pl.first("base_value"))
    )
    today = table("current_estimates").drop_nulls("last_value_eur").join(totals, on="player_id", how="left")
    assert today["total"].exp().to_numpy() == pytest.approx(today["tracker_eur"].to_numpy(), rel=1e-4)
    ends = today.select(f"tracker_{end}eur" for end in ("low_90_", "low_80_", "", "high_80_", "high_90_"))
    assert (np.diff(ends.to_numpy()) > 0).all()


def test_a_player_never_valued_has_a_blind_estimate_alone(table):
    player = table("current_players")["player_id"][0]
    tables = {name: table(name) for name in assets.tracker_features.calculation.inputs}
    tables["raw_player_valuations"] = tables["raw_player_valuations"].filter(pl.col("player_id") != player)
    matches = Matches(**{part.name: tables.pop(part.name) for part in fields(Matches)})
    rows = assets.tracker_features(matches=matches, **tables)
    tracked = assets.tracker_estimates(rows, table("tracker_models"), SeedSettings())
    estimates = assets.current_estimates(
        table("current_players"), table("blind_estimates"), tracked, table("raw_players"), table("raw_clubs")
    )
    assert estimates.filter(pl.col("tracker_eur").is_null(), player_id=player)["blind_eur"].item() > 0


def test_it_is_in_no_table_of_the_blind_models_and_is_no_ancestor_of_one(table):
    assert list(MODELS) == [name for name in CATALOGUE if name != "tracker"]
    assert set(MODELS) == set(MODEL_NAMES)
    assert by_preference(["tracker", "performance"], "known players") == ["performance"]
    for asset, step in CALCULATIONS.items():
        if step.contract and {"model", "blind_model"} & set(step.contract.dtypes()):
            assert ("tracker_features" in ancestors(asset)) == (
                asset in ("tracker_shap", "current_estimates")
            ), asset


@pytest.mark.parametrize("change", [{"audited": True}, {"default_for": "known players"}])
def test_it_can_be_neither_audited_nor_a_default(change):
    with pytest.raises(UserError, match="sees earlier values"):
        replace(TRACKER, **change)


def test_it_cannot_be_the_only_model():
    with pytest.raises(UserError, match="beside a blind model"):
        parse_settings({"models": "tracker"})


@pytest.mark.real_data
def test_on_real_valuations_it_beats_carrying_forward_by_a_quarter(real_tables):
    day, tables, matches = date(2023, 6, 30), real_tables, bundle(Matches, real_tables)
    days = [day, date(2022, 12, 31), date(2022, 6, 30), date(2021, 12, 31), date(2021, 6, 30)]
    now, *earlier = (select_eligible(eligibility_at(tables, one)) for one in days)
    ratings = club_ratings(*(tables[name] for name in club_ratings.calculation.inputs))
    today, chosen = CurrentPlayersSchema.no_rows(), pl.DataFrame({"asset": ["tracker_features"]})
    rows = assets.tracker_features(
        today, now, pl.concat(earlier), tables["raw_player_valuations"], matches, ratings, chosen
    )
    estimates = assets.tracker_estimates(
        rows, assets.tracker_models(rows, day, SeedSettings()), SeedSettings()
    )
    assert assets.tracker_backtest(estimates).filter(cut=days[1])["rmse_ratio"].item() < 0.75
