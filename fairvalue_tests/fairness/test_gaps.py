"""The general audit's arithmetic, against statsmodels and against planted premiums."""

import re

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.sandwich_covariance import cov_cluster_2groups

from fairvalue_assets.fairness.gaps import POOLED, SNAPSHOT, WITHIN, CodedGroups, measure_gaps
from fairvalue_assets.fairness.groupings import DOMESTIC, UEFA_FOREIGN, Grouping
from fairvalue_assets.fairness.headline import evidence, finding
from fairvalue_assets.models.metrics import RESIDUAL
from fairvalue_assets.population.people import NON_UEFA
from fairvalue_tests.benchmarks.audit_calibration import at_random, overall, simulated
from fairvalue_tests.fairness.populations import ORIGIN, as_held_out, draw_population, estimated
from fairvalue_tests.holm import statsmodels_holm

PLANTED = {NON_UEFA: 0.4, UEFA_FOREIGN: 0.15}


@pytest.fixture(scope="module")
def panel():
    return estimated(draw_population(0, leagues=3, clubs=14, years=3), PLANTED)


@pytest.fixture(scope="module")
def gaps(panel):
    return pl.concat(measure_gaps(as_held_out(panel, scope), [ORIGIN], 10) for scope in (SNAPSHOT, POOLED))


def one(gaps, **chosen):
    asked = {"group": NON_UEFA, "reference": DOMESTIC, "scope": POOLED, "within": "league", "stratum": "all"}
    (row,) = gaps.filter(**({"measure": "adjusted_premium"} | asked | chosen)).to_dicts()
    return row


@pytest.mark.parametrize(("scope", "within"), [(POOLED, "league"), (POOLED, "club"), (SNAPSHOT, "league")])
def test_the_premium_and_its_error_agree_with_statsmodels(panel, gaps, scope, within):
    held_out = as_held_out(panel, scope)
    proxies = held_out.proxies.probabilities(CodedGroups.of(ORIGIN, held_out.rows, 10).codes)
    rows = held_out.rows.with_columns(
        cell=pl.format("{} {}", WITHIN[within], "valuation_date"), **dict(zip("abc", proxies, strict=True))
    ).to_pandas()
    fit = smf.ols(
        f"log_value ~ C(origin, Treatment('{DOMESTIC}')) + cell + predicted_log_value + a + b + c", rows
    ).fit()
    place = next(at for at, name in enumerate(fit.params.index) if NON_UEFA in name)
    both = cov_cluster_2groups(
        fit, rows["player_id"].to_numpy(), rows["club_id"].to_numpy(), use_correction=False
    )[0]
    ours = one(gaps, scope=scope, within=within)
    assert ours["estimate"] == pytest.approx(fit.params.iloc[place])
    # Ours has a small-sample factor, for some 30 clubs' worth of the group.
    assert 1 < ours["standard_error"] / np.sqrt(both[place, place]) < 1.03


@pytest.mark.parametrize("within", WITHIN)
def test_the_signed_gap_is_each_cells_gap_weighted_by_the_group(panel, gaps, within):
    mean = {name: RESIDUAL.filter(origin=name).mean() for name in (NON_UEFA, DOMESTIC)}
    cells = panel.group_by(WITHIN[within], "valuation_date").agg(
        gap=mean[NON_UEFA] - mean[DOMESTIC], size=(pl.col("origin") == NON_UEFA).sum()
    )
    gap, size = cells.drop_nulls().select("gap", "size").to_numpy().T
    assert one(gaps, measure="signed_gap", within=within)["estimate"] == pytest.approx(
        np.average(gap, weights=size)
    )


def test_planted_premiums_and_their_contrast_are_recovered(gaps):
    found = {group: one(gaps, group=group) for group in PLANTED}
    for group, premium in PLANTED.items():
        assert found[group]["estimate"] == pytest.approx(premium, abs=3 * found[group]["standard_error"])
    contrast = one(gaps, reference=UEFA_FOREIGN)
    assert contrast["estimate"] == pytest.approx(
        found[NON_UEFA]["estimate"] - found[UEFA_FOREIGN]["estimate"]
    )
    assert (
        one(gaps, measure="signed_gap")["estimate"] < 0.9 * found[NON_UEFA]["estimate"]
    )  # the model absorbs some


def test_a_year_of_the_pool_is_that_years_rows_alone(gaps):
    year, snapshot = (
        one(gaps, measure="signed_gap", stratum="year=2024"),
        one(gaps, measure="signed_gap", scope=SNAPSHOT),
    )
    assert [year[name] for name in ("estimate", "players")] == pytest.approx(
        [snapshot["estimate"], snapshot["players"]]
    )
    assert one(gaps)["valuations"] == 3 * (one(gaps)["players"] + one(gaps)["reference_players"])


def test_the_premium_keeps_its_error_rate_over_panels():
    """The benchmark in small. Its bounds are about three standard errors for 12 panels."""
    found = simulated(12, leagues=3).filter(measure="adjusted_premium")
    assert found["bias"].abs().max() < 0.03
    assert found["coverage"].mean() > 0.85


def test_random_groupings_alarm_one_time_in_twenty_and_one_file_is_one_family(panel):
    groupings = [
        Grouping(one.name, one.label, one.reference, "own") for one in at_random(panel["player_id"], 300)
    ]
    found = overall(as_held_out(panel, POOLED), groupings).drop_nulls("estimate")
    assert 0.025 < (found["p_value"] < 0.05).mean() < 0.075
    family = found.filter(measure="adjusted_premium", within="league")
    assert family["p_adjusted"].to_list() == pytest.approx(statsmodels_holm(family["p_value"]))


@pytest.mark.parametrize(
    ("label", "reason"),
    [
        (pl.col("club_id") < 2, "spread over"),
        (pl.col("league") == "L0", "never meet"),
        (pl.col("player_id") < 5, "needs 10"),
        (pl.col("player_id"), "needs 10"),
        (pl.lit(None), "needs 10"),
    ],
    ids=["two clubs", "a league", "five players", "one each", "nobody"],
)
def test_a_grouping_that_cannot_be_judged_gets_a_reason_and_no_number(panel, label, reason):
    found = overall(as_held_out(panel, POOLED), [Grouping("odd", label)]).filter(within="league")
    assert found.height == 2
    assert found["estimate"].is_null().all()
    assert found["reason"].str.contains(reason).all()


def moved(gaps, estimate, **chosen):
    ends = {"estimate": estimate, "ci_low": estimate - 0.05, "ci_high": estimate + 0.05}
    ends["p_adjusted"] = 0.001 if abs(estimate) > 0.05 else 0.5
    return gaps.with_columns(
        pl.when(**chosen).then(end).otherwise(name).alias(name) for name, end in ends.items()
    )


@pytest.mark.parametrize(
    ("estimate", "words"), [(0.2, "22% higher"), (-0.2, "18% lower"), (0.04, "no clear gap")]
)
def test_the_finding_follows_the_sign_and_the_interval(gaps, estimate, words):
    assert f"{words}, and European" in finding(moved(gaps, estimate, group=NON_UEFA))


def test_the_evidence_says_whether_scopes_agree(gaps):
    alike = moved(gaps, 0.2, reference=DOMESTIC)
    assert re.search(r"is the same within clubs, and pooled over \d{4} to \d{4}\.", " ".join(evidence(alike)))
    told = " ".join(evidence(moved(alike, 0.0, scope=POOLED, within="club", group=NON_UEFA)))
    assert "is the same" not in told
    assert ", within clubs, gives players from outside Europe no clear gap" in told
    assert "cannot be compared" in finding(gaps.with_columns(estimate=None))


def test_a_model_that_disagrees_on_the_two_kinds_of_foreigner_is_named(gaps):
    alike = moved(moved(gaps, 0.2, reference=DOMESTIC), 0.0, reference=UEFA_FOREIGN).filter(scope=SNAPSHOT)
    other = moved(alike, -0.1, reference=UEFA_FOREIGN, within="league").with_columns(
        model=pl.lit("performance")
    )
    *_, agreement, foreigners, disagreement = evidence(pl.concat([alike, other]))
    assert agreement.endswith(
        "against domestic players, though not its size, is the same under Model B, and within clubs."
    )
    assert "do not clearly differ" in foreigners
    assert "Model B, within leagues, gives players from outside Europe a clear gap, -10%" in disagreement


def test_the_finding_adds_the_pooled_premium_and_the_early_debutants(gaps):
    overall = moved(moved(gaps, 0.2, stratum="all").filter(stratum="all"), 0.1, scope=POOLED)
    assert finding(overall.filter(scope=SNAPSHOT)).endswith("European foreigners are valued 22% higher.")
    assert finding(overall).endswith("higher. Pooled over the years, the gaps are +11% and +11%.")
    debutants = moved(overall, 0.0, stratum="all").with_columns(stratum=pl.lit("debut_age=under 20"))
    assert finding(pl.concat([overall, debutants])).endswith(
        "before 20, over the same years, neither shows a clear gap."
    )
    one = pl.concat([overall, moved(debutants, -0.2, group=NON_UEFA).filter(scope=SNAPSHOT)])
    assert (
        "before 20, at this snapshot, players from outside Europe are at -18%, and European foreigners show"
        in finding(one)
    )
