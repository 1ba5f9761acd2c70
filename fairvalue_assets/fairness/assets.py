"""Where held-out predictions meet the players' groups."""

import polars as pl

from fairvalue_assets.fairness.audit import AuditTables, audit
from fairvalue_assets.fairness.estimates import list_estimates
from fairvalue_assets.fairness.limits import Study, list_limits
from fairvalue_assets.fairness.measures import SIGNED_GAP
from fairvalue_assets.fairness.plots import gaps_by_league
from fairvalue_assets.fairness.proxies import predict_groups
from fairvalue_assets.fairness.schemas import EstimatesSchema, FairnessSchema, LimitsSchema, ProxiesSchema
from fairvalue_assets.models.model import FeatureTables
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.orchestration.decorators import snapshot_table, stage_settings
from fairvalue_assets.settings import FairnessSettings, ModelSettings, SeedSettings
from fairvalue_assets.store.records import Numbers

fairness_settings = stage_settings("fairness_settings", FairnessSettings)


@snapshot_table(ProxiesSchema)
def group_proxies(
    features: FeatureTables,
    population: pl.DataFrame,
    audit_groups: pl.DataFrame,
    fold_assignments: pl.DataFrame,
    fold_settings: SeedSettings,
    model_settings: ModelSettings,
) -> pl.DataFrame:
    """One row per audited player and model: how far that model's features give his group away."""
    players = population.join(audit_groups, on="player_id")
    models = [model for name, model in MODELS.items() if model.audited and name in model_settings.models]
    allowed = {model.name: features.of(model).select("player_id", *model.features) for model in models}
    parts = [
        part.with_columns(model=pl.lit(model))
        for model, table in allowed.items()
        for part in predict_groups(table, players, fold_assignments, fold_settings.seed)
    ]
    return pl.concat([ProxiesSchema.no_rows(), *parts], how="diagonal")


def _signed_gaps(metrics: pl.DataFrame) -> Numbers:
    ends = {"": "estimate", "_ci_low": "ci_low", "_ci_high": "ci_high"}
    rows = metrics.filter("selected", metric=SIGNED_GAP, stratum="all").to_dicts()
    return {f"signed_gap_{row['model']}{end}": row[name] for row in rows for end, name in ends.items()}


@snapshot_table(FairnessSchema, numbers=_signed_gaps, plot=gaps_by_league)
def fairness_metrics(tables: AuditTables, fairness_settings: FairnessSettings) -> pl.DataFrame:
    """One row per model, algorithm, measure and stratum, with its interval and group sizes."""
    return audit(tables, fairness_settings)


@snapshot_table(EstimatesSchema)
def player_estimates(
    oof_predictions: pl.DataFrame,
    prediction_intervals: pl.DataFrame,
    population: pl.DataFrame,
    audit_groups: pl.DataFrame,
    raw_players: pl.DataFrame,
    raw_clubs: pl.DataFrame,
) -> pl.DataFrame:
    """One row per modelled player, with his held-out estimate. Not for any decision about a person."""
    players = (
        population.join(audit_groups, on="player_id")
        .join(raw_players.select("player_id", "name"), on="player_id")
        .join(raw_clubs.select("club_id", club="name"), on="club_id", how="left")
    )
    return list_estimates(oof_predictions, prediction_intervals, players).select(*EstimatesSchema.dtypes())


@snapshot_table(LimitsSchema)
def study_limits(study: Study) -> pl.DataFrame:
    """One row per limit of the study, with the figure that shows it in this snapshot."""
    return list_limits(study)
