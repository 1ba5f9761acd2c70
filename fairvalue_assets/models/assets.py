"""From each model's rows to its fits, held-out predictions and errors."""

import json
from datetime import date
from typing import Any

import polars as pl

from fairvalue_assets.features.folds import extend_folds
from fairvalue_assets.features.schemas import fold_features_schema
from fairvalue_assets.models import intervals, plots, schemas, tiers
from fairvalue_assets.models.cross_validation import (
    mark_selected,
    predict_held_out,
    predict_panel,
    predict_unseen_clubs,
    train_folds,
)
from fairvalue_assets.models.metrics import LOG_RMSE, errors_by_segment, regression_metrics
from fairvalue_assets.models.model import Model
from fairvalue_assets.models.registry import CATALOGUE, MODELS
from fairvalue_assets.models.rows import CURRENT, Rows, snapshot_of, with_targets
from fairvalue_assets.models.served import refit
from fairvalue_assets.orchestration.decorators import Asset, snapshot_table, stage_settings
from fairvalue_assets.orchestration.records import Numbers
from fairvalue_assets.settings import ModelSettings, SeedSettings, TrainingSettings
from fairvalue_assets.threads import side_by_side

training_settings = stage_settings("training_settings", TrainingSettings)

# For `reads`: these assets of every model, which arrive in `**tables`.
ROWS, FITS = (
    {f"{kind}_{name}": f"{kind}_{name}" for name in MODELS} for kind in ("training_rows", "cv_models")
)


def rows_in(tables: dict[str, pl.DataFrame]) -> dict[str, Rows]:
    """By model, of those that were built."""
    found = {name: model.rows(tables[f"training_rows_{name}"]) for name, model in MODELS.items()}
    return {name: rows for name, rows in found.items() if rows.table.height}


def _fits_in(tables: dict[str, pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(tables[name] for name in FITS)


def _selected(fits: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    return fits.join(results.filter("selected"), on=["model", "algorithm"], how="semi", maintain_order="left")


@snapshot_table(schemas.InputsSchema)
def model_inputs(model_settings: ModelSettings) -> pl.DataFrame:
    """One row per table that a chosen model learns from. The others are left empty."""
    read = {asset for name in model_settings.models for asset in CATALOGUE[name].source.reads.values()}
    return pl.DataFrame({"asset": list(read)})


def _assets_of(name: str) -> list[Asset]:
    model, its_rows = MODELS[name], {"table": f"training_rows_{name}"}
    contract: Any = type(f"{name.title()}RowsSchema", (schemas.Targets, model.source.contract), {})
    encoded = fold_features_schema(name, model.features)
    # Only settings that can change its fits rebuild them.
    is_fixed = model.algorithms and not any(own.search for own in model.algorithms)
    its_settings = {"settings": "fold_settings" if is_fixed else "training_settings"}

    @snapshot_table(contract, name=f"training_rows_{name}", reads=model.source.reads)
    def training_rows(
        population: pl.DataFrame,
        fold_assignments: pl.DataFrame,
        model_settings: ModelSettings,
        fold_settings: SeedSettings,
        **read: pl.DataFrame,
    ) -> pl.DataFrame:
        """One row per valuation that the model learns from. Of the features, fits see its allow-list."""
        if name not in model_settings.models:
            return contract.no_rows()
        earlier = [with_targets(read["earlier"], read["populations"])] if model.source.earlier else []
        stacked = pl.concat([with_targets(read["features"], population), *earlier], how="diagonal")
        return (
            model.rows(stacked).with_folds(extend_folds(fold_assignments, stacked, fold_settings.seed)).table
        )

    @snapshot_table(schemas.CvModelsSchema, name=f"cv_models_{name}", reads=its_rows | its_settings)
    def cv_models(table: pl.DataFrame, settings: TrainingSettings) -> pl.DataFrame:
        """One row per algorithm and fold: a fit that saw no row of that fold's players, even in tuning."""
        return schemas.CvModelsSchema.of(train_folds(name, model.rows(table), settings))

    if model.source.earlier:  # five encoded copies would be too large to keep
        return [training_rows, cv_models]

    @snapshot_table(encoded, name=f"fold_features_{name}", reads=its_rows)
    def fold_features(table: pl.DataFrame) -> pl.DataFrame:
        """One row per player and fold, imputed and encoded as that fold's fits see him."""
        rows = model.rows(table)
        return pl.concat(
            [encoded.no_rows(), *map(rows.fold_matrix, rows.folds)], how="diagonal_relaxed"
        ).fill_null(0)

    return [training_rows, cv_models, fold_features]


model_assets = [asset for name in MODELS for asset in _assets_of(name)]


@snapshot_table(schemas.TrialsSchema, plot=plots.search_progress, reads=FITS)
def tuning_trials(**tables: pl.DataFrame) -> pl.DataFrame:
    """One row per Optuna trial in each outer fold."""
    fits = _fits_in(tables).to_dicts()
    return schemas.TrialsSchema.of(fit | trial for fit in fits for trial in json.loads(fit["trials"]))


@snapshot_table(schemas.PredictionsSchema, plot=plots.predicted_against_actual, reads=ROWS | FITS)
def oof_predictions(**tables: pl.DataFrame) -> pl.DataFrame:
    """One row per player, model and algorithm: his estimate from the fold that held him out."""
    return mark_selected(predict_held_out(_fits_in(tables).to_dicts(), rows_in(tables)))


@snapshot_table(schemas.PanelSchema, numbers=lambda panel: {"valuations": panel.height}, reads=ROWS | FITS)
def panel_residuals(oof_predictions: pl.DataFrame, snapshot: date, **tables: pl.DataFrame) -> pl.DataFrame:
    """One row per valuation, now or earlier, for each audited model that learns from earlier ones too."""
    fits = _selected(_fits_in(tables), oof_predictions)
    dates = {"valuation_date": pl.col("valued_on"), "snapshot": snapshot_of(snapshot)}
    empty = schemas.PanelSchema.no_rows()
    panels = [
        predict_panel(fits.filter(model=name), rows).with_columns(model=pl.lit(name), **dates)
        for name, rows in rows_in(tables).items()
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


@snapshot_table(schemas.UnseenClubsSchema, reads=ROWS | FITS)
def unseen_club_errors(
    model_metrics: pl.DataFrame, fold_settings: SeedSettings, **tables: pl.DataFrame
) -> pl.DataFrame:
    """One row per model: how far its error rises when whole clubs are held out."""
    fits, found = _selected(_fits_in(tables), model_metrics), []
    predictions = predict_unseen_clubs(fits, rows_in(tables), fold_settings.seed)
    for row in model_metrics.filter("selected").to_dicts():
        error = predictions.filter(model=row["model"]).select(LOG_RMSE).item()
        found.append({**row, "unseen_club_log_rmse": error, "rise": error / row["log_rmse"] - 1})
    return schemas.UnseenClubsSchema.of(found)


@snapshot_table(schemas.ErrorModelsSchema, reads=ROWS | FITS)
def error_models(
    oof_predictions: pl.DataFrame, fold_settings: SeedSettings, **tables: pl.DataFrame
) -> pl.DataFrame:
    """One row per model, fold and part of it: how large errors are, by nothing that saw that part."""
    fits = _selected(_fits_in(tables), oof_predictions)
    return schemas.ErrorModelsSchema.of(
        {"model": model, **row}
        for model, rows in rows_in(tables).items()
        for row in intervals.calibrate(predict_panel(fits.filter(model=model), rows), fold_settings.seed)
    )


@snapshot_table(schemas.IntervalsSchema, reads=ROWS)
def prediction_intervals(
    error_models: pl.DataFrame, oof_predictions: pl.DataFrame, **tables: pl.DataFrame
) -> pl.DataFrame:
    """One row per player, model and level: a conformal interval around his held-out estimate."""
    return pl.concat(intervals.held_out_intervals(error_models, oof_predictions, rows_in(tables)))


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


def _is_classified(model: Model) -> bool:
    """A classifier of one snapshot's players is no match for a regressor that learns from many."""
    return model.tier_classifier or not model.source.earlier


@snapshot_table(schemas.ClassifiersSchema, reads=ROWS)
def tier_classifiers(fold_settings: SeedSettings, **tables: pl.DataFrame) -> pl.DataFrame:
    """One row per fold and model that has one: a four-tier classifier, without that fold."""
    rows = {model: its for model, its in rows_in(tables).items() if _is_classified(MODELS[model])}

    def train(job: dict[str, Any]) -> dict[str, Any]:
        others = rows[job["model"]].where(CURRENT).without(job["fold"])
        return job | {"classifier": tiers.fit_classifier(others, fold_settings.seed).dump()}

    jobs = [{"model": model, "fold": fold} for model in rows for fold in rows[model].folds]
    return schemas.ClassifiersSchema.of(side_by_side(train, jobs))


@snapshot_table(schemas.TierPredictionsSchema, reads=ROWS)
def tier_predictions(
    tier_classifiers: pl.DataFrame,
    oof_predictions: pl.DataFrame,
    error_models: pl.DataFrame,
    population: pl.DataFrame,
    **tables: pl.DataFrame,
) -> pl.DataFrame:
    """One row per player, model and method: his held-out tier."""
    rows = {model: its.where(CURRENT) for model, its in rows_in(tables).items()}
    classified = [
        tiers.classify_held_out(**row, rows=rows[row["model"]]) for row in tier_classifiers.to_dicts()
    ]
    unclassified = {model: its for model, its in rows.items() if not MODELS[model].tier_classifier}
    distributed = intervals.held_out_tiers(error_models, oof_predictions, unclassified)
    return pl.concat(
        [*classified, *distributed, tiers.bin_regressors(oof_predictions, population)], how="diagonal_relaxed"
    )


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


@snapshot_table(schemas.ServedModelsSchema, reads=ROWS)
def served_models(
    model_metrics: pl.DataFrame,
    error_models: pl.DataFrame,
    training_settings: TrainingSettings,
    **tables: pl.DataFrame,
) -> pl.DataFrame:
    """One row per model, refitted on everyone. Its kept versions are the model registry."""

    def serve(metrics: dict[str, Any]) -> dict[str, Any]:
        errors = error_models.filter(pl.col("fold").is_null(), model=metrics["model"]).row(0, named=True)
        return errors | refit(metrics, rows_in(tables)[metrics["model"]], training_settings)

    return schemas.ServedModelsSchema.of(side_by_side(serve, model_metrics.filter("selected").to_dicts()))
