"""What people call each model. It stands apart from the registry, so that no fit depends on a caption."""

from fairvalue_assets.models.registry import MODELS

MODEL_LABELS = {name: model.label for name, model in MODELS.items()}
