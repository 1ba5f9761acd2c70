"""The allow-lists. A feature exists for the models once it is a column here, and not otherwise."""

from collections.abc import Sequence

from fairvalue_assets.contract import column
from fairvalue_assets.features.enriched_schemas import FAMILIES, EarlierRows
from fairvalue_assets.features.folds import FOLDS
from fairvalue_assets.features.guard import FeatureTable
from fairvalue_assets.features.own_schemas import OwnColumns
from fairvalue_assets.population.schemas import Attributes, PlayerTable
from fairvalue_assets.sources.vocabulary import ALL_SUB_POSITIONS, FEET, POSITIONS

_LEAGUE_CODE = "[A-Z]+[0-9][A-Z0-9]*"
_CATEGORIES = {
    "position": "|".join(POSITIONS),
    "sub_position": "|".join(ALL_SUB_POSITIONS),
    "foot": "|".join(FEET),
    "league": _LEAGUE_CODE,
}


class PerformanceFeatures(Attributes, FeatureTable):
    """Model B's features. Match figures cover club games in the 730 days to the valuation."""

    age: float = column("In years, on the valuation date.", ge=15, le=45)
    appearances: int = column("Club games played.", ge=1)
    minutes: int = column("Minutes in them.", ge=1)
    minutes_per_appearance: float = column("Minutes over appearances.", gt=0, le=130)
    start_share: float = column("Share of appearances that he started.", ge=0, le=1)
    goals_per90: float = column("Goals per 90 minutes.", ge=0)
    assists_per90: float = column("Assists per 90 minutes.", ge=0)
    goal_contributions_per90: float = column("Goals and assists per 90 minutes.", ge=0)
    yellow_cards_per90: float = column("Yellow cards per 90 minutes.", ge=0)
    red_cards_per90: float = column("Straight reds per 90 minutes.", ge=0)
    european_minute_share: float = column("Share of minutes in international club games.", ge=0, le=1)
    minutes_last_365: int = column("Minutes in the last 365 days.", ge=0)
    days_since_last_match: int = column("Days from his last game to the valuation.", ge=0, lt=730)
    current_club_minute_share: float = column("Share of minutes for his club at valuation.", ge=0, le=1)


class PlayerFeaturesSchema(PerformanceFeatures):
    """Model A's features: Model B's, and the club's and league's standing."""

    club_points_per_game: float = column("His club's league points over 365 days.", nullable=True, ge=0, le=3)
    league: str = column("His club's league.", str_matches=f"^{_LEAGUE_CODE}$")


class EnrichedFeaturesSchema(OwnColumns, *reversed(FAMILIES.values()), PlayerFeaturesSchema):  # type: ignore[misc]
    """The enriched model's features: Model A's, every family, and the user's own."""

    class Config:
        unique = ("player_id",)


class EarlierFeaturesSchema(EarlierRows, EnrichedFeaturesSchema):
    class Config:
        unique = EarlierRows.Config.unique


class FoldsSchema(PlayerTable, FeatureTable):
    fold: int = column("The fold in which he is held out.", ge=0, lt=FOLDS)


class FoldRows(FeatureTable):
    player_id: int = column("Transfermarkt's id.")
    fold: int = column("The fold that this encoding was fitted for.", ge=0, lt=FOLDS)
    split: str = column("His part in that fold.", isin=("train", "test"))

    class Config:
        unique = ("fold", "player_id")


def fold_features_schema(model: str, features: Sequence[str]) -> type[FeatureTable]:
    """Return the contract of a model's fold matrices: no nulls, and only the listed categories' columns."""
    numbers = [name for name in features if name not in _CATEGORIES]
    one_hot = "|".join(f"{name}=({values})" for name, values in _CATEGORIES.items() if name in features)
    columns = {name: column("As in player_features; the training median where missing.") for name in numbers}
    columns["one_hot"] = column("1 in his category's column.", alias=f"^({one_hot})$", regex=True)
    annotations = dict.fromkeys(numbers, float) | {"one_hot": float | None}
    namespace = {**columns, "__annotations__": annotations, "__module__": __name__}
    return type(f"{model.title()}FoldFeaturesSchema", (FoldRows,), namespace)
