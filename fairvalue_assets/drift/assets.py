"""This snapshot against the year before it, and against the published study."""

from datetime import date

import polars as pl

from fairvalue_assets.drift.decay import TwoYears, measure_decay
from fairvalue_assets.drift.plots import psi_against_noise
from fairvalue_assets.drift.policy import decide, not_assessed, partial_window_note
from fairvalue_assets.drift.psi import measure_shifts
from fairvalue_assets.drift.published import OurFigures, RunConditions, compare_with_published
from fairvalue_assets.drift.schemas import ComparisonSchema, DecaySchema, DecisionSchema, PsiSchema
from fairvalue_assets.features.folds import FEWEST_PLAYERS
from fairvalue_assets.features.playing import Matches, describe_players
from fairvalue_assets.features.schemas import PlayerFeaturesSchema
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.orchestration.decorators import snapshot_table, stage_settings
from fairvalue_assets.population.eligibility import Tables, assess, select_eligible
from fairvalue_assets.population.football import YEAR
from fairvalue_assets.population.schemas import PopulationSchema
from fairvalue_assets.settings import (
    DriftSettings,
    ModelSettings,
    PopulationSettings,
    SeedSettings,
    WindowSettings,
)
from fairvalue_assets.sources.window import why_unusable
from fairvalue_assets.store.records import Numbers

drift_settings = stage_settings("drift_settings", DriftSettings)


@snapshot_table(PopulationSchema, numbers=lambda table: {"players": table.height})
def reference_population(
    tables: Tables,
    snapshot: date,
    release_health: pl.DataFrame,
    population_settings: PopulationSettings,
    window_settings: WindowSettings,
) -> pl.DataFrame:
    """One row per player eligible 365 days before the snapshot; none if that date cannot be modelled."""
    if why_unusable(snapshot - YEAR, release_health, accept_damage=window_settings.accept_damage):
        return PopulationSchema.no_rows()
    players = select_eligible(assess(tables, snapshot - YEAR, population_settings))
    return players if players.height >= FEWEST_PLAYERS else PopulationSchema.no_rows()


@snapshot_table(PlayerFeaturesSchema)
def reference_features(reference_population: pl.DataFrame, matches: Matches) -> pl.DataFrame:
    """One row per reference player, with the published features as of his valuation date."""
    return describe_players(reference_population, matches)


def _monitored(shifts: pl.DataFrame) -> Numbers:
    return {f"psi_{row['feature']}": row["psi"] for row in shifts.filter("monitored").to_dicts()}


@snapshot_table(PsiSchema, numbers=_monitored, plot=psi_against_noise)
def drift_psi(years: TwoYears, drift_settings: DriftSettings) -> pl.DataFrame:
    """One row per feature and for log_value: its shift since the reference year, and its sampling noise."""
    if years.reference_population.is_empty():
        return PsiSchema.no_rows()
    return PsiSchema.of(measure_shifts(years.reference, years.current, drift_settings.seed))


@snapshot_table(
    DecaySchema, numbers=lambda table: {f"decay_{row['model']}": row["decay"] for row in table.to_dicts()}
)
def model_decay(years: TwoYears, model_settings: ModelSettings, fold_settings: SeedSettings) -> pl.DataFrame:
    """One row for each of Models A and B: how far its error rises a year after it was fitted."""
    if years.reference_population.is_empty():
        return DecaySchema.no_rows()
    # Model A stands in where `enriched`, which extends it, is built alone.
    models = [MODELS[name] for name in model_settings.models if not MODELS[name].source.earlier]
    return DecaySchema.of(
        measure_decay(model, years, fold_settings.seed) for model in models or [*MODELS.values()][:1]
    )


@snapshot_table(DecisionSchema, numbers=lambda table: table.drop("reference_date").row(0, named=True))
def retraining_decision(
    drift_psi: pl.DataFrame,
    model_decay: pl.DataFrame,
    reference_population: pl.DataFrame,
    snapshot: date,
    release_health: pl.DataFrame,
    window_settings: WindowSettings,
    drift_settings: DriftSettings,
) -> pl.DataFrame:
    """One row: RETRAIN, WARN or NO ACTION with its reason, or NOT ASSESSED without a reference year."""
    day = snapshot - YEAR
    if reference_population.is_empty():
        row = not_assessed(why_unusable(day, release_health, accept_damage=window_settings.accept_damage))
    else:
        row = decide(drift_psi, model_decay, drift_settings)
        row["reason"] += partial_window_note(day, release_health)
        row["reference_players"] = reference_population.height
    return DecisionSchema.of([{**row, "reference_date": day}])


@snapshot_table(ComparisonSchema)
def published_comparison(results: OurFigures, conditions: RunConditions, snapshot: date) -> pl.DataFrame:
    """One row per published figure, beside this snapshot's, saying whether the two are like for like."""
    return compare_with_published(results, conditions.why_unlike(snapshot))
