"""Cross-validating a registered model without its assets."""

from fairvalue_assets.models import training
from fairvalue_assets.models.registry import ALGORITHMS, MODELS


def train_folds(model, rows, settings):
    algorithms = MODELS[model].algorithms or [ALGORITHMS[name] for name in settings.algorithms]
    return training.train_folds(model, algorithms, rows, settings)
