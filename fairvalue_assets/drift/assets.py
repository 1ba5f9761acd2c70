"""This snapshot against the year before it, and against the published study."""

from datetime import date

import polars as pl

from fairvalue_assets.drift.coverage import can_be_judged, compare_leagues, compared, describe_scope
from fairvalue_assets.drift.decay import TwoYears, decay_of_one_year, decay_with_history
from fairvalue_assets.drift.plots import psi_against_noise
from fairvalue_assets.drift.policy import (
    PUBLISHED_MODEL,
    decide,
    decide_as_published,
    without_a_reference,
    without_common_leagues,
)
from fairvalue_assets.drift.psi import measure_shifts
from fairvalue_assets.drift.published import OurFigures, RunConditions, compare_with_published
from fairvalue_assets.drift.schemas import (
    ComparisonSchema,
    DecaySchema,
    DecisionSchema,
    LeaguesSchema,
    PsiSchema,
)
from fairvalue_assets.features.folds import FEWEST_PLAYERS
from fairvalue_assets.features.playing import Matches, describe_players
from fairvalue_assets.features.schemas import PlayerFeaturesSchema
from fairvalue_assets.models.per_model import PerModel, rows_by_model
from fairvalue_assets.models.registry import MODELS, served_by_default
from fairvalue_assets.orchestration.decorators import snapshot_table, stage_settings
from fairvalue_assets.orchestration.records import Numbers, Verdict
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


@snapshot_table(LeaguesSchema, numbers=lambda table: {"compared": compared(table).height})
def drift_leagues(
    reference_population: pl.DataFrame,
    population: pl.DataFrame,
    raw_appearances: pl.DataFrame,
    snapshot: date,
) -> pl.DataFrame:
    """One row per league of either year: drift is judged on it, or it is new, gone or short of a window."""
    if reference_population.is_empty():
        return LeaguesSchema.no_rows()
    return compare_leagues(reference_population, population, raw_appearances, snapshot)


def _monitored(shifts: pl.DataFrame) -> Numbers:
    return {f"psi_{row['feature']}": row["psi"] for row in shifts.filter("monitored").to_dicts()}


@snapshot_table(PsiSchema, numbers=_monitored, plot=psi_against_noise)
def drift_psi(years: TwoYears, drift_settings: DriftSettings) -> pl.DataFrame:
    """One row per feature and for log_value: its shift since the reference year, and its sampling noise."""
    if not can_be_judged(years.drift_leagues):
        return PsiSchema.no_rows()
    return PsiSchema.of(measure_shifts(years.reference, years.current, drift_settings.seed))


def _decays(table: pl.DataFrame) -> Numbers:
    return {f"decay_{row['model']}": row["decay"] for row in table.to_dicts()}


@snapshot_table(DecaySchema, numbers=_decays)
def model_decay(
    years: TwoYears, training_rows: PerModel, snapshot: date, fold_settings: SeedSettings
) -> pl.DataFrame:
    """One row per model, and always for Model A: how far its error rises a year after it was fitted."""
    if not can_be_judged(years.drift_leagues):
        return DecaySchema.no_rows()
    rows, seed = rows_by_model(training_rows), fold_settings.seed
    found = (
        decay_with_history(model, rows[name].where(years.in_compared_league), snapshot - YEAR, seed)
        if model.source.earlier
        else decay_of_one_year(model, years, seed)
        for name, model in MODELS.items()
        if name in rows or name == PUBLISHED_MODEL
    )
    return DecaySchema.of(filter(None, found))


def no_retraining_is_called_for(table: pl.DataFrame) -> Verdict | None:
    decision, reason = table.select("decision", "reason").row(0)
    if decision == "NOT ASSESSED":
        return None
    return Verdict(passed=decision != "RETRAIN", message=f"{decision}. {reason}")


@snapshot_table(
    DecisionSchema,
    numbers=lambda table: table.drop("reference_date").row(0, named=True),
    checks=[no_retraining_is_called_for],
)
def retraining_decision(
    drift_psi: pl.DataFrame,
    model_decay: pl.DataFrame,
    drift_leagues: pl.DataFrame,
    reference_population: pl.DataFrame,
    snapshot: date,
    release_health: pl.DataFrame,
    window_settings: WindowSettings,
    drift_settings: DriftSettings,
    model_settings: ModelSettings,
) -> pl.DataFrame:
    """One row: RETRAIN, WARN or NO ACTION with its reason, or NOT ASSESSED without a like year to compare."""
    day = snapshot - YEAR
    if reference_population.is_empty():
        problem = why_unusable(day, release_health, accept_damage=window_settings.accept_damage)
        row = without_a_reference(problem)
    elif not can_be_judged(drift_leagues):
        row = without_common_leagues(drift_leagues)
    else:
        row = decide(drift_psi, model_decay, served_by_default(model_settings.models), drift_settings)
        row["published_decision"] = decide_as_published(drift_psi, model_decay)
        row["reason"] = " ".join([row["reason"], *describe_scope(drift_leagues)])
    row["reference_players"] = reference_population.height or None
    return DecisionSchema.of([{**row, "reference_date": day}])


@snapshot_table(ComparisonSchema)
def published_comparison(results: OurFigures, conditions: RunConditions, snapshot: date) -> pl.DataFrame:
    """One row per published figure, beside this snapshot's, saying whether the two are like for like."""
    return compare_with_published(results, conditions.why_unlike(snapshot))
