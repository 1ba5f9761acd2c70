"""Model A of the published study: match output, with the club's and the league's standing."""

from fairvalue_assets.features.schemas import PlayerFeaturesSchema
from fairvalue_assets.models.model import Model

CONTEXT = Model(
    "context",
    label="Model A",
    features=PlayerFeaturesSchema.features(),
    default_for="typed profiles",
    tier_classifier=True,
    paired_with="performance",
    meaning="Reads his age, position and two years of games, with his club's results and his league.",
)
