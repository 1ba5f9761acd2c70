"""What the command and the API answer with."""

from datetime import date

from pydantic import BaseModel, Field

from fairvalue_assets.fairness.use import USE

Value = int | float | str | None


class Origin(BaseModel):
    """What an answer rests on."""

    snapshot: date | None
    release: str | None
    run: str
    simulated: bool = Field(description="True if the players and their values are invented.")
    use: str = USE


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
    """The smallest rise in match output found that lifts the served estimate a tier."""

    found: bool
    summary: str
    to_tier: str | None = None
    value_eur: int | None = None
    changes: dict[str, Value] = Field(
        default={}, description="The inputs that it takes, to send as a what-if."
    )


class Explanation(Estimate):
    """A served estimate: from the model that was refitted on everyone."""

    tier_probabilities: dict[str, float]
    base_log_value: float = Field(description="With the contributions, it adds up to log_value.")
    contributions: list[Contribution] = Field(description="Largest first.")
    waterfall: list[WaterfallStep] = Field(description="The same in few steps: enriched inputs by family.")
    inputs: dict[str, Value] = Field(description="The published inputs, as they were scored.")
    filled: list[str] = Field(description="Inputs that were taken from comparable players.")
    notes: list[str]
    route: Route | None


class Prediction(Explanation):
    origin: Origin


class ListedPlayer(BaseModel):
    player_id: int
    name: str | None
    born: int | None
    position: str | None
    club: str | None
    league: str | None
    market_value_eur: int | None
    valuation_date: date | None = Field(description="When that market value was set.")
    excluded_at: str | None = Field(description="The funnel step that excludes him, if any.")


class Comparable(ListedPlayer):
    age: float
    held_out: Estimate


class Player(ListedPlayer):
    origin: Origin
    valuation_date: date
    tier: str = Field(description="The tier of his market value.")
    held_out: Estimate = Field(
        description="From a model that never saw him: the one to set against the market."
    )
    served: Explanation = Field(description="From the model refitted on everyone, him included.")
    what_if: Explanation | None = Field(description="The served estimate with the changed inputs.")
    comparables: list[Comparable]


class Matches(BaseModel):
    origin: Origin
    total: int
    players: list[ListedPlayer]


class BatchEstimate(Estimate):
    label: str | None
    filled: list[str] = Field(description="Inputs that were taken from comparable players.")


class Batch(BaseModel):
    origin: Origin
    estimates: list[BatchEstimate]


class Input(BaseModel):
    name: str
    description: str
    choices: list[str] | None = None
    low: float | None = Field(default=None, description="The lowest in the population.")
    high: float | None = Field(default=None, description="The highest in the population.")
    whole: bool = False


class About(BaseModel):
    origin: Origin
    models: dict[str, str] = Field(description="Their names and labels, the default for real players first.")
    inputs: list[Input]
