"""Contracts of the audit's tables."""

from datetime import date

from fairvalue_assets.models.schemas import ByAlgorithm, ByModel, PlayerRows
from fairvalue_assets.population.football import TIERS
from fairvalue_assets.population.people import NON_UEFA, UEFA, UNKNOWN
from fairvalue_assets.population.schemas import PlayerTable
from fairvalue_assets.settings import MODEL_NAMES
from fairvalue_assets.store.contract import Table, column


class ProxiesSchema(ByModel, PlayerRows):
    non_uefa_probability: float = column("Held out, from the model's features alone.", ge=0, le=1)
    expected_weight: float = column("His weight in the signed gap, as those features predict it.")

    class Config:
        unique = ("model", "player_id")


class FairnessSchema(ByAlgorithm):
    selected: bool = column("False for the algorithms that the model did not go on with.")
    metric: str = column("The measure. `signed_gap` is the primary one; gaps are non-UEFA less UEFA.")
    stratum: str = column("`all` for everyone, else a part such as `league=GB1`.")
    estimate: float = column("Missing where a group is too small.", nullable=True)
    ci_low: float = column("The lower end of its 95% interval.", nullable=True)
    ci_high: float = column("The upper end.", nullable=True)
    uefa_players: int = column("UEFA players compared.", ge=0)
    non_uefa_players: int = column("Non-UEFA players compared.", ge=0)
    uefa_value: float = column("The UEFA side of the gap.", nullable=True)
    non_uefa_value: float = column("The non-UEFA side.", nullable=True)
    standard_error: float = column("Of the estimate.", nullable=True, ge=0)
    detectable_gap: float = column("The smallest gap found 80% of the time.", nullable=True, ge=0)
    p_value: float = column("Two-sided, against no gap.", nullable=True, ge=0, le=1)
    p_adjusted: float = column("By Holm's method, over this metric's strata.", nullable=True, ge=0, le=1)
    reason: str = column("Why the estimate or its interval is missing.", nullable=True)

    class Config:
        unique = ("model", "algorithm", "metric", "stratum")


class EstimatesSchema(PlayerTable):
    name: str = column("As Transfermarkt shows it.", nullable=True)
    club: str = column("His club on his valuation date.", nullable=True)
    league: str = column("That club's league.")
    group: str = column("The group that the audit compares.", isin=(UEFA, NON_UEFA, UNKNOWN))
    market_value_eur: int = column("Transfermarkt's crowd estimate.", gt=0)
    valuation_date: date = column("The day of that value.")
    model: str = column("The model behind the estimate: enriched if built, else A, else B.", isin=MODEL_NAMES)
    estimate_eur: int = column("Its estimate, from the fold that held him out.", ge=0)
    low_80_eur: int = column("The lower end of its 80% interval.", ge=0)
    high_80_eur: int = column("The upper end of its 80% interval.", ge=0)
    low_90_eur: int = column("The lower end of its 90% interval.", ge=0)
    high_90_eur: int = column("The upper end of its 90% interval.", ge=0)
    residual: float = column("Actual less estimated, in logs; above zero is under-predicted.")
    tier: str = column("The tier of the market value.", isin=TIERS)
    predicted_tier: str = column("The tier of the estimate.", isin=TIERS)


class LimitsSchema(Table):
    order: int = column("Its place in the list.")
    limit: str = column("A short name.")
    value: float = column("The figure that shows it, where there is one.", nullable=True)
    statement: str = column("The limit in plain words, with this snapshot's figures.")

    class Config:
        unique = ("order",)
