"""Contracts of the estimates as of the snapshot."""

from datetime import date

import polars as pl

from fairvalue_assets.contract import Table, column, optional
from fairvalue_assets.features.tracker_schemas import TrackerFeatures
from fairvalue_assets.population.schemas import PlayerTable
from fairvalue_assets.settings import MODEL_NAMES


class CurrentPlayersSchema(PlayerTable):
    as_of: date = column("The snapshot's date.")
    club_id: int = column("His club on that day, under the `fixtures` rule.")
    league: str = column("That club's league.")
    last_valued_on: date = optional("The day of his last valuation above zero; missing if he has had none.")
    last_value_eur: int = optional("That valuation.", gt=0)


class SightingsSchema(PlayerTable):
    club_id: int = column("The club of his last game or transfer.")
    last_played_on: date = optional("The day of his last club game on record.")
    previous_club_id: int = optional("The last other club that he was seen at; missing if there is none.")
    joined_on: date = optional("When he was first seen at his club after that one.")
    joined_by_transfer: bool = optional("Whether that is the day of a transfer, and not of his first game.")


class BlindSchema(PlayerTable):
    blind_eur: int = column("What his record is worth, by a fit that saw no value of his.", gt=0)
    blind_low_80_eur: int = column("The lower end of its 80% interval.")
    blind_high_80_eur: int = column("The upper end.")
    blind_low_90_eur: int = column("The lower end of its 90% interval.")
    blind_high_90_eur: int = column("The upper end.")
    blind_model: str = column("The model behind it: enriched if built, else A, else B.", isin=MODEL_NAMES)
    blind_fold: int = optional("The fold that held him out; missing if no fit learnt from him.")


class Tracked(Table):
    tracker_eur: int = optional(
        "His next valuation, by the tracker; missing without a last one, or a tracker."
    )
    tracker_low_80_eur: int = optional("The lower end of its 80% interval.")
    tracker_high_80_eur: int = optional("The upper end.")
    tracker_low_90_eur: int = optional("The lower end of its 90% interval.")
    tracker_high_90_eur: int = optional("The upper end.")


class Names(PlayerTable):
    name: str = optional("As Transfermarkt shows it.")
    club: str = optional("His club's name.")
    league_name: str = column("Its league, in words.")


class CurrentEstimatesSchema(Tracked, BlindSchema, CurrentPlayersSchema, Names):
    class Config:
        unique = ("player_id",)


class TrackerRows(Table):
    player_id: int = column("Transfermarkt's id.")
    as_of: date = column("The day that the row describes.")
    on_the_day: bool = column("Whether that is the day of the valuation to estimate, and not an earlier one.")
    in_panel: bool = column("Whether that valuation is in the population, or in an earlier one.")
    last_valued_on: date = column("The day of the valuation before it.")
    last_value_eur: int = column("That earlier valuation.", gt=0)


class TrackerFeaturesSchema(TrackerFeatures, TrackerRows):
    valued_on: date = optional("The day of the valuation to estimate; missing on the snapshot's rows.")
    value_eur: int = optional("That valuation: the target.", gt=0)

    class Config:
        unique = ("player_id", "as_of", "on_the_day")


class Cuts(Table):
    cut: date = column("The last day whose valuations the tracker had learnt from.")

    class Config:
        unique = ("cut",)


class TrackerModelsSchema(Cuts):
    rows: int = column("Those that the slopes learnt from.")
    parameters: str = column("What the trees were fitted with, as JSON.")
    regressor: pl.Binary = column(
        "This update's trees, in XGBoost's own format. They add to the earlier ones."
    )
    slopes: str = column(
        "The ridge regression, as JSON. The tracker is the mean of it and of all trees so far."
    )


class TrackerEstimatesSchema(Tracked, Cuts, TrackerRows):
    valuation_date: date = optional("The day of the valuation estimated; missing on the snapshot's rows.")
    market_value_eur: int = optional("That valuation, which the estimate never saw.")
    predicted_log_value: float = column("The log of tracker_eur.")

    class Config:
        unique = TrackerFeaturesSchema.Config.unique


class BacktestSchema(Cuts):
    until: date = column("The last of the valuations: within the next half-year, and by the snapshot.")
    valuations: int = column("The panel's valuations in that time, each estimated as of its own day.")
    log_rmse: float = column("The tracker's root mean squared error in logs.")
    log_mae: float = column("Its mean absolute error in logs.")
    carried_log_rmse: float = column("That of carrying the last valuation forward.")
    carried_log_mae: float = column("That of carrying the last valuation forward.")
    rmse_ratio: float = optional("log_rmse over carried_log_rmse.")
    coverage_80: float = optional(
        "The share inside the 80% interval; missing before there are errors to go by."
    )
    coverage_90: float = optional("The share inside the 90% interval.")
    waiting_log_rmse: float = optional(
        "The same as of days in that time between two valuations, as in current_estimates."
    )
    waiting_carried_log_rmse: float = optional("That of carrying forward, on those days.")
    waiting_coverage_90: float = optional("The share of those inside the 90% interval.")


class TrackerShapSchema(Table):
    model: str = column("Always tracker.")
    player_id: int = column("Transfermarkt's id.")
    feature: str = column("A column of tracker_features.")
    contribution: float = column("What it adds to the log of his estimate.")
    base_value: float = column("The log of his last valuation, plus the usual change.")
    predicted_log_value: float = column("The log of his tracker_eur: the base plus every contribution.")

    class Config:
        unique = ("player_id", "feature")
