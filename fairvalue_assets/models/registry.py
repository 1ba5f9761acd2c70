"""Every blind model and algorithm. To add one, write its file and import it here: see docs/extending.md."""

# ruff: noqa: F401, I001  (the imports are the registry, in the order that tables list the models)
from collections.abc import Container, Sequence
from typing import Any, get_args

from fairvalue_assets.errors import UserError
from fairvalue_assets.models.algorithm import Algorithm
from fairvalue_assets.models.model import Model, Use
from fairvalue_assets.models.trees import Trees
from fairvalue_assets.settings import ALGORITHM_NAMES, MODEL_NAMES

from fairvalue_assets.models.algorithms.ridge import RIDGE
from fairvalue_assets.models.algorithms.random_forest import RANDOM_FOREST
from fairvalue_assets.models.algorithms.xgboost import XGBOOST
from fairvalue_assets.models.algorithms.xgboost_tuned import XGBOOST_TUNED

from fairvalue_assets.models.catalogue.context import CONTEXT
from fairvalue_assets.models.catalogue.performance import PERFORMANCE
from fairvalue_assets.models.catalogue.enriched import ENRICHED


def _imported(kind: Any, files: Sequence[str]) -> dict[str, Any]:
    """Return the values of that kind which are imported above, by name. There must be one for each file."""
    found = {value.name: value for value in globals().values() if isinstance(value, kind)}
    if unmatched := found.keys() ^ set(files):
        name = min(unmatched)
        raise UserError(f"{kind.__name__} {name!r} needs a file of that name, and a line in {__file__}.")
    return found


# They are cross-validated, audited and served. The tracker is not: a held-out player is no secret to it.
MODELS: dict[str, Model] = _imported(Model, MODEL_NAMES)
ALGORITHMS: dict[str, Algorithm] = _imported(Algorithm, ALGORITHM_NAMES) | {
    own.name: own for model in MODELS.values() for own in model.algorithms
}
# By the name that a fit is stored under. Homes of format 1 hold the enriched model as trees alone.
LOADERS = {name: algorithm.load for name, algorithm in ALGORITHMS.items()} | {"xgboost_history": Trees.load}


def by_preference(built: Container[str], use: Use) -> list[str]:
    """Return the built models' names: the default for that use, then the other defaults, then the rest."""

    def rank(name: str) -> int:
        if MODELS[name].default_for == use:
            return 0
        return 1 if MODELS[name].default_for else 2

    return sorted((name for name in MODELS if name in built), key=rank)


def served_by_default(built: Container[str]) -> list[str]:
    """Return the names of the models that answer some use when no model is named."""
    return list(dict.fromkeys(by_preference(built, use)[0] for use in get_args(Use)))
