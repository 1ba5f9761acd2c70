from dataclasses import fields

import polars as pl
import pytest

from fairvalue_assets.fairness import assets
from fairvalue_assets.models.metrics import RESIDUAL
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.plots import render
from fairvalue_assets.population.people import NON_UEFA, UEFA, UNKNOWN
from fairvalue_tests.fairness.rebuild import rebuild
from fairvalue_tests.graph import ancestors


@pytest.fixture(scope="module")
def players(table):
    return table("population").join(table("audit_groups"), on="player_id")


def test_every_row_has_an_interval_or_says_why_not(table):
    metrics = table("fairness_metrics")
    assert (metrics["ci_low"].is_null() == metrics["reason"].is_not_null()).all()
    kinds = set(metrics.filter(metric="signed_gap")["stratum"].str.split("=").list.first())
    assert kinds == {"all", "league", "position", "decile", "confederation", "minutes"}
    assert set(metrics.filter(metric="adjusted_premium").drop_nulls("estimate")["model"]) == set(MODELS)


def test_a_league_row_is_that_leagues_plain_gap(table, players):
    scored = players.join(table("oof_predictions").filter("selected", model="context"), on="player_id")
    rows = table("fairness_metrics").filter(pl.col("stratum").str.starts_with("league="), model="context")
    row = rows.drop_nulls("estimate").row(0, named=True)
    league = scored.filter(league=row["stratum"].removeprefix("league="))
    means = dict(league.group_by("group").agg(RESIDUAL.mean()).iter_rows())
    assert row["estimate"] == pytest.approx(means[NON_UEFA] - means[UEFA])


def test_interval_coverage_is_the_share_of_each_group_inside_its_interval(table, players):
    intervals = table("prediction_intervals").filter(model="enriched", level=0.9)
    others = players.filter(group=NON_UEFA).join(intervals, on="player_id")
    inside = others.select(pl.col("market_value_eur").is_between("low_eur", "high_eur").mean()).item()
    row = table("fairness_metrics").filter(
        model="enriched", metric="interval_coverage_gap", stratum="level=0.9"
    )
    assert row["non_uefa_value"].item() == pytest.approx(inside)


def test_the_audits_settings_reach_nothing_that_fits_a_model():
    for part in fields(assets.AuditTables):
        assert not {"fairness_settings", "gap_settings"} & set(ancestors(part.name))


@pytest.mark.parametrize("asset", ["group_gaps", "gap_decomposition", "outcome_tests"])
def test_the_bootstrap_size_reaches_no_table_that_has_no_bootstrap(asset):
    assert "gap_settings" in ancestors(asset)
    assert "fairness_settings" not in ancestors(asset)


@pytest.mark.parametrize("group", [UEFA, NON_UEFA, UNKNOWN])
def test_a_population_of_one_group_finishes_with_reasons(table, group):
    tables = {"audit_groups": table("audit_groups").with_columns(group=pl.lit(group))}
    for step in (assets.group_proxies, assets.fairness_metrics, assets.study_limits):
        tables[step.op.name] = rebuild(step, table, **tables)
    assert tables["fairness_metrics"]["estimate"].is_null().all()
    assert not tables["fairness_metrics"]["reason"].has_nulls()
    assert not {"selection", "proxies"} & set(tables["study_limits"]["limit"])
    assert b"too few" in render(
        assets.plots.gaps_by_league, tables["fairness_metrics"], "svg", simulated=True
    )


@pytest.mark.parametrize(
    ("models", "estimator", "headline"),
    [
        (["performance"], "performance", "Model B"),
        (["context", "performance"], "context", "Model A"),
        (["enriched"], "enriched", "Enriched"),
        (["context", "enriched"], "enriched", "Model A"),
    ],
)
def test_any_set_of_models_is_audited(table, models, estimator, headline):
    by_model = ("oof_predictions", "tier_predictions", "group_proxies", "prediction_intervals")
    tables = {name: table(name).filter(pl.col("model").is_in(models)) for name in by_model}
    metrics = rebuild(assets.fairness_metrics, table, **tables)
    assert set(metrics["model"]) == set(models)
    assert ("signed_gap_a_minus_b" in metrics["metric"]) == (models == ["context", "performance"])
    assert set(rebuild(assets.player_estimates, table, **tables)["model"]) == {estimator}
    limits = rebuild(assets.study_limits, table, fairness_metrics=metrics, **tables)
    assert headline in limits.filter(limit="proxies")["statement"].item()


def test_every_player_has_an_estimate_inside_nested_intervals_even_at_an_unlisted_club(table):
    estimates = rebuild(assets.player_estimates, table, raw_clubs=table("raw_clubs").head(1))
    dated = ["player_id", "market_value_eur", "valuation_date"]
    assert estimates[dated].equals(table("population")[dated])
    ratio = (estimates["market_value_eur"] / estimates["estimate_eur"]).log()
    assert ratio.to_list() == pytest.approx(estimates["residual"].to_list(), abs=1e-4)
    ends = estimates.select("low_90_eur", "low_80_eur", "estimate_eur", "high_80_eur", "high_90_eur")
    assert all(list(row) == sorted(row) for row in ends.iter_rows())


def test_limits_quote_this_snapshots_figures(table, players):
    limits = table("study_limits")
    outside = table("eligibility").drop_nulls("valuation_date").join(table("audit_groups"), on="player_id")
    share = outside.filter(group=NON_UEFA)["excluded_at"].eq_missing("in_covered_league").mean()
    assert limits.filter(limit="coverage")["value"].item() == pytest.approx(share)
    assert f"{share:.0%}" in limits.filter(limit="coverage")["statement"].item()
    best = players.filter(group=NON_UEFA, tier="World Class").height
    assert limits.filter(limit="small_tiers")["value"].item() == best
