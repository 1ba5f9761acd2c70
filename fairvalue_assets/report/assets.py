"""The report, the model cards and the data card."""

from collections.abc import Mapping
from typing import Any

from fairvalue_assets.drift import assets as drift
from fairvalue_assets.explanations import assets as explanations
from fairvalue_assets.fairness import assets as fairness
from fairvalue_assets.features import assets as features
from fairvalue_assets.lineage import assets as lineage
from fairvalue_assets.models import assets as models
from fairvalue_assets.orchestration.calculation import choices_behind
from fairvalue_assets.orchestration.decorators import Asset, snapshot_document
from fairvalue_assets.orchestration.records import Record
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.population import assets as population
from fairvalue_assets.pricing import assets as pricing
from fairvalue_assets.report.pages import PageInputs, write_page
from fairvalue_assets.sources import assets as sources
from fairvalue_assets.tracker import assets as tracker


def _page(name: str, description: str, shown: list[Asset], **options: Any) -> Asset:
    assets = {
        asset.key.to_user_string(): asset
        for asset in [sources.release, population.population_settings, *shown]
    }

    @snapshot_document(
        f"-{name}.html",
        name=name,
        description=description,
        reads={"records": {asset: asset for asset in assets}},
        choices=choices_behind(assets),  # its provenance lists them
        **options,
    )
    def page(run: Run, records: Mapping[str, Record]) -> str:
        return write_page(PageInputs(name, run, assets, records))

    return page


report = _page(
    "report",
    "One self-contained HTML file: the finding, its evidence, its limits and its provenance.",
    [
        population.population,
        population.population_funnel,
        features.earlier_populations,
        models.oof_predictions,
        models.model_metrics,
        models.segment_errors,
        models.tier_metrics,
        models.interval_coverage,
        fairness.group_gaps,
        fairness.gap_decomposition,
        fairness.outcome_tests,
        fairness.fairness_metrics,
        fairness.study_limits,
        explanations.shap_importance,
        explanations.counterfactual_comparison,
        drift.drift_psi,
        drift.model_decay,
        drift.retraining_decision,
        drift.published_comparison,
        pricing.season_predictions,
        pricing.season_model_metrics,
        pricing.hypothesis_tests,
        pricing.market_effects,
        pricing.fee_test,
        lineage.population_changes,
        lineage.forecast_scores,
    ],
    previous=("model_metrics", "group_gaps"),
    own_rows=("population_changes", "forecast_scores"),
)
model_card = _page(
    "model_card",
    "One HTML page on the served models: their use, inputs, errors and limits.",
    [
        population.population,
        features.earlier_populations,
        features.player_features,
        features.enriched_features,
        models.served_models,
        models.model_metrics,
        models.unseen_club_errors,
        explanations.shap_values,
        models.interval_coverage,
        fairness.group_gaps,
        fairness.fairness_metrics,
        fairness.study_limits,
    ],
)
tracker_card = _page(
    "tracker_card",
    "One HTML page on the tracker: its use, inputs, errors forward in time, and limits.",
    [
        tracker.current_players,
        tracker.tracker_features,
        tracker.tracker_models,
        tracker.tracker_estimates,
        tracker.tracker_backtest,
        tracker.tracker_shap,
    ],
    model="tracker",
)
data_card = _page(
    "data_card",
    "One HTML page on the data: where it is from, who is in it and who is not, and what each column means.",
    [
        *sources.raw_tables,
        sources.snapshot_window,
        population.population,
        population.population_funnel,
        features.earlier_populations,
    ],
)
