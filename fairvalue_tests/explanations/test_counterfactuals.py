import random
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats

from fairvalue_assets.explanations import assets
from fairvalue_assets.explanations.comparison import compare_groups
from fairvalue_assets.explanations.counterfactuals import ask_dice, tabulate
from fairvalue_assets.explanations.output import COUNTS, DEPENDENT, MUTABLE, in_words
from fairvalue_assets.explanations.questions import Questions
from fairvalue_assets.explanations.search import search
from fairvalue_assets.population.football import TIERS, tier_of
from fairvalue_assets.settings import CounterfactualSettings
from fairvalue_tests.benchmarks.counterfactuals import grid_solves

MOVED = [*MUTABLE, *DEPENDENT]


@dataclass
class PaysForGoals:
    """Established from 12 goals on, and nothing else counts."""

    name: str = "context"

    def predict(self, players):
        return np.log(2e6) + 0.001 * (players.select(COUNTS["goals"]).to_series().to_numpy() - 11.5)


@pytest.fixture(scope="module")
def questions(model_a, features):
    return Questions(model_a, features.filter(model_a.predict(features) < np.log(30e6))[::4], features)


@pytest.fixture(scope="module")
def answers(questions):
    return ask_dice(questions, CounterfactualSettings())


def assert_valid(answers, model, features):
    found = answers.filter("found").join(features, on="player_id")
    after = found.with_columns(**{name: f"{name}_after" for name in MOVED})
    assert found.height
    # Scored again, from the stored columns and with every other input as it was.
    reached = tier_of(np.exp(model.predict(after)))
    assert all(
        TIERS.index(new) > TIERS.index(old) for new, old in zip(reached, found["from_tier"], strict=True)
    )
    assert reached.to_list() == found["to_tier"].to_list()
    for name in ("goals", "assists"):
        total = after[f"{name}_per90"] * after["minutes"] / 90
        np.testing.assert_allclose(total, found.select(COUNTS[name]).to_series() + found[f"more_{name}"])
    np.testing.assert_allclose(
        after["goal_contributions_per90"], after["goals_per90"] + after["assists_per90"]
    )
    np.testing.assert_allclose(after["minutes_per_appearance"], after["minutes"] / after["appearances"])
    assert (after["minutes_last_365"] <= after["minutes"]).all()
    for row in after.to_dicts():
        peers = features.filter(pl.col("position").eq_missing(row["position"]))
        assert all(peers[name].min() - 1e-9 <= row[name] <= peers[name].max() + 1e-9 for name in MOVED)


def test_answers_are_possible_and_reach_a_higher_tier(answers, model_a, features, table):
    assert_valid(answers, model_a, features)
    assert_valid(table("counterfactuals").filter(model="context"), model_a, features)


def test_the_search_finds_a_known_smallest_change(features):
    forwards = features.filter(COUNTS["goals"].is_between(4, 11), pl.col("minutes") > 2500, position="Attack")
    found = ask_dice(Questions(PaysForGoals(), forwards, features), CounterfactualSettings())
    short = 12 - forwards.select(COUNTS["goals"]).to_series()
    assert forwards.height
    assert found["change"].to_list() == [f"{count} more goal{'s' * (count > 1)}" for count in short]


def test_no_single_count_can_be_lowered(questions):
    more = search(questions, seed=0)
    for lever in np.eye(4, dtype=int):
        assert not tabulate(questions, (more - lever).clip(0)).filter(more @ lever > 0)["found"].any()


def test_what_the_search_gives_up_on_the_grid_cannot_solve(questions, answers):
    small = questions.room[:, [0, 1, 3]].prod(axis=1) < 400
    unsolved, solved = (
        np.flatnonzero(small & (answers["found"].to_numpy() == flag)) for flag in (False, True)
    )
    assert len(unsolved)
    assert not any(grid_solves(questions, row) for row in unsolved[:8])
    assert grid_solves(questions, solved[0])


def test_an_answer_does_not_depend_on_who_else_is_asked(questions, answers):
    few = Questions(questions.model, questions.players[5:9], questions.population)
    assert_frame_equal(ask_dice(few, CounterfactualSettings()), answers[5:9], check_exact=True)


def test_an_impossible_proposal_is_not_kept(features):
    keepers = Questions(PaysForGoals(), features.filter(position="Goalkeeper"), features)
    refused = tabulate(keepers, np.tile([12, 0, 0, 0], (keepers.players.height, 1)))
    assert not refused["found"].any()
    assert refused["goals_per90_after"].is_null().all()


def test_stock_dice_is_valid_seeded_and_contained(questions, answers, capsys):
    asked = pl.concat([questions.players.filter(answers["found"] == flag)[:3] for flag in (True, False)])
    few = Questions(questions.model, asked, questions.population)
    settings, states = CounterfactualSettings(counterfactual_method="dice_random"), random.getstate()
    stock = ask_dice(few, settings)
    assert random.getstate() == states
    assert capsys.readouterr() == ("", "")
    assert_valid(stock, questions.model, questions.population)
    assert_frame_equal(stock, ask_dice(few, settings))
    both = stock.join(answers, on="player_id").filter("found")
    assert both["size_right"].mean() <= both["size"].mean()


def test_the_sample_takes_the_set_number_from_each_group_and_predicted_tier(table):
    estimates = table("shap_values").filter(feature="age").join(table("audit_groups"), on="player_id")
    cells = ["model", "group", "from_tier"]
    eligible = estimates.with_columns(from_tier=tier_of(estimates["predicted_log_value"].exp())).filter(
        pl.col("model") != "enriched", pl.col("group") != "unknown", pl.col("from_tier") != "World Class"
    )
    sample = table("counterfactual_sample")
    assert sample.join(eligible, on=["player_id", *cells], how="anti").is_empty()
    wanted = eligible.group_by(cells).agg(pl.len().clip(0, 4))
    assert_frame_equal(sample.group_by(cells).len(), wanted, check_row_order=False)
    assert table("counterfactuals").height == sample.height


def test_intervals_allow_for_the_number_of_comparisons():
    sizes = np.random.default_rng(0).gamma(4, size=120)
    sample = pl.DataFrame({"player_id": range(120), "group": ["UEFA", "non-UEFA"] * 60}).with_columns(
        model=pl.lit("context"), from_tier=pl.lit("Elite")
    )
    found = (pl.col("group") == "UEFA") | (pl.col("player_id") < 60)
    answers = sample.with_columns(found=found, size=pl.when(found).then(pl.Series(sizes))).drop("group")
    rows = {(row["metric"], row["stratum"]): row for row in compare_groups(answers, sample)}

    rate, size = rows["found_rate", "Elite"], rows["mean_size", "Elite"]
    assert rate["level"] == pytest.approx(1 - 0.05 / 8)
    assert rate["ci_low"] < rate["estimate"] == -0.5 < rate["ci_high"] < 0
    plain = stats.ttest_ind(sizes[1:60:2], sizes[::2], equal_var=False).confidence_interval()
    assert size["ci_low"] < plain.low < size["estimate"] < plain.high < size["ci_high"]
    assert "fewer than" in rows["found_rate", "Emerging"]["reason"]


def test_no_queries_give_empty_tables(table, features):
    nobody = table("counterfactual_sample").clear()
    answers = assets.counterfactuals(nobody, table("served_models"), features, CounterfactualSettings())
    assert answers.is_empty()
    assert assets.counterfactual_comparison(answers, nobody).is_empty()


def test_changes_are_put_in_football_terms():
    change = {"more_goals": 5, "more_assists": 0, "more_minutes": 400, "more_starts": 0}
    assert in_words(change) == "5 more goals and 400 more minutes"
    assert in_words(change | {"more_starts": 1}) == "5 more goals, 400 more minutes and 1 more start"
