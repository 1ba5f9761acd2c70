"""The report's charts. A chart's marks, its conclusion and its download all come from one set of rows."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from fairvalue_assets.drift import plots as drift
from fairvalue_assets.explanations import plots as explanations
from fairvalue_assets.fairness import plots as fairness
from fairvalue_assets.fairness.verdict import outcome_verdict
from fairvalue_assets.models import plots as models
from fairvalue_assets.plots import Plot
from fairvalue_assets.pricing import plots as pricing
from fairvalue_assets.report import conclusions


@dataclass(frozen=True)
class Chart:
    asset: str
    rows: Callable[[pl.DataFrame], pl.DataFrame]  # those of the asset's table that `plot` draws
    plot: Plot
    conclusion: Callable[[pl.DataFrame], str]  # from those rows


# By the name of each one's download.
CHARTS = {
    "premiums-by-group": Chart(
        "group_gaps", fairness.group_rows, fairness.premiums_by_group, conclusions.premiums
    ),
    "premiums-by-year": Chart("group_gaps", fairness.year_rows, fairness.premiums_by_year, conclusions.years),
    "parts-of-the-gap": Chart(
        "gap_decomposition", fairness.waterfall_rows, fairness.waterfall, conclusions.decomposition
    ),
    "outcomes": Chart("outcome_tests", fairness.outcome_rows, fairness.outcomes_by_origin, outcome_verdict),
    "published-gap-by-league": Chart(
        "fairness_metrics", fairness.league_rows, fairness.gaps_by_league, conclusions.by_league
    ),
    "errors-by-segment": Chart(
        "segment_errors", models.segment_rows, models.segment_comparison, conclusions.segments
    ),
    "coverage-by-segment": Chart(
        "interval_coverage", models.coverage_rows, models.coverage_by_segment, conclusions.coverage
    ),
    "leading-inputs": Chart(
        "shap_importance",
        explanations.importance_rows,
        explanations.importance_by_group,
        conclusions.importance,
    ),
    "drift": Chart("drift_psi", drift.psi_rows, drift.psi_against_noise, conclusions.drift),
    "market-effects": Chart("market_effects", pricing.effect_rows, pricing.effects, conclusions.effects),
}
