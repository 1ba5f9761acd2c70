"""A typed profile's estimate moves smoothly, agrees with its tier chances, and has honest intervals."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from fairvalue_assets.population.football import TIERS
from fairvalue_assets.serving.batch import score
from fairvalue_assets.serving.imputation import IMPUTATIONS, Imputer
from fairvalue_tests.benchmarks.profiles import TYPED, hidden_inputs

PROFILES = st.fixed_dictionaries(
    {
        "age": st.integers(21, 33),
        "position": st.sampled_from(["Defender", "Midfield", "Attack"]),
        "minutes": st.integers(2000, 4500),
        "goals": st.integers(0, 4),
    },
    optional={"league": st.sampled_from(["GB1", "ES1"]), "assists": st.integers(0, 3)},
)
MODELS = st.sampled_from(["context", "performance", "enriched"])


@pytest.fixture
def players():
    random = np.random.default_rng(0)
    age, noise = random.normal(size=(2, 4000))
    players = pl.DataFrame({"age": 26 + 4 * age, "height_cm": 180 + 6 * (0.8 * age + 0.6 * noise)})
    return players.with_row_index("player_id").with_columns(
        sub_position=pl.lit("Centre-Back"),
        minutes=pl.Series([900, 3600] * 2000),
        minutes_last_365=pl.Series([450, 1800] * 2000),
        appearances=pl.Series([10, 40] * 2000),
        minutes_per_appearance=90,
    )


def test_imputations_have_the_mean_and_the_spread_of_a_known_conditional(players):
    rows = Imputer(players).impute([{"age": 30, "minutes": 1800}])
    assert rows.height == 1 + IMPUTATIONS
    assert rows["height_cm"][0] == pytest.approx(180 + 6 * 0.8, abs=0.3)
    assert rows["height_cm"][1:].mean() == pytest.approx(180 + 6 * 0.8, abs=0.3)
    assert rows["height_cm"][1:].std(ddof=0) == pytest.approx(6 * 0.6, rel=0.1)
    assert rows.select("minutes_last_365", "appearances").unique().rows() == [(900, 20)]


def test_a_goal_does_not_make_a_goalkeeper_the_one_who_has_scored(players):
    tallest = pl.col("height_cm") == pl.col("height_cm").max()
    imputer = Imputer(players.with_columns(goals_per90=0.05 * tallest))
    without, with_one = (imputer.impute([{"minutes": 1800, "goals_per90": rate}]) for rate in (0, 0.05))
    assert with_one["height_cm"].equals(without["height_cm"])


def test_imputed_minutes_in_a_year_are_no_more_than_anyone_has_played(players):
    rows = Imputer(players).impute([{"minutes": 7000}, {"minutes": 7000, "minutes_last_365": 3000}])
    assert rows["minutes_last_365"].unique(maintain_order=True).to_list() == [1800, 3000]


def test_profiles_are_imputed_together_as_they_are_alone(players):
    profiles = [{"minutes": 900, "age": 20}, {"minutes": 900, "height_cm": None}, {"minutes": 2000}]
    imputer = Imputer(players)
    together = imputer.impute(profiles)
    assert_frame_equal(together, pl.concat(imputer.impute([profile]) for profile in profiles))
    assert together["height_cm"].null_count() == 1 + IMPUTATIONS


@given(PROFILES, MODELS, st.sampled_from([("goals", 1), ("minutes", 90), ("age", 0.25)]))
def test_a_small_step_in_one_input_is_a_small_step_in_the_estimate(served, profile, model, step):
    name, size = step
    path = [profile | {name: profile[name] + count * size} for count in range(4)]
    log_values = score(served.estimator(model), path)["log_value"].drop_nulls()
    assert len(log_values) > 1
    assert log_values.diff().abs().max() < np.log(1.4)


@given(PROFILES, MODELS)
def test_the_estimate_is_at_the_middle_of_its_own_tier_chances(served, profile, model):
    [answer] = served.estimator(model).profiles([profile])
    chances, at = list(answer.tier_probabilities.values()), TIERS.index(answer.tier)
    assert sum(chances) == pytest.approx(1)
    assert sum(chances[:at]) < 0.6
    assert sum(chances[at + 1 :]) < 0.6
    total = answer.base_log_value + sum(one.contribution for one in answer.contributions)
    assert total == pytest.approx(answer.log_value, abs=1e-4)


def test_with_inputs_hidden_the_error_grows_and_the_intervals_still_hold(served):
    figures = pl.concat(hidden_inputs(served, "context", typed) for typed in TYPED.values())
    assert figures["log_rmse"][0] > figures["log_rmse"][2] > figures["log_rmse"][-1]
    assert figures["coverage_90"].is_between(0.83, 0.97).all()


def test_a_whole_profile_is_explained_once_and_as_it_is_alone(served, table):
    estimator = served.estimator("context")
    whole = table("player_features").drop("player_id").row(0, named=True)
    profiles = [whole, {"age": 25, "position": "Attack", "minutes": 3000}]
    assert estimator.profile_scorer.score(profiles).imputations.table.height == 1 + IMPUTATIONS
    for profile, answer in zip(profiles, estimator.profiles(profiles), strict=True):
        assert answer.contributions == estimator.profiles([profile])[0].contributions
