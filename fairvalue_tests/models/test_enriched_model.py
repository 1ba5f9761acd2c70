from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from fairvalue_assets.models.cross_validation import fit
from fairvalue_assets.models.rows import LOG_VALUE
from fairvalue_assets.notebook import load
from fairvalue_assets.threads import one_blas_thread
from fairvalue_tests.commands import as_json, fairvalue


def test_a_fold_holds_out_every_row_of_its_players(rows, table):
    rows = rows["enriched"]
    for fold in rows.folds:
        held_out = rows.held_out(fold)["player_id"]
        assert held_out.is_in(table("earlier_populations")["player_id"].implode()).any()
        assert not rows.without(fold).table["player_id"].is_in(held_out.implode()).any()
    teachers = rows.without(0).table["player_id"]
    assert not teachers.is_in(table("population")["player_id"].implode()).all()  # those who have left, too


def test_the_panel_holds_each_valuation_once_with_its_player_held_out(rows, table):
    panel = table("panel_residuals")
    today = table("population").with_columns(snapshot=table("release")["last_valuation"].item())
    facts = ["player_id", "valuation_date", "snapshot", "league", "club_id", "log_value"]
    valuations = pl.concat([today, table("earlier_populations")], how="diagonal").with_columns(LOG_VALUE)
    assert_frame_equal(panel.select(facts), valuations.select(facts), check_row_order=False)
    assert panel.select("player_id", "fold").n_unique() == panel["player_id"].n_unique()

    held_out = ["player_id", "fold", "predicted_log_value"]
    now = table("oof_predictions").filter(model="enriched")
    assert_frame_equal(panel.filter(snapshot=panel["snapshot"].max()).select(held_out), now.select(held_out))
    gone = panel.join(today, on="player_id", how="anti")
    assert set(gone["fold"]) == set(rows["enriched"].folds)
    with one_blas_thread():
        others = rows["enriched"].where(
            ~pl.col("player_id").is_in(panel.filter(fold=3)["player_id"].implode())
        )
        again = fit(now["algorithm"][0], others, 0)
    theirs = (
        gone.filter(fold=3)
        .rename({"valuation_date": "valued_on"})
        .join(rows["enriched"].table, on=["player_id", "valued_on"])
    )
    assert again.predict(theirs) == pytest.approx(theirs["predicted_log_value"].to_numpy())


def test_its_tiers_are_named_by_the_regressor_alone(table):
    methods = table("tier_predictions").filter(model="enriched")["method"]
    assert set(methods) == {"binned_regressor", "distribution"}


def test_it_builds_alone_and_with_no_earlier_snapshot(home_with, small_release):
    home = home_with(small_release)
    settings = ("--set", "models=enriched", "--set", "earlier_snapshots=0")
    fairvalue(home, "run", *settings, "--select", "interval_coverage")
    assert {row["model"] for row in as_json(home, "show", "interval_coverage")} == {"enriched"}


@pytest.mark.real_data
@pytest.mark.slow
def test_on_real_players_it_beats_the_plain_recipe_by_a_fifth_and_holds_still_after_a_round(
    home, shared_data, plain_error
):
    source = ("--source", shared_data / "release-2024", "--snapshot", "2024-06-12")
    (home.folder / "settings.toml").write_text('models = ["enriched"]')
    fairvalue(home, "run", *source, "--select", "model_metrics,blind_estimates")
    assert as_json(home, "show", "model_metrics")[0]["log_rmse"] < 0.8 * plain_error

    then, now, players = (
        load(name, home=home.folder) for name in ("oof_predictions", "blind_estimates", "population")
    )
    lately = (
        players.filter(pl.col("valuation_date") > date(2024, 5, 1))
        .join(then, on="player_id")
        .join(now, on="player_id")
    )
    moves = lately.group_by("league").agg(
        move=(pl.col("blind_eur").log() - pl.col("predicted_log_value")).mean()
    )
    assert moves["move"].abs().max() < 0.04
