"""Contracts of the user's own features."""

from datetime import date

from fairvalue_assets.contract import Table, column, optional
from fairvalue_assets.features.guard import FeatureTable
from fairvalue_assets.features.own import OWN


class Observations(FeatureTable):
    player_id: int = column("Transfermarkt's id.")
    observed_on: date = column("The day on which the row's figures became known.")

    class Config:
        unique = ("player_id", "observed_on")


class OwnColumns(FeatureTable):
    own: float | None = optional(
        "Each column of `run --features`, if there is such a file.",
        alias=f"^{OWN}.+$",
        regex=True,
        title=f"{OWN}…",
    )


class OwnFeaturesSchema(OwnColumns, Observations):
    class Config:
        unique = Observations.Config.unique


class ScreeningSchema(Table):
    feature: str = column("A column of the user's file.")
    used: bool = column("Whether it differs between enough players to be screened, and so learnt from.")
    players: int = column("Those who have a figure by one of their valuations, now or earlier.", ge=0)
    value_share: float = optional("The share of the variance of log value that it explains alone.")
    residual_share: float = optional("The share that it explains of what the enriched features leave.")
    identity_share: float = optional("The most that it explains of a demographic trait, beyond the league.")

    class Config:
        unique = ("feature",)
