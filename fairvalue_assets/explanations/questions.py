"""What it would take to move players up a tier: which changes are possible, their size, and their effect.

A candidate is a row of `more`, with a count for each lever, for the player at that place in `rows`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fairvalue_assets.explanations.output import COUNTS, DEPENDENT, LEVERS, MUTABLE, with_more
from fairvalue_assets.features.what_if import follow
from fairvalue_assets.models.model import SNAPSHOT
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.population.football import NEXT_TIER_LOGS, tier_ranks

_HALF, _MATCH = 45, 90
_RANGED = {name: pl.col(name) for name in (*MUTABLE, *DEPENDENT)} | COUNTS
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Questions:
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
        return self.players.select(**COUNTS).to_numpy()

    @cached_property
    def room(self) -> np.ndarray:
        """The most that each lever could rise. Not every combination of rises is possible."""
        top = {name: self._ranges[1][:, place] for place, name in enumerate(_RANGED)}
        games = self.players["appearances"].to_numpy()
        minutes = np.minimum(top["minutes"], np.maximum(games * _MATCH, self.counts[:, 2]))
        goals, assists = (np.minimum(top[name], top[f"{name}_per90"] * minutes / 90) for name in LEVERS[:2])
        most = np.column_stack([goals, assists, minutes, np.minimum(top["starts"], games)])
        return (most + 1e-6 - self.counts).clip(0).astype(int)

    def size(self, rows: np.ndarray, more: np.ndarray) -> np.ndarray:
        """The sum of the rises, each in the population's standard deviations of the input that it moves."""
        return (more * self._unit_sizes[rows]).sum(axis=1)

    def possible(self, rows: np.ndarray, more: np.ndarray) -> np.ndarray:
        """Nothing falls, starts and minutes fit his games, and all stays in his position's observed range."""
        changed = with_more(self._output[rows], _frame(more))
        values = changed.select(**_RANGED).to_numpy()
        low, high = self._ranges
        in_range = ((values >= low[rows] - _ROUNDING) & (values <= high[rows] + _ROUNDING)).all(axis=1)
        # A start lasts from a half to a whole match, and a substitute plays a half at most.
        # A record that is outside those bounds already may not move further out.
        games, before, after = changed["appearances"].to_numpy(), self.counts[rows], self.counts[rows] + more
        spare_before, spare_after = (counts[:, 2] - _HALF * counts[:, 3] for counts in (before, after))
        fits = (spare_after >= spare_before.clip(max=0)) & (spare_after <= spare_before.clip(_HALF * games))
        return in_range & fits & ((more >= 0) & (more <= self.room[rows])).all(axis=1)

    def changed(self, rows: np.ndarray, more: np.ndarray) -> pl.DataFrame:
        before = self.players[rows]
        after = with_more(before, _frame(more))
        return after if MODELS[self.model.name].source == SNAPSHOT else follow(before, after)

    def score(self, rows: np.ndarray, more: np.ndarray) -> np.ndarray:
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
        spread = self.population.select(MUTABLE).to_numpy().std(axis=0)
        minutes, games = self.players.select("minutes", "appearances").to_numpy().T
        steps = np.column_stack([90 / minutes, 90 / minutes, np.ones(len(games)), 1 / games])
        return steps / np.where(spread > 0, spread, 1)


def _frame(more: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(LEVERS, more.T, strict=True)))
