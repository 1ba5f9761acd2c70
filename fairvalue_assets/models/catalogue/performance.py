"""Model B of the published study: match output alone."""

from fairvalue_assets.features.schemas import PerformanceFeatures
from fairvalue_assets.models.model import Model

PERFORMANCE = Model(
    "performance",
    label="Model B",
    features=PerformanceFeatures.features(),
    tier_classifier=True,
    meaning="Reads his age, position and two years of games, and nothing of his club or league.",
)
