import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import norm

from fairvalue_assets.errors import UserError
from fairvalue_assets.models import intervals
from fairvalue_assets.models.cross_validation import predict_panel
from fairvalue_assets.models.margins import conformal_quantile
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.models.schemas import ErrorModelsSchema, IntervalsSchema
from fairvalue_assets.models.tiers import PROBABILITIES
from fairvalue_assets.models.uncertainty import LEVELS, ErrorModel
from fairvalue_assets.population.football import TIER_FLOORS_EUR


def players(seed, count=4000):
    """Errors are twice as large with few minutes, and in one league they are nearly all a bias."""
    random = np.random.default_rng(seed)
    minutes, league = random.integers(450, 4000, count), random.choice(["GB1", "ES1", "IT1"], count)
    predicted, size = random.normal(15.5, 1, count), np.where(minutes < 900, 0.8, 0.4)
    errors = np.where(league == "GB1", random.normal(1, 0.1, count), random.normal(0, size))
    columns = {
        "minutes": minutes,
        "league": league,
        "position": "Attack",
        "player_id": range(count),
        "size": size,
    }
    return pl.DataFrame({"predicted_log_value": predicted, "log_value": predicted + errors, **columns})


@pytest.fixture(scope="module")
def errors():
    return ErrorModel.load(ErrorModel.fit(players(0), players(0), seed=0).dump())


@pytest.mark.parametrize("level", LEVELS)
def test_new_players_are_covered_in_every_part(errors, level):
    new = players(1, 20_000)
    low, high = errors.around(new).interval(level)
    new = new.with_columns(covered=pl.col("log_value").is_between(low, high), width=high - low)
    assert new["covered"].mean() == pytest.approx(level, abs=0.02)
    for part in new.partition_by("league"):
        assert part["covered"].mean() == pytest.approx(level, abs=0.04)
    widths = dict(new.filter(league="ES1").group_by("size").agg(pl.col("width").mean()).iter_rows())
    assert widths[0.8] > 1.4 * widths[0.4]


def test_tier_probabilities_match_a_known_distribution():
    seen, new = (players(seed, 8000).filter(pl.col("league") != "GB1") for seed in (0, 1))
    chances = ErrorModel.fit(seen, seen, seed=0).around(new).tier_probabilities()
    below = norm.cdf(np.log(TIER_FLOORS_EUR), new.select("predicted_log_value"), new.select("size"))
    assert abs(chances - np.diff(below, prepend=0, append=1)).mean() < 0.02
    assert chances.sum(axis=1) == pytest.approx(1)


def test_the_conformal_quantile_allows_for_one_more_score():
    assert conformal_quantile(np.arange(1, 20), 0.9) == 18
    assert conformal_quantile(np.arange(1, 21), 0.9) == 19
    assert conformal_quantile(np.arange(1, 10), 0.9) == 9
    assert conformal_quantile(np.arange(1, 25), 0.28) == 7  # 25 * 0.28 is a hair over 7 in floating point


@pytest.mark.parametrize(("scores", "level"), [(8, 0.9), (3, 0.8), (0, 0.8)])
def test_too_few_scores_for_the_level_are_refused(scores, level):
    with pytest.raises(UserError, match=f"{scores} held-out errors are too few"):
        conformal_quantile(np.arange(scores), level)


def test_an_uncalibrated_level_is_refused(errors):
    with pytest.raises(UserError, match=r"0\.8 and 0\.9, not 80"):
        errors.around(players(1, 1)).interval(80)


def test_every_estimate_lies_inside_nested_intervals(table):
    estimates = table("oof_predictions").filter("selected")
    wide = table("prediction_intervals").pivot("level", index=["model", "player_id"])
    ends = estimates.join(wide, on=["model", "player_id"], how="left").select(
        "low_eur_0.9", "low_eur_0.8", pl.col("predicted_log_value").exp(), "high_eur_0.8", "high_eur_0.9"
    )
    assert (np.diff(ends.to_numpy()) >= 0).all()


@pytest.mark.parametrize("model", MODELS)
def test_a_players_own_value_does_not_move_his_interval(model, rows, table):
    him = pl.col("player_id") == rows[model].held_out(0)["player_id"][0]
    dearer = MODELS[model].rows(rows[model].table.with_columns(pl.col("log_value") + 4 * him))
    predictions = table("oof_predictions").filter("selected", model=model)
    estimates = predict_panel(
        table(f"cv_models_{model}").filter(algorithm=predictions["algorithm"][0]), dearer
    )
    # His value would move the other folds' fits, and so any of their estimates.
    estimates = estimates.with_columns(pl.col("predicted_log_value") + pl.col("fold") / 10)
    errors = ErrorModelsSchema.of({"model": model, **row} for row in intervals.calibrate(estimates, 0))
    found = IntervalsSchema.conform(
        pl.concat(intervals.held_out_intervals(errors, predictions, {model: dearer}))
    )
    stored = table("prediction_intervals").filter(model=model)
    assert_frame_equal(found.filter(him), stored.filter(him), check_exact=True)
    mates = pl.col("player_id").is_in(rows[model].held_out(0)["player_id"].implode())
    assert not found.filter(mates).equals(stored.filter(mates))


def test_coverage_is_counted_from_the_intervals_and_is_near_its_level(table):
    coverage = table("interval_coverage")
    totals = coverage.group_by("model", "level", "segment").agg(pl.col("players").sum())
    assert set(totals["players"]) == {table("population").height}
    joined = table("prediction_intervals").join(table("population"), on="player_id")
    for row in coverage.filter(segment="all").iter_rows(named=True):
        part = joined.filter(model=row["model"], level=row["level"])
        assert (
            row["coverage"] == part["market_value_eur"].is_between(part["low_eur"], part["high_eur"]).mean()
        )
        assert abs(row["coverage"] - row["level"]) < 3 * row["standard_error"]


def test_the_distribution_gives_better_probabilities_than_the_classifiers(table):
    losses = dict(table("tier_metrics").group_by("method").agg(pl.min("log_loss")).iter_rows())
    assert losses["distribution"] < losses["classifier"]
    chances = table("tier_predictions").filter(method="distribution").select(PROBABILITIES)
    assert chances.sum_horizontal().to_numpy() == pytest.approx(1)
