import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf
from sklearn.metrics import roc_auc_score
from statsmodels.stats.power import TTestPower

from fairvalue_assets.fairness.adjusted import METRICS, adjusted_measures
from fairvalue_assets.fairness.bootstrap import compare_groups
from fairvalue_assets.fairness.groupings import PUBLISHED_PAIR
from fairvalue_assets.fairness.measures import error_measures
from fairvalue_assets.fairness.schemas import FairnessSchema
from fairvalue_assets.fairness.significance import with_significance
from fairvalue_assets.population.people import NON_UEFA, UEFA
from fairvalue_assets.settings import FairnessSettings
from fairvalue_tests.fairness.populations import draw_population, estimated, with_proxies
from fairvalue_tests.holm import statsmodels_holm

SETTINGS = FairnessSettings(bootstrap_replicates=400)


def audited(players):
    rows = compare_groups(players, PUBLISHED_PAIR, error_measures(), SETTINGS) + adjusted_measures(
        players, SETTINGS
    )
    return {row["metric"]: row for row in with_significance(FairnessSchema, rows, []).to_dicts()}


@pytest.fixture(scope="module")
def priced():
    """One population with no premium, and with a large one."""
    return {size: with_proxies(estimated(draw_population(0), {NON_UEFA: size})) for size in (0.0, 0.5)}


def test_a_large_premium_is_found_and_only_the_adjusted_measure_finds_all_of_it(priced):
    found = audited(priced[0.5])
    assert 0.2 < found["signed_gap"]["ci_low"] < found["signed_gap"]["ci_high"] < 0.45
    assert found["adjusted_premium"]["ci_low"] < 0.5 < found["adjusted_premium"]["ci_high"]


def test_nothing_is_found_where_the_group_has_no_premium_and_no_proxy():
    players = draw_population(0).with_columns(pl.col("group").shuffle(seed=0))
    found = audited(with_proxies(estimated(players, {})))
    for metric in ("signed_gap", "signed_gap_club_refit", "adjusted_premium"):
        assert found[metric]["ci_low"] < 0 < found[metric]["ci_high"]
    assert found["robustness_value"]["ci_low"] == found["unseen_quality_sd"]["ci_low"] == 0
    assert found["proxy_auc"]["estimate"] == pytest.approx(0.5, abs=0.04)


def test_the_premium_and_its_sensitivity_agree_with_statsmodels(priced):
    players, found = priced[0.5].to_pandas(), audited(priced[0.5])
    model = smf.ols("log_value ~ group + league + predicted_log_value + non_uefa_probability", players)
    fit, term = model.fit(cov_type="cluster", cov_kwds={"groups": players["club_id"]}), f"group[T.{NON_UEFA}]"
    assert found["adjusted_premium"]["estimate"] == pytest.approx(fit.params[term])
    assert found["adjusted_premium"]["standard_error"] == pytest.approx(fit.bse[term], rel=0.005)
    assert found["unseen_quality_sd"]["estimate"] == pytest.approx(fit.params[term] / np.std(fit.resid))
    # A confounder with this partial R² on both sides has a bias of the whole premium.
    share, plain = found["robustness_value"]["estimate"], model.fit()
    bias = plain.bse[term] * np.sqrt(plain.df_resid * share**2 / (1 - share))
    assert bias == pytest.approx(fit.params[term])


def test_the_proxy_auc_agrees_with_scikit_learn(priced):
    players = priced[0].with_columns(pl.col("non_uefa_probability").round(1))
    auc = audited(players)["proxy_auc"]
    expected = roc_auc_score(players["group"] == NON_UEFA, players["non_uefa_probability"])
    assert auc["estimate"] == pytest.approx(expected)
    assert 0.8 < auc["ci_low"] < expected < auc["ci_high"]


def test_copied_team_mates_narrow_the_published_interval_and_not_the_club_one(priced):
    once = audited(priced[0])
    fourfold = audited(pl.concat([priced[0].with_columns(pl.col("expected_weight") / 4)] * 4))
    ratios = {
        metric: fourfold[metric]["standard_error"] / once[metric]["standard_error"]
        for metric in ("signed_gap", "signed_gap_club_refit")
    }
    assert ratios["signed_gap"] == pytest.approx(0.5, abs=0.08)
    assert ratios["signed_gap_club_refit"] == pytest.approx(1)
    assert once["signed_gap_club_refit"]["estimate"] == pytest.approx(once["signed_gap"]["estimate"])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"group": pl.lit(UEFA)}, "never meet"),
        ({"club_id": pl.col("club_id") % 3}, "clubs"),
        ({"non_uefa_probability": None}, "too small to predict"),
    ],
)
def test_too_little_to_go_on_gives_reasons(priced, change, reason):
    rows = adjusted_measures(priced[0].with_columns(**change), SETTINGS)
    assert [row["metric"] for row in rows] == list(METRICS)
    assert all(reason in row["reason"] and "estimate" not in row for row in rows)


def test_strata_are_adjusted_together_by_holms_method_and_state_their_power():
    estimates = {"all": 0.2, "a=1": 0.3, "a=2": None, "a=3": -0.28, "b=1": 0.02, "b=2": 0.15}
    rows = [
        {"stratum": stratum, "estimate": estimate, "standard_error": estimate and 0.1, "dof": 49}
        for stratum, estimate in estimates.items()
    ]
    is_all = pl.col("stratum") == "all"
    found = with_significance(FairnessSchema, rows, [is_all]).sort(~is_all, "stratum")
    overall, strata = found.row(0, named=True), found[1:].drop_nulls("estimate")
    assert strata["p_adjusted"].to_list() == pytest.approx(statsmodels_holm(strata["p_value"]))
    assert overall["p_adjusted"] == overall["p_value"] == pytest.approx(0.051, abs=0.001)
    assert found.filter(stratum="a=2")["p_adjusted"].item() is None
    effect = overall["detectable_gap"] / (0.1 * np.sqrt(50))
    assert TTestPower().power(effect, nobs=50, alpha=0.05) == pytest.approx(0.8, abs=0.005)
