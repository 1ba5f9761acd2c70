"""What a model is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from fairvalue_assets.contract import ContractError
from fairvalue_assets.features.guard import FeatureTable, refuse_forbidden
from fairvalue_assets.features.own import own_columns
from fairvalue_assets.features.schemas import EnrichedFeaturesSchema, PlayerFeaturesSchema
from fairvalue_assets.models.algorithm import Algorithm
from fairvalue_assets.models.rows import CURRENT, Rows

Use = Literal["known players", "typed profiles"]


@dataclass(frozen=True)
class Source:
    """Where a model's rows come from."""

    asset: str  # the asset with this snapshot's features; a field of FeatureTables
    contract: type[FeatureTable]
    earlier: str | None = None  # the asset with those of `earlier_populations`, if it learns from them too


SNAPSHOT = Source("player_features", PlayerFeaturesSchema)
HISTORY = Source("enriched_features", EnrichedFeaturesSchema, "earlier_features")


@dataclass(frozen=True)
class Model:
    name: str
    label: str
    features: Sequence[str]  # its allow-list
    source: Source = SNAPSHOT
    algorithms: Sequence[Algorithm] = ()  # its own, in place of those that the `algorithms` setting names
    audited: bool = True
    default_for: Use | None = None  # what it answers when no model is named
    tier_classifier: bool = False  # whether one is served; else tiers come from the size of its errors
    paired_with: str | None = None  # a model that takes its algorithm, so that their gaps can be compared
    takes_own: bool = False  # whether the user's own features join its allow-list
    meaning: str = ""  # what it reads, for someone who knows football and no statistics

    def __post_init__(self) -> None:
        refuse_forbidden(self.features, self.source.contract.earlier_values())
        if unknown := sorted(set(self.features) - set(self.source.contract.features())):
            raise ContractError(f"Model {self.name} names {', '.join(unknown)}, not in {self.source.asset}.")
        if not self.blind and (self.audited or self.default_for):
            raise ContractError(
                f"Model {self.name} sees earlier values, so it cannot be audited, or a default."
            )

    @property
    def blind(self) -> bool:
        """Whether it knows none of a player's own earlier valuations."""
        return not self.source.contract.earlier_values()

    def inputs(self, table: pl.DataFrame) -> list[str]:
        """Return the columns of its rows that a fit is shown."""
        if self.takes_own:
            return [*self.features, *own_columns(table.columns)]
        return list(self.features)

    def rows(self, table: pl.DataFrame) -> Rows:
        """Return the rows in the one order that fits see: this snapshot's, then the oldest onwards."""
        return Rows(table.sort(~CURRENT, -pl.col("years_ago"), "player_id"), self.inputs(table))


@dataclass(frozen=True)
class FeatureTables:
    player_features: pl.DataFrame
    enriched_features: pl.DataFrame

    def of(self, model: Model) -> pl.DataFrame:
        return getattr(self, model.source.asset)
