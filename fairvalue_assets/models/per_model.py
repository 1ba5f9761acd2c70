"""Annotations for an asset's parameter that reads one table of each model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated

import polars as pl

from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.models.rows import Rows
from fairvalue_assets.orchestration.signature import OneForEach

# `cv_models: PerModel` reads `cv_models_context` and its like, by model, for the models that were chosen.
PerModel = Annotated[Mapping[str, pl.DataFrame], OneForEach(tuple(MODELS))]
# The same for `fold_features`, which a model that learns from earlier snapshots does not have.
PerModelWithMatrices = Annotated[
    Mapping[str, pl.DataFrame],
    OneForEach(tuple(name for name, model in MODELS.items() if not model.source.earlier)),
]


def rows_by_model(
    training_rows: PerModel, fold_features: PerModelWithMatrices | None = None
) -> dict[str, Rows]:
    """Return each model's rows, with its stored fold matrices if they are given."""
    matrices = fold_features or {}
    return {
        name: replace(MODELS[name].rows(table), fold_features=matrices.get(name))
        for name, table in training_rows.items()
    }
