"""What the command and the API answer with."""

import datetime
from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, Field

from fairvalue_assets.fairness.use import USE

Value = int | float | str | None
_LAST_PLAYED_ON = Field(description="His last club game on record, by the snapshot.")
_WHEREABOUTS = Field(description="His club at the snapshot, in words that tell of a move or a long absence.")


class Origin(BaseModel):
    """What an answer rests on."""

    snapshot: date | None
    release: str | None
    run: str
    simulated: bool = Field(description="True if the players and their values are invented.")
    experiment: str | None = Field(description="Null for the main results.")
    settings: dict[str, Any] = Field(
        description="Those behind the results that are not FairValue's defaults."
    )
    stale: str | None = Field(description="Why a run would no longer give these results, or null.")
    release_age: str | None = Field(description="Says how old the release is, once it is over 60 days old.")
    use: str = USE


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    origin: Origin


class Interval(BaseModel):
    level: float
    low_eur: int
    high_eur: int


class Estimate(BaseModel):
    model: str
    log_value: float
    value_eur: int
    tier: str = Field(description="The tier of the estimate.")
    intervals: list[Interval] = Field(description="Where the market value should lie.")


class Contribution(BaseModel):
    feature: str
    value: Value
    contribution: float = Field(description="Its SHAP value, in logs.")


class WaterfallStep(BaseModel):
    label: str
    contribution: float


class Route(BaseModel):
    """The smallest rise in match output found that lifts the estimate a tier."""

    found: bool
    summary: str
    to_tier: str | None = None
    value_eur: int | None = None
    changes: dict[str, Value] = Field(
        default={}, description="What to send, with whatever was sent already, to reach it."
    )


class Explanation(Estimate):
    """An estimate with its reasons, all from one fit."""

    tier_probabilities: dict[str, float]
    base_log_value: float = Field(description="With the contributions, it adds up to log_value.")
    contributions: list[Contribution] = Field(description="Largest first.")
    waterfall: list[WaterfallStep] = Field(description="The same in few steps: enriched inputs by family.")
    inputs: dict[str, Value] = Field(
        description="The published inputs. Those in `filled` have typical values."
    )
    totals: dict[str, int] = Field(description="The goals, assists and starts that they come to.")
    filled: list[str] = Field(description="Inputs that were imputed from comparable players.")
    notes: list[str]
    route: Route | None
    as_of: date | None = Field(default=None, description="The day that a real player's inputs describe.")
    joins: str | None = Field(default=None, description="The club that a what-if's new league assumes.")


class ListedPlayer(BaseModel):
    player_id: int
    name: str | None
    born: int | None
    position: str | None
    club: str | None = Field(description="At that valuation; or today's, if he plays outside the population.")
    league: str | None
    market_value_eur: int | None
    valuation_date: date | None = Field(description="When that market value was set.")
    excluded_at: str | None = Field(description="The funnel step that excludes him, if any.")
    league_name: str | None
    no_estimate_because: str | None = Field(description="Null if he is in the population, or playing now.")
    club_today: str | None = Field(description="At the snapshot. Null unless he is playing now.")
    last_played_on: date | None = _LAST_PLAYED_ON
    whereabouts: str | None = _WHEREABOUTS


class Club(BaseModel):
    club_id: int
    name: str | None
    league: str
    league_name: str


class CurrentEstimate(BaseModel):
    """A player who is playing now, as of the snapshot."""

    player_id: int
    name: str | None
    born: int | None
    position: str | None
    club_id: int
    club: str | None
    league: str
    league_name: str
    as_of: date
    last_valued_on: date | None
    last_value_eur: int | None
    blind_eur: int = Field(description="What his record is worth, by a fit that saw no value of his.")
    blind_low_80_eur: int
    blind_high_80_eur: int
    blind_low_90_eur: int
    blind_high_90_eur: int
    tracker_eur: int | None = Field(description="What Transfermarkt may say next, given what it said last.")
    tracker_low_80_eur: int | None
    tracker_high_80_eur: int | None
    tracker_low_90_eur: int | None
    tracker_high_90_eur: int | None
    move_eur: int | None = Field(description="From his last value to the tracker's estimate.")
    move_percent: float | None
    blind_model: str
    last_played_on: date | None = _LAST_PLAYED_ON
    whereabouts: str | None = _WHEREABOUTS


class CurrentEstimates(BaseModel):
    origin: Origin
    total: int
    players: list[CurrentEstimate]


class Moment(BaseModel):
    date: datetime.date
    club: str | None
    league: str
    league_name: str
    market_value_eur: int | None = Field(description="Null on the row for the snapshot's own day.")
    blind_eur: int | None = Field(
        description="By a fit that saw no value of his. Null only if the chosen model has none for that day."
    )
    tracker_eur: int | None = Field(description="By a tracker that was fitted before that valuation.")


class History(BaseModel):
    origin: Origin
    player: ListedPlayer
    moments: list[Moment] = Field(description="Oldest first.")
    note: str | None = Field(description="Why they hold no valuations, or no blind estimate of some.")


class Comparable(ListedPlayer):
    age: float
    held_out: Estimate


class Prediction(Explanation):
    origin: Origin
    comparables: list[Comparable] = Field(default=[], description="For a profile, if they were asked for.")


class Overview(ListedPlayer):
    """What `fairvalue player` prints."""

    origin: Origin
    tier: str | None = Field(description="The tier of his market value.")
    today: CurrentEstimate | None = Field(description="Null unless he is playing now.")
    blind: Explanation = Field(
        description="What his record alone is worth, by the fit that never saw him. "
        "It is as of the snapshot, or if he is not playing, as of his valuation."
    )
    blind_what_if: Explanation | None = Field(description="The blind estimate with the changed inputs.")
    comparables: list[Comparable]
    note: str | None = Field(description="Why `today` or `held_out` is null.")
    caveats: list[str] = Field(description="That note, and what else to know before trusting the figures.")


class Player(Overview):
    """His three figures are `market_value_eur`, `today.tracker_eur` and `blind`."""

    held_out: Estimate | None = Field(
        description="From a model that never saw him, as of his valuation: the one that the audit uses. "
        "Null outside the population, where the served estimate is as of the snapshot."
    )
    served: Explanation = Field(description="From the model refitted on everyone, him included.")
    what_if: Explanation | None = Field(description="The served estimate with the changed inputs.")


class Matches(BaseModel):
    origin: Origin
    total: int
    players: list[ListedPlayer]
    clubs: list[Club]


class BatchEstimate(Estimate):
    label: str | None
    filled: list[str] = Field(description="Inputs that were imputed from comparable players.")


class Batch(BaseModel):
    origin: Origin
    estimates: list[BatchEstimate]


class Input(BaseModel):
    name: str
    label: str
    description: str
    choices: list[str] | None = None
    low: float | None = Field(default=None, description="The lowest in the population.")
    high: float | None = Field(default=None, description="The highest in the population.")
    whole: bool = False


class About(BaseModel):
    origin: Origin
    models: dict[str, str] = Field(description="Their names and labels, the default for real players first.")
    meanings: dict[str, str] = Field(description="What each model reads, in words.")
    leagues: dict[str, str] = Field(description="Their codes and names.")
    inputs: list[Input]
    totals: dict[str, Input] = Field(description="By the name of the rate that each can stand in for.")
