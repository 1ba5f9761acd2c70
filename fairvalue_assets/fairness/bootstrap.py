"""Gaps between the groups with bootstrap intervals, every measure from the same replicates.

Each measure is a function of sums within league × group. A replicate is a count for each player, so one
matrix product gives a cell's sums for every measure and a batch of replicates.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.fairness.contrasts import group_sizes
from fairvalue_assets.settings import FairnessSettings
from fairvalue_assets.threads import side_by_side

_BATCH = 100  # replicates at a time, which bounds memory


@dataclass(frozen=True)
class Comparison:
    """The mean of `value` among the chosen players: the group less its reference."""

    metric: str
    value: pl.Expr
    among: pl.Expr = field(default_factory=lambda: pl.lit(True))
    stratum: str = "all"
    within_leagues: bool = False  # else the leagues are pooled
    root: bool = False  # compare the means' square roots
    table: pl.DataFrame | None = None  # row for row with the players, if it reads other columns than theirs


def compare_groups(
    players: pl.DataFrame,
    pair: tuple[str, str],
    comparisons: Sequence[Comparison],
    settings: FairnessSettings,
) -> list[dict[str, Any]]:
    """One row a comparison of a group with its reference. The same players get the same replicates."""
    cells = _Cells(players, pair, comparisons)
    sums = cells.sums(None, 1)
    reference, group = cells.means(sums)[:, 0]
    sizes = cells.sizes(sums)[:, 0].sum(axis=1).astype(int)

    def replicate(start: int) -> np.ndarray:
        generator = np.random.default_rng([settings.seed, start])
        means = cells.means(cells.sums(generator, min(_BATCH, settings.bootstrap_replicates - start)))
        return means[1] - means[0]

    gaps = np.concatenate(side_by_side(replicate, range(0, settings.bootstrap_replicates, _BATCH)))
    rows = []
    for index, comparison in enumerate(comparisons):
        row: dict[str, Any] = {"metric": comparison.metric, "stratum": comparison.stratum}
        row |= group_sizes(int(sizes[1, index]), int(sizes[0, index]), settings.min_group_size)
        if "reason" not in row:
            row |= {
                "value": group[index],
                "reference_value": reference[index],
                "dof": sizes[:, index].min() - 1.0,
            }
            row |= {"estimate": group[index] - reference[index], **_percentile_interval(gaps[:, index])}
        rows.append(row)
    return rows


def _percentile_interval(gaps: np.ndarray) -> dict[str, Any]:
    drawn = gaps[np.isfinite(gaps)]  # a replicate can miss every player of a small stratum
    if drawn.size < 2 or np.ptp(drawn) < 1e-12:
        return {"reason": "No interval: the measure does not vary among these players."}
    low, high = np.quantile(drawn, [0.025, 0.975])
    return {"ci_low": low, "ci_high": high, "standard_error": drawn.std(ddof=1)}


class _Cells:
    """The terms of every comparison, by group and league. Arrays are group × replicate × league × column."""

    def __init__(
        self, players: pl.DataFrame, pair: tuple[str, str], comparisons: Sequence[Comparison]
    ) -> None:
        values, counted = zip(*(_terms(found, players).T for found in comparisons), strict=True)
        terms = np.column_stack([*values, *counted])
        self.leagues = players["league"].unique().sort()
        self.terms = {
            (side, place): terms[in_cell.arg_true()]
            for side, group in enumerate(reversed(pair))
            for place, league in enumerate(self.leagues)
            if (in_cell := (players["group"] == group) & (players["league"] == league)).any()
        }
        self.within_leagues = np.array([found.within_leagues for found in comparisons])
        self.root = np.array([found.root for found in comparisons])

    def sums(self, generator: np.random.Generator | None, replicates: int) -> np.ndarray:
        """Of resampled players, or without a generator of the players as they are."""
        sums = np.zeros((2, replicates, len(self.leagues), 2 * len(self.root)))
        for (side, place), terms in self.terms.items():
            sums[side, :, place] = (
                _counts(generator, replicates, len(terms)) @ terms if generator else terms.sum(axis=0)
            )
        return sums

    def sizes(self, sums: np.ndarray) -> np.ndarray:
        """Players who count: within leagues, a league that lacks either group has no gap to add."""
        sizes = sums[..., len(self.root) :]
        return sizes * ((sizes > 0).all(axis=0) | ~self.within_leagues)

    def means(self, sums: np.ndarray) -> np.ndarray:
        sizes = self.sizes(sums)
        weights = np.where(self.within_leagues, sizes[1], sizes)
        by_league = sums[..., : len(self.root)] / np.maximum(sizes, 1)
        with np.errstate(invalid="ignore"):
            means = (weights * by_league).sum(axis=2) / weights.sum(axis=2)
        return np.sqrt(means, out=means, where=self.root)


def _terms(comparison: Comparison, players: pl.DataFrame) -> np.ndarray:
    """For each player his value, and whether he counts. One who does not has zero."""
    among = (comparison.among & comparison.value.is_not_null()).fill_null(False)
    value = pl.when(among).then(comparison.value.cast(pl.Float64)).otherwise(0.0)
    table = players if comparison.table is None else comparison.table
    return table.select(value=value, among=among.cast(pl.Float64)).to_numpy()


def _counts(generator: np.random.Generator, replicates: int, players: int) -> np.ndarray:
    """How often each replicate draws each player."""
    draws = generator.integers(players, size=(replicates, players))
    draws += players * np.arange(replicates)[:, None]
    return np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(np.float64)
