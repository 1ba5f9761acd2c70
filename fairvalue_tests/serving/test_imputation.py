"""A typed profile's estimate moves smoothly, agrees with its tier chances, and has honest intervals."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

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


def test_imputations_have_the_mean_and_the_spread_of_a_known_conditional():
    random = np.random.default_rng(0)
    age, noise = random.normal(size=(2, 4000))
    players = pl.DataFrame({"age": 26 + 4 * age, "height_cm": 180 + 6 * (0.8 * age + 0.6 * noise)})
    players = players.with_row_index("player_id").with_columns(
        sub_position=pl.lit("Centre-Back"), minutes=900, minutes_last_365=450, minutes_per_appearance=90
    )
    rows = Imputer(players).impute(pl.DataFrame({"age": [30.0], "minutes": [1800.0]}))
    assert rows.height == 1 + IMPUTATIONS
    assert rows["height_cm"][0] == pytest.approx(180 + 6 * 0.8, abs=0.3)
    assert rows["height_cm"][1:].mean() == pytest.approx(180 + 6 * 0.8, abs=0.3)
    assert rows["height_cm"][1:].std(ddof=0) == pytest.approx(6 * 0.6, rel=0.1)
    assert rows.select("minutes_last_365", "appearances").unique().rows() == [(900, 20)]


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
