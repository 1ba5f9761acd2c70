import math

import numpy as np
import polars as pl
import pytest

from fairvalue_assets.definitions import CALCULATIONS
from fairvalue_assets.pricing.pruning import prune
from fairvalue_assets.pricing.scale import euros
from fairvalue_assets.settings import PricingSettings
from fairvalue_tests.benchmarks.pricing import statsmodels_loop
from fairvalue_tests.graph import in_group
from fairvalue_tests.pricing.study import Study

IN_TEST = pl.col("season_end_year") == 2024
TABLES = in_group("pricing")


@pytest.mark.parametrize("seed", range(3))
def test_pruning_agrees_with_a_loop_over_statsmodels(seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=(200, 4)) @ random.normal(size=(4, 12)) + random.normal(0, 0.3, (200, 12))
    names = list("abcdefghijkl")
    kept = [decision.feature for decision in prune(values, names, "ab", 10) if decision.kept]
    assert kept == statsmodels_loop(values, names, "ab", 10)
    assert {"a", "b"} < set(kept) < set(names)


def test_combinations_go_in_column_order_and_a_protected_feature_stays():
    a, b, c, noise = np.random.default_rng(0).normal(size=(4, 100))
    values = np.c_[a, b, 2 * a - b + 1, np.ones(100), c, a + c + 0.05 * noise]
    log = prune(values, ["a", "b", "sum", "one", "c", "near"], ["near"], 10)
    dropped = {decision.feature: decision.reason for decision in log if not decision.kept}
    assert list(dropped.values()) == [
        "a combination of earlier features",
        "constant",
        "the closest correlate of near, which is protected",
    ]
    assert list(dropped)[:2] == ["sum", "one"]


def test_the_test_season_s_values_change_no_estimate_interval_or_choice(study):
    shuffled = pl.when(IN_TEST).then(pl.col("log_value").reverse()).otherwise("log_value")
    other = study.but(player_seasons=study["player_seasons"].with_columns(log_value=shuffled))
    assert other["season_predictions"].drop("log_value").equals(study["season_predictions"].drop("log_value"))


def test_a_freak_test_season_changes_no_pruning_and_gives_no_absurd_value(study):
    freak = pl.when(IN_TEST).then(pl.col("npxg_per90") * 1e9).otherwise("npxg_per90")
    other = study.but(player_seasons=study["player_seasons"].with_columns(npxg_per90=freak))
    assert other["vif_pruning"].equals(study["vif_pruning"])
    highest = study["player_seasons"]["log_value"].max()
    assert other["season_predictions"]["predicted_log_value"].max() < highest + 1


def test_a_table_that_the_test_season_lacks_does_not_narrow_its_intervals(study):
    seasons = study["player_seasons"]
    telltale = pl.when(~IN_TEST).then(pl.col("log_value"))
    other = study.but(player_seasons=seasons.with_columns(errors_per90=telltale))
    assert other["season_predictions"].equals(study["season_predictions"])


def test_euros_are_rounded_and_never_absurd():
    logs = pl.Series([math.log(12_345_678), 67.0, -5.0, math.inf, math.nan])
    assert pl.select(euros(pl.lit(logs))).to_series().to_list() == [12_300_000, None, None, None, None]


def test_the_scores_are_scikit_learn_s_and_the_intervals_cover(study):
    from sklearn.metrics import r2_score

    metrics = study["season_model_metrics"]
    for row in metrics.iter_rows(named=True):
        test = study["season_predictions"].filter(algorithm=row["algorithm"], split="test")
        assert row["test_r2"] == pytest.approx(r2_score(test["log_value"], test["predicted_log_value"]))
        assert 0.84 < row["test_coverage"] < 0.97
    assert metrics.filter("selected")["validation_r2"].item() == metrics["validation_r2"].max()


def test_one_training_season_and_the_standard_table_are_enough(study, small_release, tmp_path):
    standard = next((small_release / "big-five").glob("*standard*"))
    (tmp_path / standard.name).write_bytes(standard.read_bytes())
    settings = PricingSettings(train_seasons=[2024], test_season=2025)
    bare = Study.of(study.run.ledger.home, small_release, tmp_path).but(pricing_settings=settings)

    assert bare["season_model_metrics"]["test_r2"].min() > 0.4
    assert bare["shortlist"].select("contract_note", "injury_note").unique().rows() == [("not known",) * 2]
    notes = dict(bare["hypothesis_tests"].select("hypothesis", "note").rows())
    assert notes["H1"] == "Without defensive output."
    assert notes["H4"].startswith("Not run: no contracts")
    not_run = bare["market_effects"].filter(pl.col("note").str.starts_with("Not run"))["term"]
    assert {"contract years", "days injured", "league revenue"} <= set(not_run)


def test_too_few_players_give_reasons_and_no_model(study):
    few = study.but(
        player_seasons=study["player_seasons"].group_by("season_end_year").head(8).sort("player_id")
    )
    assert few["shortlist"].is_empty()
    assert few["season_model_metrics"].is_empty()
    assert few["hypothesis_tests"]["note"].str.starts_with("Not run").all()
    assert not CALCULATIONS["vif_pruning"].checks[0](few["vif_pruning"], few["player_seasons"]).passed


def test_without_fbref_files_every_table_is_empty(study, small_release):
    without = Study.of(study.run.ledger.home, small_release, None)
    assert {without[name].height for name in TABLES} == {0}
