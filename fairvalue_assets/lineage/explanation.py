"""What `why` finds when it compares two versions of an asset. `why.py` fills these in."""

from dataclasses import dataclass, field
from typing import Any, Literal

# What moved


@dataclass(frozen=True)
class RowCounts:
    added: int
    removed: int
    changed: int


@dataclass(frozen=True)
class NumberChange:
    """One of the asset's key numbers, which the UI plots."""

    name: str
    before: Any
    after: Any
    change: float | None  # None unless both ends are numbers


@dataclass(frozen=True)
class CellChange(NumberChange):
    """One cell of the asset's table. `name` is its column."""

    row: dict[str, Any]  # the values of the table's key columns
    player: str | None = None  # the name and club behind the row's `player_id`
    club: str | None = None


# Why it moved

CauseKind = Literal["snapshot", "setting", "data", "code", "library"]


@dataclass(frozen=True)
class ChangedValue:
    """The date, a setting, a module's hash or a library's version."""

    kind: CauseKind
    name: str
    before: Any
    after: Any
    path: list[str] = field(default_factory=list)  # the assets from the cause to the one asked about


@dataclass(frozen=True)
class ChangedTable:
    """An input table."""

    name: str
    rows: RowCounts | None = None  # None if a version has been pruned
    examples: list[str] = field(default_factory=list)
    path: list[str] = field(default_factory=list)
    kind: CauseKind = "data"


Cause = ChangedValue | ChangedTable


@dataclass(frozen=True)
class Share:
    """One cause's Shapley value: its part of the move in one number."""

    kind: CauseKind
    name: str
    number: str
    share: float


# Which players moved it


@dataclass(frozen=True)
class Gap:
    """Which gap between two groups is meant."""

    group: str
    reference: str
    scope: str
    within: str
    grouping: str | None = None  # these two are None for the published gap, which is no row of `group_gaps`
    stratum: str | None = None


@dataclass(frozen=True)
class Part:
    change: float | None  # None if the number cannot be estimated just before or after this step
    players: int


@dataclass(frozen=True)
class PlayerMove:
    player_id: int
    name: str | None
    change: float


@dataclass(frozen=True)
class LeagueMove:
    league: str
    change: float


@dataclass(frozen=True)
class Attribution:
    """The move in one model's error, or in one gap, split among the players behind it."""

    metric: str
    model: str
    gap: Gap | None  # None for an error
    algorithms: tuple[str, str]  # the one selected before, and after
    before: float
    after: float
    parts: dict[str, Part]  # by the names in `attribution.PARTS`; with `unsplit`, they add up to the move
    changed_fold: int  # how many of the players who stayed
    players: list[PlayerMove]  # the few that moved it most
    leagues: list[LeagueMove]
    noise: float  # half the width of the move's 95% interval

    @property
    def change(self) -> float:
        return self.after - self.before

    @property
    def unsplit(self) -> float | None:
        """What the parts that cannot be estimated come to together, if there are any."""
        known = [part.change for part in self.parts.values() if part.change is not None]
        return None if len(known) == len(self.parts) else self.change - sum(known)

    @property
    def beyond_noise(self) -> bool:
        return abs(self.change) > self.noise


# One player's estimate


@dataclass(frozen=True)
class InputChange:
    name: str
    before: Any
    after: Any
    alone: float  # the move in logs if only this input had changed


@dataclass(frozen=True)
class EstimateChange:
    player_id: int
    model: str
    before_eur: int
    after_eur: int
    from_inputs: float  # these two are in logs, and add up to the move
    from_refit: float
    changed_fold: bool
    inputs: list[InputChange]  # the largest effect first


@dataclass
class Explanation:
    asset: str
    before: str  # each version's label
    after: str
    identical: bool
    where: dict[str, str]  # the values that picked the rows
    rows: RowCounts | None  # of those picked; None for a document, or if a version has been pruned
    key_numbers: list[NumberChange]
    cells: list[CellChange]
    notes: list[str]
    causes: list[Cause] = field(default_factory=list)
    attribution: list[Attribution] = field(default_factory=list)  # one for each model or gap
    player: EstimateChange | None = None  # if one was asked about
    shares: list[Share] | None = None  # if the causes were isolated

    @property
    def moved(self) -> bool:
        """Whether what was asked about differs: the rows that were picked, or else the whole output."""
        return self.rows != RowCounts(0, 0, 0) if self.where else not self.identical
