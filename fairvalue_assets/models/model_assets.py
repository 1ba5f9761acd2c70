"""The assets that each model has to itself: `training_rows_`, `fold_features_` and `cv_models_`.

They follow their own model's file, and its algorithms', so an edit to one model rebuilds no other's.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from fairvalue_assets.features.folds import extend_folds
from fairvalue_assets.features.schemas import fold_features_schema
from fairvalue_assets.models.algorithm import Algorithm
from fairvalue_assets.models.model import Model
from fairvalue_assets.models.rows import with_targets
from fairvalue_assets.models.schemas import CvModelsSchema, Targets
from fairvalue_assets.models.training import train_folds
from fairvalue_assets.orchestration.decorators import Asset, snapshot_table
from fairvalue_assets.settings import ALGORITHM_NAMES, SeedSettings, TrainingSettings


def assets_of(model: Model, algorithms: Mapping[str, Algorithm]) -> list[Asset]:
    """Return the model's assets. `algorithms` are those that the setting of that name chooses from."""
    if model.source.earlier:
        return [_rows_with_history(model), _fits_on_rows(model, algorithms)]
    return [_rows_asset(model), _fold_matrices_asset(model), _fits_on_matrices(model, algorithms)]


def _rows_asset(model: Model) -> Asset:
    @snapshot_table(
        _rows_schema(model), reads={"features": model.source.asset}, **_asset_options("training_rows", model)
    )
    def training_rows(
        features: pl.DataFrame, population: pl.DataFrame, fold_assignments: pl.DataFrame
    ) -> pl.DataFrame:
        """One row per modelled player, with his features, his value and his fold."""
        return model.rows(with_targets(features, population)).with_folds(fold_assignments).table

    return training_rows


def _fold_matrices_asset(model: Model) -> Asset:
    contract = fold_features_schema(model.name, model.features)

    @snapshot_table(
        contract, reads=_input_names(model, "training_rows"), **_asset_options("fold_features", model)
    )
    def fold_features(training_rows: pl.DataFrame) -> pl.DataFrame:
        """One row per player and fold: the encoded matrix that the fold's fits and predictions read."""
        rows = model.rows(training_rows)
        folds = [rows.encode_fold(fold) for fold in rows.folds]
        # A category that one fold's training rows lack has a column of zeros there.
        return pl.concat([contract.no_rows(), *folds], how="diagonal_relaxed").fill_null(0)

    return fold_features


def _fits_on_matrices(model: Model, algorithms: Mapping[str, Algorithm]) -> Asset:
    @snapshot_table(CvModelsSchema, **_fit_options(model, "fold_features", "training_rows"))
    def cv_models(
        fold_features: pl.DataFrame, training_rows: pl.DataFrame, settings: TrainingSettings
    ) -> pl.DataFrame:
        """One row per algorithm and fold: a fit that saw no row of that fold's players, even in tuning."""
        rows = replace(model.rows(training_rows), fold_features=fold_features)
        chosen = model.algorithms or [algorithms[name] for name in settings.algorithms]
        return CvModelsSchema.of(train_folds(model.name, chosen, rows, settings))

    return cv_models


def _rows_with_history(model: Model) -> Asset:
    reads = {"features": model.source.asset, "earlier_features": model.source.earlier}

    @snapshot_table(_rows_schema(model), reads=reads, **_asset_options("training_rows", model))
    def training_rows(
        features: pl.DataFrame,
        population: pl.DataFrame,
        earlier_features: pl.DataFrame,
        earlier_populations: pl.DataFrame,
        fold_assignments: pl.DataFrame,
        fold_settings: SeedSettings,
    ) -> pl.DataFrame:
        """One row per valuation that the model learns from, now or earlier, with its features and fold.

        This model has no `fold_features_` asset, as five encoded copies of so many rows would be too large to
        keep. The guard checks this table, and each fit encodes its own fold from it.
        """
        parts = [with_targets(features, population), with_targets(earlier_features, earlier_populations)]
        valuations = pl.concat(parts, how="diagonal")
        folds = extend_folds(fold_assignments, valuations, fold_settings.seed)
        return model.rows(valuations).with_folds(folds).table

    return training_rows


def _fits_on_rows(model: Model, algorithms: Mapping[str, Algorithm]) -> Asset:
    @snapshot_table(CvModelsSchema, **_fit_options(model, "training_rows"))
    def cv_models(training_rows: pl.DataFrame, settings: TrainingSettings) -> pl.DataFrame:
        """One row per algorithm and fold: a fit that saw no row of that fold's players.

        It reads no `fold_features_` asset: with the earlier years' rows, five matrices are too large to keep.
        """
        chosen = model.algorithms or [algorithms[name] for name in settings.algorithms]
        return CvModelsSchema.of(train_folds(model.name, chosen, model.rows(training_rows), settings))

    return cv_models


def _rows_schema(model: Model) -> Any:
    """Return the contract of its `training_rows_`: the targets, and its source's features."""
    return type(f"{model.name.title()}RowsSchema", (Targets, model.source.contract), {})


def _asset_options(kind: str, model: Model) -> dict[str, Any]:
    """Return the options that make an asset one model's own."""
    its_file = f"fairvalue_assets.models.catalogue.{model.name}"
    return {"name": f"{kind}_{model.name}", "model": model.name, "code_in": [its_file]}


def _input_names(model: Model, *kinds: str) -> dict[str, str]:
    """Return the model's own asset of each kind, such as `training_rows_context`, by kind."""
    return {kind: f"{kind}_{model.name}" for kind in kinds}


def _fit_options(model: Model, *inputs: str) -> dict[str, Any]:
    """Return the options of its `cv_models_` asset. Only settings and code that can change a fit count."""
    options = _asset_options("cv_models", model)
    if not model.algorithms:
        options["code_in"] += [f"fairvalue_assets.models.algorithms.{name}" for name in ALGORITHM_NAMES]
    needs_only_a_seed = model.algorithms and not any(algorithm.search for algorithm in model.algorithms)
    settings = "fold_settings" if needs_only_a_seed else "training_settings"
    return options | {"reads": _input_names(model, *inputs) | {"settings": settings}}
