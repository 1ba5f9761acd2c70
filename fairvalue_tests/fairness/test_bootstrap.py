import numpy as np
import polars as pl
import pytest
from fairlearn import metrics
from scipy import stats

from fairvalue_assets.fairness import measures
from fairvalue_assets.fairness.bootstrap import compare_groups
from fairvalue_assets.fairness.groupings import PUBLISHED_PAIR
from fairvalue_assets.models.metrics import RESIDUAL
from fairvalue_assets.population.football import TIERS
from fairvalue_assets.population.people import NON_UEFA, UEFA, UNKNOWN
from fairvalue_assets.settings import FairnessSettings
from fairvalue_tests.benchmarks.bootstrap import ERRORS, metric_frame
from fairvalue_tests.fairness.populations import draw_population, with_noisy_estimates

PLAYERS = with_noisy_estimates(draw_population(1, leagues=3, clubs=12))


def compare(players, comparisons=None, **settings):
    settings = FairnessSettings(**{"bootstrap_replicates": 100, **settings})
    rows = compare_groups(players, PUBLISHED_PAIR, list(comparisons or measures.error_measures()), settings)
    return {(row["metric"], row["stratum"]): row for row in rows}


def by_hand(*cells):
    """Each cell is a league, a group and its residuals."""
    rows = [(league, group, float(value), 0.0) for league, group, values in cells for value in values]
    return pl.DataFrame(rows, schema=["league", "group", "log_value", "predicted_log_value"], orient="row")


def test_leagues_count_by_their_share_of_non_uefa_players_however_small():
    players = by_hand(
        ("A1", UEFA, [0, 2]),
        ("A1", NON_UEFA, [1, 2, 3]),
        ("A1", UNKNOWN, [50]),
        ("B1", UEFA, [1]),
        ("B1", NON_UEFA, [6]),
        ("C1", NON_UEFA, [100]),
    )
    gap = compare(players, min_group_size=2)["signed_gap", "all"]
    assert gap["estimate"] == pytest.approx((3 * 1 + 1 * 5) / 4)
    assert (gap["reference_players"], gap["players"]) == (3, 4)


def test_error_gaps_agree_with_fairlearn():
    ours, theirs = compare(PLAYERS), metric_frame(PLAYERS).by_group
    for metric in ERRORS:
        assert ours[metric, "all"]["estimate"] == pytest.approx(
            theirs[metric][NON_UEFA] - theirs[metric][UEFA]
        )
    means = metric_frame(PLAYERS, control_features=PLAYERS["league"].to_numpy()).by_group["unstratified_gap"]
    gaps = means.unstack()[NON_UEFA] - means.unstack()[UEFA]
    shares = [PLAYERS.filter(group=NON_UEFA, league=league).height for league in gaps.index]
    assert ours["signed_gap", "all"]["estimate"] == pytest.approx(np.average(gaps, weights=shares))


@pytest.mark.parametrize("tier", TIERS[:3])
def test_tier_rates_agree_with_fairlearn(tier):
    rates = {
        "true_positive_rate_gap": metrics.true_positive_rate,
        "false_positive_rate_gap": metrics.false_positive_rate,
        "selection_rate_gap": metrics.selection_rate,
        "base_rate_gap": lambda actual, predicted: actual.mean(),
    }
    theirs = metrics.MetricFrame(
        metrics=rates,
        y_true=(PLAYERS["tier"] == tier).to_numpy().astype(int),
        y_pred=(PLAYERS["predicted_tier"] == tier).to_numpy().astype(int),
        sensitive_features=PLAYERS["group"].to_numpy(),
    ).by_group
    ours = compare(PLAYERS, measures.tier_measures())
    for metric in rates:
        row = ours[metric, f"tier={tier}"]
        assert [row["reference_value"], row["value"]] == pytest.approx(list(theirs[metric][[UEFA, NON_UEFA]]))


def test_under_tier_follows_the_tiers_order_and_not_the_alphabet():
    players = pl.DataFrame(
        {
            "league": "A1",
            "group": [UEFA, NON_UEFA] * 2,
            "tier": "Elite",
            "predicted_tier": ["Elite", "Emerging"] * 2,
        }
    )
    ours = compare(players, measures.tier_measures(), min_group_size=2)
    rates = [
        ours[f"{name}_rate_gap", "all"]["estimate"] for name in ("tier_error", "under_tier", "over_tier")
    ]
    assert rates == [1, 1, 0]


def test_intervals_agree_with_scipy():
    cells = PLAYERS.sort("league", "group").partition_by("league", "group")  # UEFA sorts first
    samples = [cell.select(RESIDUAL).to_series().to_numpy() for cell in cells]

    def gaps(*drawn, axis):
        uefa, others = drawn[::2], drawn[1::2]
        differences = [other.mean(axis) - own.mean(axis) for own, other in zip(uefa, others, strict=True)]
        signed = np.average(differences, axis=0, weights=[other.shape[axis] for other in others])
        rmse = [np.sqrt((np.concatenate(side, axis) ** 2).mean(axis)) for side in (uefa, others)]
        return np.array([signed, rmse[1] - rmse[0]])

    theirs = stats.bootstrap(samples, gaps, n_resamples=10_000, method="percentile", rng=0)
    ours = compare(PLAYERS, bootstrap_replicates=10_000)
    for index, metric in enumerate(["signed_gap", "rmse_gap"]):
        row, error = ours[metric, "all"], theirs.standard_error[index]
        ends = [end[index] for end in theirs.confidence_interval]
        assert [row["ci_low"], row["ci_high"]] == pytest.approx(ends, abs=0.12 * error)
        assert row["standard_error"] == pytest.approx(error, rel=0.04)


def test_the_paired_difference_is_a_less_b_and_cancels_what_they_share():
    better = pl.col("predicted_log_value") + 0.1 * (pl.col("group") == NON_UEFA) + pl.col("age") / 1000
    ours = compare(
        PLAYERS.with_columns(other_log_value=better),
        [*measures.error_measures(), measures.paired_difference()],
    )
    gap_a, paired = ours["signed_gap", "all"], ours["signed_gap_a_minus_b", "all"]
    gap_b = compare(PLAYERS.with_columns(predicted_log_value=better))["signed_gap", "all"]
    assert paired["estimate"] == pytest.approx(gap_a["estimate"] - gap_b["estimate"])
    assert paired["standard_error"] < gap_a["standard_error"] / 10


@pytest.mark.parametrize("others", [0, 1, 9])
def test_a_small_or_empty_group_gives_a_reason_and_no_number(others):
    players = by_hand(("A1", UEFA, range(30)), ("A1", NON_UEFA, range(others)))
    for row in compare(players).values():
        assert not {"estimate", "ci_low", "ci_high"} & row.keys()
        assert (
            f"Only {others} players against 30" if others or row["reference_players"] else "never meet"
        ) in row["reason"]


def test_a_measure_that_never_varies_gets_no_interval():
    row = compare(by_hand(("A1", UEFA, [0] * 12), ("A1", NON_UEFA, [0] * 12)))["mae_gap", "all"]
    assert "ci_low" not in row
    assert "does not vary" in row["reason"]


def test_intervals_follow_the_seed_and_not_the_cores(monkeypatch):
    first = compare(PLAYERS, bootstrap_replicates=450)
    assert first != compare(PLAYERS, bootstrap_replicates=450, seed=1)
    monkeypatch.setattr("joblib.cpu_count", lambda: 5)
    assert first == compare(PLAYERS, bootstrap_replicates=450)
