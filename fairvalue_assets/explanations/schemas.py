"""Contracts of the explanations' tables."""

from typing import Any

from fairvalue_assets.contract import column
from fairvalue_assets.explanations.comparison import METRICS, STRATA
from fairvalue_assets.explanations.counterfactuals import LOWER_TIERS
from fairvalue_assets.explanations.importance import EVERYONE
from fairvalue_assets.models.schemas import ByModel, PlayerRows
from fairvalue_assets.population.football import TIERS
from fairvalue_assets.population.people import NON_UEFA, UEFA


def _before() -> Any:
    return column("As it is.", ge=0)


def _after() -> Any:
    return column("After the change.", nullable=True, ge=0)


def _more() -> Any:
    return column("Added over the 730 days, in the same games.", nullable=True, ge=0)


class ShapSchema(ByModel, PlayerRows):
    feature: str = column("An input, with its one-hot columns summed.")
    contribution: float = column("What it adds to his log estimate.")
    base_value: float = column("The log estimate before any input is known.")
    predicted_log_value: float = column("The served estimate: the base value and every contribution.")

    class Config:
        unique = ("model", "player_id", "feature")


class ImportanceSchema(ByModel):
    feature: str = column("An input.")
    group: str = column("An audit group, or `all`.", isin=(EVERYONE, UEFA, NON_UEFA))
    players: int = column("Players averaged over.", ge=1)
    mean_abs_shap: float = column("The mean size of its contribution, in logs.", ge=0)
    mean_shap: float = column("The mean of its contribution, with its sign.")

    class Config:
        unique = ("model", "group", "feature")


class Queries(ByModel, PlayerRows):
    from_tier: str = column("The tier of his served estimate.", isin=LOWER_TIERS)

    class Config:
        unique = ("model", "player_id")


class SampleSchema(Queries):
    group: str = column("The audit group that he was drawn from.", isin=(UEFA, NON_UEFA))


class CounterfactualsSchema(Queries):
    found: bool = column("Whether a possible change was found that lifts his estimate to a higher tier.")
    change: str = column("The smallest one found, in words.", nullable=True)
    to_tier: str = column("The tier that it reaches.", nullable=True, isin=TIERS)
    size: float = column("Its rises summed, each in standard deviations of its input.", nullable=True, gt=0)
    more_goals: int = _more()
    more_assists: int = _more()
    more_minutes: int = _more()
    more_starts: int = _more()
    log_value_before: float = column("His served estimate.")
    log_value_after: float = column("The same after the change.", nullable=True)
    goals_per90_before: float = _before()
    goals_per90_after: float = _after()
    assists_per90_before: float = _before()
    assists_per90_after: float = _after()
    minutes_before: int = _before()
    minutes_after: int = _after()
    start_share_before: float = _before()
    start_share_after: float = _after()
    goal_contributions_per90_before: float = _before()
    goal_contributions_per90_after: float = _after()
    minutes_per_appearance_before: float = _before()
    minutes_per_appearance_after: float = _after()
    minutes_last_365_before: int = _before()
    minutes_last_365_after: int = _after()


class ComparisonSchema(ByModel):
    metric: str = column("The share with a change found, or the mean size of those.", isin=list(METRICS))
    stratum: str = column("The tier that the players start in, or `all`.", isin=STRATA)
    n_uefa: int = column("UEFA players behind the figure.", ge=0)
    n_non_uefa: int = column("Non-UEFA players behind it.", ge=0)
    uefa: float = column("The figure for UEFA players.", nullable=True)
    non_uefa: float = column("The figure for non-UEFA players.", nullable=True)
    estimate: float = column("Non-UEFA less UEFA.", nullable=True)
    ci_low: float = column("Newcombe's interval for rates, Welch's for sizes.", nullable=True)
    ci_high: float = column("Its upper end.", nullable=True)
    level: float = column("Each interval's confidence, so that all hold together at 95%.")
    reason: str = column("Why the gap is missing.", nullable=True)

    class Config:
        unique = ("model", "metric", "stratum")
