"""Contracts of the estimates as of the snapshot."""

from datetime import date

from fairvalue_assets.population.schemas import PlayerTable
from fairvalue_assets.settings import MODEL_NAMES
from fairvalue_assets.store.contract import Table, column, optional


class CurrentPlayersSchema(PlayerTable):
    as_of: date = column("The snapshot's date.")
    club_id: int = column("His club on that day, under the `fixtures` rule.")
    league: str = column("That club's league.")
    last_valued_on: date = optional("The day of his last valuation above zero; missing if he has had none.")
    last_value_eur: int = optional("That valuation.", gt=0)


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
