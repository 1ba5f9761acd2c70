"""Contracts of the audit's tables. Columns come from a contract's bases, the last base first."""

from datetime import date

from fairvalue_assets.contract import Table, column, optional
from fairvalue_assets.models.schemas import ByAlgorithm, ByModel, PlayerRows
from fairvalue_assets.population.football import TIERS
from fairvalue_assets.population.people import NON_UEFA, UEFA, UNKNOWN
from fairvalue_assets.population.schemas import PlayerTable
from fairvalue_assets.settings import MODEL_NAMES

OUTCOMES = {
    "next_value": "the change in log value over the next year",
    "next_minutes": "the next year's club minutes, of those who stay",
    "next_fee": "the log of fee over value, of those sold within the year",
    "leaves": "the share with no game on record in the second half of the next year",
}


class Estimated(Table):
    estimate: float = optional("Missing where `reason` says so.")
    ci_low: float = optional("The lower end of its 95% interval.")
    ci_high: float = optional("The upper end.")


class Tested(Table):
    standard_error: float = optional("Of the estimate.", ge=0)
    detectable_gap: float = optional("The smallest gap found 80% of the time.", ge=0)
    p_value: float = optional("Two-sided, against no gap.", ge=0, le=1)
    p_adjusted: float = optional("By Holm's method, over the comparisons made with it.", ge=0, le=1)
    reason: str = optional("Why the estimate or its interval is missing.")


class Contrast(Table):
    grouping: str = column("A built-in one, or a column of the user's file.")
    group: str = column("Empty if the grouping has no two groups to compare.")
    reference: str = column("The group that it is set against.")


class Sizes(Table):
    players: int = column("Players of the group who could be compared.", ge=0)
    reference_players: int = column("Players of the reference group.", ge=0)
    valuations: int = optional("Rows of both.", ge=0)


class Scope(Table):
    scope: str = column("This snapshot's valuations, or the earlier ones too.", isin=("snapshot", "pooled"))
    within: str = column(
        "Players are compared within this, and if pooled by date.", isin=("league", "club", "player")
    )
    stratum: str = column("`all` for everyone, else a part such as `year=2023`.")


class OfModel(Table):
    model: str = column("Whose held-out estimates these are.")


class Measured(Table):
    measure: str = column("In logs. Lead with the premium.", isin=("adjusted_premium", "signed_gap"))


class Part(Table):
    order: int = column("The part's place, from the raw gap to what is unexplained.", ge=0)
    part: str = column(
        "`raw`; then `record` and each file of controls, which add up to it with `unexplained`. In logs."
    )


class DecompositionSchema(Tested, Estimated, Sizes, Part, Scope, OfModel, Contrast):
    class Config:
        unique = ("grouping", "group", "reference", "scope", "within", "stratum", "order")


class GapsSchema(Tested, Estimated, Sizes, Scope, Measured, OfModel, Contrast):
    class Config:
        unique = ("grouping", "group", "reference", "model", "measure", "scope", "within", "stratum")


class Outcome(Table):
    outcome: str = column(
        "; ".join(f"`{name}`: {says}" for name, says in OUTCOMES.items()) + ".", isin=[*OUTCOMES]
    )


class OutcomesSchema(Tested, Estimated, Sizes, Outcome, Contrast):
    mean: float = optional("The group's outcome, with nothing held equal.")
    reference_mean: float = optional("The reference group's.")
    unseen_share: float = optional("The share of the group's valuations that drop out, for want of it.")
    reference_unseen_share: float = optional("The same of the reference group's.")

    class Config:
        unique = ("grouping", "group", "reference", "outcome")


class OwnGroupsSchema(PlayerTable):
    grouping: str = column("A column of the file.")
    group: str = column("His entry in it.")
    observed_on: date = optional("The day from which it holds. Missing if the file has no dates.")

    class Config:
        unique = ("grouping", "player_id", "observed_on")


# The parts of a decomposition that are no file's.
RESERVED_BLOCKS = ("raw", "record", "unexplained")


class OwnControlsSchema(Table):
    block: str = column("The file's name, up to its first dot.", notin=RESERVED_BLOCKS)
    control: str = column("A column of the file.")
    player_id: int = column("Transfermarkt's id.")
    observed_on: date = optional("The day on which it became known. Missing if the file has no dates.")
    number: float = optional("His entry, if the column holds numbers. Yes is 1, and no is 0.")
    category: str = optional("His entry, if the column holds categories.")

    class Config:
        unique = ("block", "control", "player_id", "observed_on")


class OwnPredictionsSchema(PlayerTable):
    predicted_log_value: float = column("The natural log of someone else's estimate, in euros.")


class ProxiesSchema(ByModel, PlayerRows):
    non_uefa_probability: float = column("Held out, from the model's features alone.", ge=0, le=1)
    expected_weight: float = column("His weight in the signed gap, as those features predict it.")

    class Config:
        unique = ("model", "player_id")


# What `fairness_metrics` calls the columns of a comparison.
PUBLISHED_COLUMNS = {
    "players": "non_uefa_players",
    "reference_players": "uefa_players",
    "value": "non_uefa_value",
    "reference_value": "uefa_value",
}


class PublishedMeasure(ByAlgorithm):
    selected: bool = column("False for the algorithms that the model did not go on with.")
    metric: str = column("The measure. `signed_gap` is the published one; gaps are non-UEFA less UEFA.")
    stratum: str = column("`all` for everyone, else a part such as `league=GB1`.")


class PublishedSides(Table):
    uefa_players: int = column("UEFA players compared.", ge=0)
    non_uefa_players: int = column("Non-UEFA players compared.", ge=0)
    uefa_value: float = optional("The UEFA side of the gap.")
    non_uefa_value: float = optional("The non-UEFA side.")


class FairnessSchema(Tested, PublishedSides, Estimated, PublishedMeasure):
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


class OwnCoverageSchema(Table):
    feature: str = column("One of the user's own features.")
    grouping: str = column("How players are grouped, or `all`.")
    group: str = column("One of its groups.")
    players: int = column("The group's modelled players.", ge=1)
    covered: int = column("Those with a figure by their valuation date.", ge=0)
    share: float = column("Covered over players.", ge=0, le=1)

    class Config:
        unique = ("feature", "grouping", "group")
