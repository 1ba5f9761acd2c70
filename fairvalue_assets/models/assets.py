"""From every model's fits to held-out predictions and errors. `model_assets.py` has the steps before."""

import json
from datetime import date
from typing import Any

import polars as pl

from fairvalue_assets.models import intervals, plots, schemas, tiers
from fairvalue_assets.models.cross_validation import (
    mark_selected,
    predict_held_out,
    predict_panel,
    predict_unseen_clubs,
)
from fairvalue_assets.models.metrics import LOG_RMSE, errors_by_segment, regression_metrics
from fairvalue_assets.models.model import Model
from fairvalue_assets.models.model_assets import assets_of
from fairvalue_assets.models.per_model import PerModel, PerModelWithMatrices, rows_by_model
from fairvalue_assets.models.registry import ALGORITHMS, MODELS
from fairvalue_assets.models.rows import snapshot_of
from fairvalue_assets.models.served import refit
from fairvalue_assets.orchestration.decorators import snapshot_table, stage_settings
from fairvalue_assets.orchestration.records import Numbers
from fairvalue_assets.settings import SeedSettings, TrainingSettings
from fairvalue_assets.threads import side_by_side

training_settings = stage_settings("training_settings", TrainingSettings)

model_assets = [asset for model in MODELS.values() for asset in assets_of(model, ALGORITHMS)]


def _selected_fits(cv_models: PerModel, results: pl.DataFrame) -> pl.DataFrame:
    """Return the fits of each model's selected algorithm."""
    fits = pl.concat(cv_models.values())
    selected = results.filter("selected")
    return fits.join(selected, on=["model", "algorithm"], how="semi", maintain_order="left")


@snapshot_table(schemas.TrialsSchema, plot=plots.search_progress)
def tuning_trials(cv_models: PerModel) -> pl.DataFrame:
    """One row per Optuna trial in each outer fold."""
    fits = pl.concat(cv_models.values()).to_dicts()
    return schemas.TrialsSchema.of(fit | trial for fit in fits for trial in json.loads(fit["trials"]))


@snapshot_table(schemas.PredictionsSchema, plot=plots.predicted_against_actual)
def oof_predictions(
    cv_models: PerModel, fold_features: PerModelWithMatrices, training_rows: PerModel
) -> pl.DataFrame:
    """One row per player, model and algorithm: his estimate from the fold that held him out."""
    fits = pl.concat(cv_models.values()).to_dicts()
    return mark_selected(predict_held_out(fits, rows_by_model(training_rows, fold_features)))


@snapshot_table(schemas.PanelSchema, numbers=lambda panel: {"valuations": panel.height})
def panel_residuals(
    oof_predictions: pl.DataFrame, cv_models: PerModel, training_rows: PerModel, snapshot: date
) -> pl.DataFrame:
    """One row per valuation, now or earlier, for each audited model that learns from earlier ones too."""
    fits = _selected_fits(cv_models, oof_predictions)
    dates = {"valuation_date": pl.col("valued_on"), "snapshot": snapshot_of(snapshot)}
    empty = schemas.PanelSchema.no_rows()
    panels = [
        predict_panel(fits.filter(model=name), rows).with_columns(model=pl.lit(name), **dates)
        for name, rows in rows_by_model(training_rows).items()
        if MODELS[name].audited and MODELS[name].source.earlier
    ]
    return pl.concat([empty, *(panel.select(empty.columns) for panel in panels)])


def _selected_errors(metrics: pl.DataFrame) -> Numbers:
    return {f"log_rmse_{row['model']}": row["log_rmse"] for row in metrics.filter("selected").to_dicts()}


@snapshot_table(
    schemas.MetricsSchema,
    numbers=_selected_errors,
    plot=plots.model_comparison,
    preview=lambda rows: rows.sort(~pl.col("selected"), "log_rmse"),
)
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
    model_metrics: pl.DataFrame, cv_models: PerModel, training_rows: PerModel, fold_settings: SeedSettings
) -> pl.DataFrame:
    """One row per model: how far its error rises when whole clubs are held out."""
    fits = _selected_fits(cv_models, model_metrics)
    predictions = predict_unseen_clubs(fits, rows_by_model(training_rows), fold_settings.seed)
    found = []
    for row in model_metrics.filter("selected").to_dicts():
        error = predictions.filter(model=row["model"]).select(LOG_RMSE).item()
        found.append({**row, "unseen_club_log_rmse": error, "rise": error / row["log_rmse"] - 1})
    return schemas.UnseenClubsSchema.of(found)


@snapshot_table(schemas.ErrorModelsSchema)
def error_models(
    oof_predictions: pl.DataFrame,
    cv_models: PerModel,
    fold_features: PerModelWithMatrices,
    training_rows: PerModel,
    fold_settings: SeedSettings,
) -> pl.DataFrame:
    """One row per model, fold and part of it: how large errors are, by nothing that saw that part."""
    fits = _selected_fits(cv_models, oof_predictions)
    found = []
    for model, rows in rows_by_model(training_rows, fold_features).items():
        held_out = predict_panel(fits.filter(model=model), rows)
        found += [{"model": model, **row} for row in intervals.calibrate(held_out, fold_settings.seed)]
    return schemas.ErrorModelsSchema.of(found)


@snapshot_table(schemas.IntervalsSchema)
def prediction_intervals(
    error_models: pl.DataFrame, oof_predictions: pl.DataFrame, training_rows: PerModel
) -> pl.DataFrame:
    """One row per player, model and level: a conformal interval around his held-out estimate."""
    return pl.concat(
        intervals.held_out_intervals(error_models, oof_predictions, rows_by_model(training_rows))
    )


def _overall_coverage(coverage: pl.DataFrame) -> Numbers:
    overall = coverage.filter(segment="all").select("model", "level", "coverage")
    return {f"coverage_{100 * level:.0f}_{model}": share for model, level, share in overall.iter_rows()}


@snapshot_table(
    schemas.CoverageSchema,
    numbers=_overall_coverage,
    plot=plots.coverage_by_segment,
    preview=lambda rows: rows.filter(segment="all"),
)
def interval_coverage(
    prediction_intervals: pl.DataFrame,
    oof_predictions: pl.DataFrame,
    player_features: pl.DataFrame,
    population: pl.DataFrame,
) -> pl.DataFrame:
    """One row per model, level and league, position, minutes band or tier, and one for everyone."""
    return intervals.measure_coverage(prediction_intervals, oof_predictions, player_features, population)


def _has_classifier(model: Model) -> bool:
    """Return whether a tier classifier is cross-validated for this model.

    A classifier of one snapshot's players is no match for a regressor that learns from many.
    """
    return model.tier_classifier or not model.source.earlier


@snapshot_table(schemas.ClassifiersSchema)
def tier_classifiers(
    fold_features: PerModelWithMatrices, training_rows: PerModel, fold_settings: SeedSettings
) -> pl.DataFrame:
    """One row per fold and model that has one: a four-tier classifier, without that fold."""
    rows = rows_by_model(training_rows, fold_features)
    classified = [model for model in rows if _has_classifier(MODELS[model])]

    def train(job: dict[str, Any]) -> dict[str, Any]:
        train_rows = rows[job["model"]].current().without(job["fold"])
        return job | {"classifier": tiers.fit_classifier(train_rows, fold_settings.seed).dump()}

    jobs = [{"model": model, "fold": fold} for model in classified for fold in rows[model].folds]
    return schemas.ClassifiersSchema.of(side_by_side(train, jobs))


@snapshot_table(schemas.TierPredictionsSchema)
def tier_predictions(
    tier_classifiers: pl.DataFrame,
    oof_predictions: pl.DataFrame,
    error_models: pl.DataFrame,
    population: pl.DataFrame,
    fold_features: PerModelWithMatrices,
    training_rows: PerModel,
) -> pl.DataFrame:
    """One row per player, model and method: his held-out tier."""
    all_rows = rows_by_model(training_rows, fold_features)
    rows = {model: all_rows[model].current() for model in all_rows}
    by_classifier = [
        tiers.classify_held_out(**row, rows=rows[row["model"]]) for row in tier_classifiers.to_dicts()
    ]
    without_classifier = {model: rows[model] for model in rows if not MODELS[model].tier_classifier}
    by_distribution = intervals.held_out_tiers(error_models, oof_predictions, without_classifier)
    by_estimate = tiers.bin_regressors(oof_predictions, population)
    return pl.concat([*by_classifier, *by_distribution, by_estimate], how="diagonal_relaxed")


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
    model_metrics: pl.DataFrame,
    error_models: pl.DataFrame,
    training_rows: PerModel,
    training_settings: TrainingSettings,
) -> pl.DataFrame:
    """One row per model, refitted on everyone. Its kept versions are the model registry."""
    rows = rows_by_model(training_rows)

    def serve(metrics: dict[str, Any]) -> dict[str, Any]:
        errors = error_models.filter(pl.col("fold").is_null(), model=metrics["model"]).row(0, named=True)
        return errors | refit(metrics, rows[metrics["model"]], training_settings)

    return schemas.ServedModelsSchema.of(side_by_side(serve, model_metrics.filter("selected").to_dicts()))
