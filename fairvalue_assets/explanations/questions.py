"""What it would take to move players up a tier: which changes are possible, their size, and their effect.

A lever is a count that may rise: goals, assists, minutes or starts. The methods take many candidate changes
at once: candidate i adds `more[i]`, a number for each lever, to the player in row `rows[i]` of `players`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import polars as pl

from fairvalue_assets.explanations.output import COUNTS, DEPENDENT, LEVERS, MUTABLE, with_more
from fairvalue_assets.features.what_if import follow
from fairvalue_assets.models.model import SNAPSHOT
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.population.football import NEXT_TIER_LOGS, tier_ranks

_HALF, _MATCH = 45, 90  # minutes
_MINUTES, _STARTS = LEVERS.index("minutes"), LEVERS.index("starts")
# What a change must keep within the range that the player's position has shown.
_RANGED = {name: pl.col(name) for name in (*MUTABLE, *DEPENDENT)} | COUNTS
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Questions:
    """A batch of counterfactual queries to one model, one for each player."""

    search_rounds: ClassVar[int] = 18

    model: ServedModel
    players: pl.DataFrame
    population: pl.DataFrame  # its features, which set the ranges and the scale of a change

    @cached_property
    def estimates(self) -> np.ndarray:
        return self.model.predict(self.players)

    @cached_property
    def targets(self) -> np.ndarray:
        """The log value at which each player's next tier starts; infinite in the top one."""
        return NEXT_TIER_LOGS[tier_ranks(np.exp(self.estimates))]

    @cached_property
    def counts(self) -> np.ndarray:
        """Each player's levers as they are."""
        return self.players.select(**COUNTS).to_numpy()

    @cached_property
    def room(self) -> np.ndarray:
        """The most that each lever could rise. Not every combination of rises is possible."""
        _, highs = self._ranges
        top = dict(zip(_RANGED, highs.T, strict=True))
        games = self.players["appearances"].to_numpy()
        minutes = np.minimum(top["minutes"], np.maximum(games * _MATCH, self.counts[:, _MINUTES]))
        goals = np.minimum(top["goals"], top["goals_per90"] * minutes / 90)
        assists = np.minimum(top["assists"], top["assists_per90"] * minutes / 90)
        most = np.column_stack([goals, assists, minutes, np.minimum(top["starts"], games)])
        return (most + 1e-6 - self.counts).clip(0).astype(int)

    def size(self, rows: np.ndarray, more: np.ndarray) -> np.ndarray:
        """Return each change's size: its rises summed, each in standard deviations of the input it moves."""
        return (more * self._unit_sizes[rows]).sum(axis=1)

    def possible(self, rows: np.ndarray, more: np.ndarray) -> np.ndarray:
        """Return whether nothing falls, starts and minutes fit his games, and all stays in range."""
        changed = with_more(self._output[rows], _frame(more))
        values = changed.select(**_RANGED).to_numpy()
        low, high = self._ranges
        in_range = ((values >= low[rows] - _ROUNDING) & (values <= high[rows] + _ROUNDING)).all(axis=1)
        # A start lasts from a half to a whole match, and a substitute plays a half at most.
        # A record that is outside those bounds already may not move further out.
        games = changed["appearances"].to_numpy()
        before, after = _spare_minutes(self.counts[rows]), _spare_minutes(self.counts[rows] + more)
        fits_games = (after >= np.minimum(before, 0)) & (after <= np.maximum(before, _HALF * games))
        within_room = ((more >= 0) & (more <= self.room[rows])).all(axis=1)
        return in_range & fits_games & within_room

    def changed(self, rows: np.ndarray, more: np.ndarray) -> pl.DataFrame:
        """Return the players' features after the changes, with every feature that follows from them."""
        before = self.players[rows]
        after = with_more(before, _frame(more))
        return after if MODELS[self.model.name].source == SNAPSHOT else follow(before, after)

    def score(self, rows: np.ndarray, more: np.ndarray) -> np.ndarray:
        """Return the log estimates after the changes."""
        return self.model.predict(self.changed(rows, more)) if len(rows) else np.zeros(0)

    @cached_property
    def _output(self) -> pl.DataFrame:
        return self.players.select(*MUTABLE, *DEPENDENT, "appearances")

    @cached_property
    def _ranges(self) -> tuple[np.ndarray, np.ndarray]:
        """Each player's lowest and highest values: his position's, or his own where those lie outside."""
        observed = self.population.select("position", **_RANGED).group_by("position")
        own = self.players.select(**_RANGED).to_numpy()
        low, high = (
            self.players.select("position")
            .join(ends, on="position", how="left", nulls_equal=True, maintain_order="left")
            .drop("position")
            .to_numpy()
            for ends in (observed.min(), observed.max())
        )
        return np.fmin(low, own), np.fmax(high, own)

    @cached_property
    def _unit_sizes(self) -> np.ndarray:
        """For each player, the size of one more of each lever."""
        spread = self.population.select(MUTABLE).to_numpy().std(axis=0)
        minutes, games = self.players.select("minutes", "appearances").to_numpy().T
        steps = np.column_stack([90 / minutes, 90 / minutes, np.ones(len(games)), 1 / games])
        return steps / np.where(spread > 0, spread, 1)


def _spare_minutes(counts: np.ndarray) -> np.ndarray:
    """Return the minutes played beyond a half for each start."""
    return counts[:, _MINUTES] - _HALF * counts[:, _STARTS]


def _frame(more: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(LEVERS, more.T, strict=True)))
