"""Everyone now playing, and his blind estimate."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.population.eligibility import Tables, select_eligible
from fairvalue_assets.settings import PopulationSettings
from fairvalue_assets.tracker import assets
from fairvalue_tests.commands import as_json, fairvalue
from fairvalue_tests.fairness.rebuild import rebuild
from fairvalue_tests.tables import bundle, eligibility_at

DAY = date(2026, 3, 10)


def playing(tables):
    return assets.current_players(bundle(Tables, tables), DAY, PopulationSettings(), None).sort("player_id")


def test_those_playing_are_the_population_that_a_valuation_of_everyone_would_give(small_tables):
    everyone = small_tables["player_profiles"].select(
        "player_id",
        date=DAY,
        market_value_in_eur=1,
        current_club_id=1,
        player_club_domestic_competition_id=None,
    )
    valued = select_eligible(eligibility_at(small_tables | {"raw_player_valuations": everyone}, DAY))
    columns = ["player_id", "club_id", "league"]
    assert valued.height > 100
    assert_frame_equal(playing(small_tables).select(columns), valued.select(columns))


def test_the_last_value_is_the_last_above_zero_by_the_snapshot_and_may_be_missing(small_tables):
    his, never = playing(small_tables)["player_id"][:2]
    valuations = pl.DataFrame(
        {
            "player_id": [his] * 4,
            "date": [date(2020, 1, 1), date(2021, 1, 1), date(2022, 1, 1), date(2026, 3, 11)],
            "market_value_in_eur": [100, 200, 0, 400],
        }
    )
    found = playing(small_tables | {"raw_player_valuations": valuations}).head(2)
    expected = [(his, date(2021, 1, 1), 200), (never, None, None)]
    assert found.select("player_id", "last_valued_on", "last_value_eur").rows() == expected


def estimated(features, table):
    return rebuild(assets.blind_estimates, table, current_features=features)


def test_on_the_day_of_his_valuation_it_is_his_held_out_estimate_and_interval(table):
    blind = estimated(table("enriched_features"), table)
    held_out = table("oof_predictions").filter("selected", model="enriched")
    assert blind["blind_eur"].to_numpy() == pytest.approx(
        held_out["predicted_log_value"].exp().to_numpy(), abs=1
    )
    intervals = table("prediction_intervals").filter(model="enriched", level=0.9)
    assert blind["blind_high_90_eur"].to_numpy() == pytest.approx(intervals["high_eur"].to_numpy(), abs=1)


def test_a_player_whom_no_fit_saw_gets_the_served_models_estimate(table):
    stranger = table("current_features").head(1).with_columns(player_id=pl.lit(-1, pl.Int64))
    served = ServedModel.load(table("served_models").filter(model="enriched").row(0, named=True))
    blind = estimated(stranger, table).row(0, named=True)
    assert blind["blind_fold"] is None
    assert blind["blind_eur"] == round(np.exp(served.predict(stranger)[0]))
    assert blind["blind_low_80_eur"] == round(np.exp(served.interval(stranger, 0.8)[0][0]))


def test_with_model_a_alone_everyone_has_its_estimate_and_no_trackers(audited):
    fairvalue(audited, "run", "--select", "current_estimates")
    rows = as_json(audited, "show", "current_estimates")
    assert {(row["blind_model"], row["tracker_eur"]) for row in rows} == {("context", None)}
    assert all(row["name"] and row["blind_low_90_eur"] < row["blind_eur"] for row in rows)
