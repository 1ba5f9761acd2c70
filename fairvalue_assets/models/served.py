"""Models refitted on everyone, for estimates of any profile. Their errors are the cross-validated ones."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fairvalue_assets.models.fitted import Fitted, Stored
from fairvalue_assets.models.registry import ALGORITHMS, MODELS
from fairvalue_assets.models.rows import Rows
from fairvalue_assets.models.tiers import fit_classifier
from fairvalue_assets.models.training import train
from fairvalue_assets.models.trees import Trees
from fairvalue_assets.models.uncertainty import ErrorModel
from fairvalue_assets.pandas_frames import Frame
from fairvalue_assets.settings import TrainingSettings


@dataclass(frozen=True)
class ServedModel(Fitted):
    name: str
    algorithm: str
    classifier: Trees | None  # without one, tiers come from the predictive distribution
    errors: ErrorModel

    @classmethod
    def load(cls, stored: Stored) -> Self:
        """Return the model that a row of `served_models` holds."""
        fitted = Fitted.load(stored)
        errors = ErrorModel.load(stored)
        classifier = None
        if stored["classifier"]:
            classifier = Trees.load(stored["classifier"]).named(fitted.encoder.columns)
        return cls(fitted.encoder, fitted.regressor, stored["model"], stored["algorithm"], classifier, errors)

    def interval(self, players: Frame, level: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the logs of each row's lower and upper ends, at the level 0.8 or 0.9."""
        return self.errors.around(self.estimated(players)).interval(level)

    def tier_probabilities(self, players: Frame) -> np.ndarray:
        """Return each row's probability of each tier, from the lowest tier up."""
        if self.classifier:
            return self.classifier.predict(self.encoder.matrix(players))
        return self.errors.around(self.estimated(players)).tier_probabilities()


def refit(metrics: Stored, rows: Rows, settings: TrainingSettings) -> dict[str, Any]:
    """Return a row of `served_models`: the model and algorithm of `metrics`, fitted on all the rows."""
    classifies = MODELS[metrics["model"]].tier_classifier
    return {
        **train(ALGORITHMS[metrics["algorithm"]], rows, settings),
        **{f"cv_{name}": metrics[name] for name in ("log_rmse", "log_mae", "log_r2")},
        "features": ",".join(rows.encoder.features),
        "classifier": fit_classifier(rows, settings.seed).dump() if classifies else None,
    }
