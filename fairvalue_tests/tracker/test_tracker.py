"""The tracker: its features, that it never looks ahead, and where it may not appear."""

from dataclasses import fields, replace
from datetime import date, timedelta
from math import log

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import mean_absolute_error, root_mean_squared_error

from fairvalue_assets.definitions import CALCULATIONS
from fairvalue_assets.errors import UserError
from fairvalue_assets.features.assets import club_ratings
from fairvalue_assets.features.playing import Matches
from fairvalue_assets.models.catalogue.tracker import TRACKER
from fairvalue_assets.models.registry import MODELS, by_preference
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.population.eligibility import select_eligible
from fairvalue_assets.population.football import club_appearances
from fairvalue_assets.settings import MODEL_NAMES, SeedSettings, parse_settings
from fairvalue_assets.threads import one_blas_thread
from fairvalue_assets.tracker import assets
from fairvalue_assets.tracker.schemas import CurrentPlayersSchema, TrackerEstimatesSchema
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
        games = club_appearances(table("raw_appearances")).filter(pl.col("date") <= row["as_of"], **his)
        since, then = (
            games.filter((pl.col("date") > day) == after)["minutes_played"] for after in (True, False)
        )
        weight = 0.5 ** ((row["as_of"] - games["date"]).dt.total_days() / 45)
        moved = values.filter(pl.col("market_value_in_eur").diff().ne_missing(0))
        expected = {
            "last_value_eur": last,
            "last_valuation_change": log(last / before),
            "below_peak_valuation": log(values["market_value_in_eur"].max() / last),
            "valuations": values.height,
            "days_since_valuation": (row["as_of"] - day).days,
            "days_since_valuation_change": (row["as_of"] - moved["date"].max()).days,
            "experience_gain": since.sum() / (then.sum() + 900),
            "recent_goals_per90": weight.dot(games["goals"]) / (weight.dot(games["minutes_played"]) / 90 + 3),
        }
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-6)


def tracked_with(table, chosen, value):
    rows = table("tracker_features").with_columns(
        value_eur=pl.when(chosen).then(value).otherwise("value_eur")
    )
    with one_blas_thread():
        updates = assets.tracker_models(rows, table("tracker_models")["cut"][-1], SeedSettings())
        found = TrackerEstimatesSchema.conform(assets.tracker_estimates(rows, updates, SeedSettings()))
    return found.drop("market_value_eur")


def test_an_estimate_owes_nothing_to_a_value_after_its_cut_nor_an_interval_to_one_from_its_day_on(table):
    before, cut = table("tracker_estimates").drop("market_value_eur"), table("tracker_models")["cut"][-2]
    days = before.filter("on_the_day", cut=cut)["as_of"].sort()
    day = days[len(days) // 2]
    again = tracked_with(table, pl.col("valued_on") >= day, 3 * pl.col("value_eur"))
    by_then, later = (pl.col("as_of") <= day) & ~TODAY, (pl.col("as_of") > day) & pl.col("on_the_day")
    assert before.filter(by_then, cut=cut)["tracker_low_90_eur"].count() > 100
    assert_frame_equal(before.filter(by_then), again.filter(by_then))
    assert before.filter(later)["tracker_eur"].equals(again.filter(later)["tracker_eur"])
    assert (
        again.filter(later)["tracker_high_90_eur"].sum() > before.filter(later)["tracker_high_90_eur"].sum()
    )
    assert not before.filter(TODAY)["tracker_eur"].equals(again.filter(TODAY)["tracker_eur"])


def test_a_day_on_which_every_value_was_cut_teaches_nothing(table):
    rows, snapshot = table("tracker_features"), table("tracker_models")["cut"][-1]
    day = snapshot - timedelta(400)
    rows = rows.filter(pl.col("valued_on").ne_missing(day))
    slashed = rows.filter("on_the_day").head(200)
    slashed = slashed.with_columns(as_of=day, valued_on=day, value_eur=pl.col("last_value_eur") // 2)
    without, with_it, with_half = (
        assets.tracker_models(pl.concat([rows, slashed.head(count)]), snapshot, SeedSettings())
        for count in (0, 200, 50)
    )
    assert without.equals(with_it)
    assert not without.equals(with_half)


def test_deleting_everything_after_the_snapshot_changes_no_estimate(home_with, small_release, tmp_path):
    day = "2026-02-10"

    def until(column):
        return lambda rows: rows.filter(pl.col(column).str.head(10) <= day)

    dated = dict.fromkeys(("appearances", "games", "game_events", "player_valuations"), until("date"))
    cut_short = edited_release(small_release, tmp_path / "short", transfers=until("transfer_date"), **dated)
    last_day = max(pl.read_csv(cut_short / f"{name}.csv.gz")["date"].max() for name in dated)
    home, found = home_with(small_release), []  # where a step is done again only if one of its inputs differs
    (home.folder / "settings.toml").write_text('models = ["enriched", "tracker"]\nearlier_snapshots = 1')
    for source in (small_release, cut_short):
        fairvalue(home, "run", "--source", source, "--snapshot", last_day, "--select", "current_estimates")
        found.append(Ledger(home).latest("current_estimates"))
    whole, short = found
    assert whole.choices["release"] != short.choices["release"]
    assert Ledger(home).table(whole)["tracker_low_90_eur"].count() > 100
    assert_frame_equal(*map(Ledger(home).table, found))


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
    tables = {name: table(name) for name in assets.tracker_features.calculation.signature.assets}
    tables["raw_player_valuations"] = tables["raw_player_valuations"].filter(pl.col("player_id") != player)
    matches = Matches(**{part.name: tables.pop(part.name) for part in fields(Matches)})
    rows = assets.tracker_features(matches=matches, **tables)
    tracked = assets.tracker_estimates(rows, table("tracker_models"), SeedSettings())
    estimates = assets.current_estimates(
        table("current_players"), table("blind_estimates"), tracked, table("raw_players"), table("raw_clubs")
    )
    assert estimates.filter(pl.col("tracker_eur").is_null(), player_id=player)["blind_eur"].item() > 0


def test_it_is_in_no_table_of_the_blind_models_and_is_no_ancestor_of_one(table):
    assert "tracker" not in MODELS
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
    ratings = club_ratings(*(tables[name] for name in club_ratings.calculation.signature.assets))
    today = CurrentPlayersSchema.no_rows()
    rows = assets.tracker_features(
        today, now, pl.concat(earlier), tables["raw_player_valuations"], matches, ratings
    )
    estimates = assets.tracker_estimates(
        rows, assets.tracker_models(rows, day, SeedSettings()), SeedSettings()
    )
    assert assets.tracker_backtest(estimates).filter(cut=days[1])["rmse_ratio"].item() < 0.75
