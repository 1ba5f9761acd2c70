"""Contracts of the drift tables."""

from datetime import date

from fairvalue_assets.contract import Table, column
from fairvalue_assets.drift.coverage import LEFT_OUT
from fairvalue_assets.drift.policy import DECISIONS
from fairvalue_assets.models.schemas import ByModel


class LeaguesSchema(Table):
    league: str = column("A league with players in either year.")
    reference_players: int = column("Its players in the reference year.", ge=0)
    current_players: int = column("Its players in this snapshot.", ge=0)
    left_out: str = column("Why drift is not judged on it; missing if it is.", nullable=True, isin=LEFT_OUT)

    class Config:
        unique = ("league",)


class PsiSchema(Table):
    feature: str = column("A published feature, or log_value.")
    monitored: bool = column("Whether the retraining policy reads it.")
    psi: float = column("Its population stability index against the reference year.", nullable=True, ge=0)
    noise_threshold: float = column("The PSI that chance exceeds one time in twenty.", nullable=True, ge=0)
    beyond_noise: bool = column("Whether the PSI is over that threshold.", nullable=True)
    reference_median: float = column("Missing for a category.", nullable=True)
    current_median: float = column("Missing for a category.", nullable=True)
    reason: str = column("Why the PSI is missing.", nullable=True)

    class Config:
        unique = ("feature",)


class DecaySchema(ByModel):
    reference_log_rmse: float = column("The held-out error in the reference year of a fit from then.")
    current_log_rmse: float = column("Its error on this snapshot's players in the same leagues.")
    decay: float = column("The second over the first, less one.", nullable=True)
    decay_low: float = column("The decay less its noise: a one-sided 95% bound.", nullable=True)


class DecisionSchema(Table):
    decision: str = column("What the policy calls for.", isin=DECISIONS)
    reason: str = column("Why, in plain words.")
    published_decision: str = column("What the published rule calls for, by Model A alone.", isin=DECISIONS)
    reference_date: date = column("365 days before the snapshot.")
    reference_players: int = column("The population on that date, in every league.", nullable=True)
    largest_psi: float = column("Among the monitored features, beyond its noise or not.", nullable=True)
    largest_decay: float = column("Among the models that are served by default.", nullable=True)

    class Config:
        unique = ("reference_date",)


class ComparisonSchema(Table):
    order: int = column("Its place in the list.")
    result: str = column("What is compared.")
    ours: float = column("This snapshot's figure; missing if it was not built.", nullable=True)
    published: float = column("The published study's, on the pinned release at 2026-06-12.")
    like_for_like: bool = column("True only for the study's data, settings and method.")
    note: str = column("The same in words, with what differs.")

    class Config:
        unique = ("order",)
