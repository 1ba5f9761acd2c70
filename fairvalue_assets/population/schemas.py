"""Contracts of the population's tables."""

from datetime import date

from fairvalue_assets.contract import Table, column
from fairvalue_assets.population.football import STEPS, TIERS
from fairvalue_assets.population.people import NON_UEFA, UEFA, UNKNOWN
from fairvalue_assets.sources.vocabulary import ALL_SUB_POSITIONS, FEET, HEIGHTS_CM, POSITIONS


class PlayerTable(Table):
    player_id: int = column("Transfermarkt's id.")

    class Config:
        unique = ("player_id",)


class Attributes(PlayerTable):
    position: str = column("As of the last scrape.", nullable=True, isin=POSITIONS)
    sub_position: str = column("As of the last scrape.", nullable=True, isin=ALL_SUB_POSITIONS)
    foot: str = column("As of the last scrape.", nullable=True, isin=FEET)
    height_cm: float = column("Missing if implausible.", nullable=True, ge=HEIGHTS_CM[0], le=HEIGHTS_CM[1])


class ProfilesSchema(Attributes):
    date_of_birth: date = column("Gives age, the one personal attribute that the study keeps.", nullable=True)


class AuditGroupsSchema(PlayerTable):
    citizenship: str = column("His first citizenship, under one spelling.", nullable=True)
    confederation: str = column("Its football confederation.", nullable=True)
    country_of_birth: str = column(
        "Under the same spellings, or as the state was then called.", nullable=True
    )
    group: str = column("The group that the published audit compares.", isin=(UEFA, NON_UEFA, UNKNOWN))


class EligibilitySchema(PlayerTable):
    valuation_date: date = column("His latest valuation in the year to the snapshot.", nullable=True)
    market_value_eur: int = column("That valuation.", nullable=True)
    club_id: int = column("His club on that day, under the league rule.", nullable=True)
    league: str = column("That club's league.", nullable=True)
    minutes: int = column("Club minutes in the 730 days to that day.", nullable=True)
    excluded_at: str = column("The first funnel step that he fails.", nullable=True, isin=STEPS)
    reason: str = column("Why he fails it.", nullable=True)


class PopulationSchema(PlayerTable):
    valuation_date: date = column("His latest valuation in the year to the snapshot.")
    club_id: int = column("His club on that day, under the league rule.", nullable=True)
    league: str = column("That club's league.")
    market_value_eur: int = column("Transfermarkt's crowd estimate: the target.", gt=0)
    tier: str = column("Its band: under €2M, under €10M, under €30M, or more.", isin=TIERS)


class FunnelSchema(Table):
    order: int = column("The step's place in the funnel.")
    step: str = column("The step.", isin=STEPS)
    players: int = column("Players left after it.", ge=0)
    uefa: int = column("Of them, citizens of UEFA members.", ge=0)
    non_uefa: int = column("Citizens of other countries.", ge=0)
    unknown: int = column("With no citizenship, or an unmapped one.", ge=0)

    class Config:
        unique = ("order",)
