"""From fold matrices to fitted models, held-out predictions and their errors."""

from typing import Any

import polars as pl

from fairvalue_assets.features.schemas import PUBLISHED_MODELS
from fairvalue_assets.models import enriched, intervals, plots, schemas, tiers
from fairvalue_assets.models.cross_validation import (
    LOG_RMSE,
    list_trials,
    mark_selected,
    predict_held_out,
    predict_unseen_clubs,
    train_folds,
)
from fairvalue_assets.models.errors import errors_by_segment, regression_metrics
from fairvalue_assets.models.inputs import CvModels, FoldFeatures, Known
from fairvalue_assets.models.samples import folds_of
from fairvalue_assets.models.served import refit
from fairvalue_assets.orchestration.decorators import Asset, snapshot_table, stage_settings
from fairvalue_assets.settings import SeedSettings, TrainingSettings
from fairvalue_assets.store.records import Numbers
from fairvalue_assets.store.threads import side_by_side

training_settings = stage_settings("training_settings", TrainingSettings)


def _cv_models(model: str) -> Asset:
    @snapshot_table(
        schemas.CvModelsSchema, name=f"cv_models_{model}", reads={"matrices": f"fold_features_{model}"}
    )
    def cv_models(
        matrices: pl.DataFrame, population: pl.DataFrame, training_settings: TrainingSettings
    ) -> pl.DataFrame:
        """One row per algorithm and fold: a model that never saw that fold, tuned without it too."""
        return schemas.CvModelsSchema.of(
            train_folds(model, folds_of(matrices, population), training_settings)
        )

    return cv_models


cv_models = [_cv_models(model) for model in PUBLISHED_MODELS]


@snapshot_table(schemas.EnrichedCvModelsSchema)
def cv_models_enriched(known: Known, fold_settings: SeedSettings) -> pl.DataFrame:
    """One row per fold: a model that saw no row of that fold's players, current or earlier."""
    fitted = enriched.train_enriched_folds(known.rows("enriched"), fold_settings.seed)
    return schemas.EnrichedCvModelsSchema.of(fitted)


@snapshot_table(schemas.TrialsSchema, plot=plots.search_progress)
def tuning_trials(fitted: CvModels) -> pl.DataFrame:
    """One row per Optuna trial in each outer fold."""
    return schemas.TrialsSchema.of(list_trials(fitted.stacked()))


@snapshot_table(schemas.PredictionsSchema, plot=plots.predicted_against_actual)
def oof_predictions(fitted: CvModels, cv_models_enriched: pl.DataFrame, folds: FoldFeatures) -> pl.DataFrame:
    """One row per player, model and algorithm: his estimate from the fold that held him out."""
    parts = [
        part
        for model, its_folds in folds.published().items()
        for part in predict_held_out(fitted.stacked().filter(model=model), its_folds)
    ]
    rows = folds.enriched()
    return mark_selected(pl.concat(parts + enriched.predict_enriched(cv_models_enriched, rows)))


def _selected_errors(metrics: pl.DataFrame) -> Numbers:
    return {f"log_rmse_{row['model']}": row["log_rmse"] for row in metrics.filter("selected").to_dicts()}


@snapshot_table(schemas.MetricsSchema, numbers=_selected_errors, plot=plots.model_comparison)
def model_metrics(oof_predictions: pl.DataFrame) -> pl.DataFrame:
    """One row per model and algorithm, with its held-out errors in logs and in euros."""
    return regression_metrics(oof_predictions)


@snapshot_table(schemas.SegmentErrorsSchema, plot=plots.segment_comparison)
def segment_errors(
    oof_predictions: pl.DataFrame, player_features: pl.DataFrame, population: pl.DataFrame
) -> pl.DataFrame:
    """One row per model and minutes band, position, league or tier."""
    return errors_by_segment(oof_predictions, player_features, population)


@snapshot_table(schemas.UnseenClubsSchema)
def unseen_club_errors(
    fitted: CvModels,
    model_metrics: pl.DataFrame,
    known: Known,
    fold_settings: SeedSettings,
) -> pl.DataFrame:
    """One row per model: how far its error rises when whole clubs are held out."""
    rows = []
    for row in model_metrics.filter("selected").iter_rows(named=True):
        its_models = fitted.stacked().filter(model=row["model"], algorithm=row["algorithm"])
        predicted = (
            predict_unseen_clubs(its_models, known.player_features, known.population, fold_settings.seed)
            if row["model"] in PUBLISHED_MODELS
            else enriched.predict_enriched_at_unseen_clubs(known.rows(row["model"]), fold_settings.seed)
        )
        error = predicted.select(LOG_RMSE).item()
        rows.append({**row, "unseen_club_log_rmse": error, "rise": error / row["log_rmse"] - 1})
    return schemas.UnseenClubsSchema.of(rows)


@snapshot_table(schemas.ErrorModelsSchema)
def error_models(oof_predictions: pl.DataFrame, known: Known, fold_settings: SeedSettings) -> pl.DataFrame:
    """One row per model and fold: how large its errors are, learnt with nothing that has seen that fold."""
    return schemas.ErrorModelsSchema.of(
        row
        for (model,), predictions in oof_predictions.filter("selected").group_by("model")
        for row in intervals.calibrate(known.rows(model), predictions, fold_settings.seed)
    )


@snapshot_table(schemas.IntervalsSchema)
def prediction_intervals(
    error_models: pl.DataFrame, oof_predictions: pl.DataFrame, known: Known
) -> pl.DataFrame:
    """One row per player, model and level: a conformal interval around his held-out estimate."""
    return pl.concat(
        part
        for (model,), its_errors in error_models.group_by("model")
        for part in intervals.held_out_intervals(its_errors, known.estimates(model, oof_predictions))
    )


def _overall_coverage(coverage: pl.DataFrame) -> Numbers:
    overall = coverage.filter(segment="all").select("model", "level", "coverage")
    return {f"coverage_{100 * level:.0f}_{model}": share for model, level, share in overall.iter_rows()}


@snapshot_table(schemas.CoverageSchema, numbers=_overall_coverage, plot=plots.coverage_by_segment)
def interval_coverage(
    prediction_intervals: pl.DataFrame,
    oof_predictions: pl.DataFrame,
    player_features: pl.DataFrame,
    population: pl.DataFrame,
) -> pl.DataFrame:
    """One row per model, level and league, position, minutes band or predicted tier, and one for everyone."""
    return intervals.measure_coverage(prediction_intervals, oof_predictions, player_features, population)


@snapshot_table(schemas.ClassifiersSchema)
def tier_classifiers(folds: FoldFeatures, fold_settings: SeedSettings) -> pl.DataFrame:
    """One row per model and fold: a four-tier classifier that never saw that fold."""
    return schemas.ClassifiersSchema.of(tiers.train_classifiers(folds.by_model(), fold_settings.seed))


@snapshot_table(schemas.TierPredictionsSchema)
def tier_predictions(
    tier_classifiers: pl.DataFrame,
    folds: FoldFeatures,
    oof_predictions: pl.DataFrame,
    error_models: pl.DataFrame,
) -> pl.DataFrame:
    """One row per player, model and method: his held-out tier."""
    classified = tiers.classify_held_out(tier_classifiers, folds.by_model())
    binned = tiers.bin_regressors(oof_predictions, folds.population)
    rows = folds.enriched()
    estimates = intervals.estimates_of(rows, oof_predictions.filter(model="enriched"))
    distributed = intervals.held_out_tiers(error_models.filter(model="enriched"), estimates)
    parts = [schemas.TierPredictionsSchema.no_rows(), *classified, binned, *distributed]
    return pl.concat(parts, how="diagonal_relaxed")


@snapshot_table(schemas.TierMetricsSchema)
def tier_metrics(tier_predictions: pl.DataFrame) -> pl.DataFrame:
    """One row per model and method, with how well it names the tier."""
    return schemas.TierMetricsSchema.of(tiers.score_tiers(tier_predictions))


@snapshot_table(schemas.ConfusionSchema, plot=plots.confusion_matrix)
def tier_confusion(tier_predictions: pl.DataFrame) -> pl.DataFrame:
    """One row per model, method, actual tier and predicted tier."""
    return tiers.count_confusions(tier_predictions)


@snapshot_table(schemas.CalibrationSchema, plot=plots.calibration_curves)
def tier_calibration(tier_predictions: pl.DataFrame) -> pl.DataFrame:
    """One row per model, method, tier and tenth of probability."""
    return schemas.CalibrationSchema.of(tiers.calibration_bins(tier_predictions))


@snapshot_table(schemas.ServedModelsSchema)
def served_models(
    model_metrics: pl.DataFrame, error_models: pl.DataFrame, known: Known, training_settings: TrainingSettings
) -> pl.DataFrame:
    """One row per model, refitted on everyone. Its kept versions are the model registry."""

    def serve(metrics: dict[str, Any]) -> dict[str, Any]:
        errors = error_models.filter(pl.col("fold").is_null(), model=metrics["model"]).row(0, named=True)
        return errors | refit(metrics, known.rows(metrics["model"]), training_settings)

    return schemas.ServedModelsSchema.of(side_by_side(serve, model_metrics.filter("selected").to_dicts()))
