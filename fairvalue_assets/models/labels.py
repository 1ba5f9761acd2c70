"""What people call each model. It stands apart from the registry, so that no fit depends on a caption."""

from fairvalue_assets.models.catalogue.tracker import TRACKER
from fairvalue_assets.models.registry import MODELS

MODEL_LABELS = {model.name: model.label for model in [*MODELS.values(), TRACKER]}
