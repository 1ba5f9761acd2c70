"""The one training path: a search if the algorithm has one, then a fit, for each fold.

It is given its algorithms and does not import the registry, so a fit's code version is its own model's.
"""

import json
from collections.abc import Sequence
from itertools import product
from typing import Any

from fairvalue_assets.models.algorithm import Algorithm
from fairvalue_assets.models.rows import Rows
from fairvalue_assets.settings import TrainingSettings
from fairvalue_assets.threads import side_by_side


def train(algorithm: Algorithm, rows: Rows, settings: TrainingSettings) -> dict[str, Any]:
    """Return a fit on these rows, as the columns of a stored model."""
    if algorithm.search:
        parameters, trials = algorithm.search(rows, settings)
    else:
        parameters, trials = algorithm.parameters_for(rows), []
    return {
        "algorithm": algorithm.name,
        "parameters": json.dumps(parameters),
        "trials": json.dumps(trials),
        "encoder": rows.encoder.model_dump_json(),
        "regressor": algorithm.fit(rows, parameters, settings.seed).dump(),
    }


def train_folds(
    model: str, algorithms: Sequence[Algorithm], rows: Rows, settings: TrainingSettings
) -> list[dict[str, Any]]:
    """Return the rows of a `cv_models_` asset: a fit for each algorithm and fold."""

    def train_one(job: tuple[Algorithm, int]) -> dict[str, Any]:
        algorithm, fold = job
        return {"model": model, "fold": fold, **train(algorithm, rows.without(fold), settings)}

    # Searches are slowest; starting with them leaves no core idle at the end.
    searches_first = sorted(algorithms, key=lambda algorithm: not algorithm.search)
    return side_by_side(train_one, product(searches_first, rows.folds))
