"""Gaps between the groups with bootstrap intervals, every measure from the same replicates.

Players are resampled within each league and group. Every measure is a function of sums within those cells,
and a replicate is a count for each player, so one matrix product gives a cell's sums for every measure and
for a batch of replicates.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from fairvalue_assets.fairness.contrasts import Row, group_sizes
from fairvalue_assets.settings import FairnessSettings
from fairvalue_assets.threads import side_by_side

_BATCH = 100  # replicates at a time, which bounds memory
_REFERENCE, _GROUP = 0, 1  # along the first axis of every array


@dataclass(frozen=True)
class Comparison:
    """The mean of `value` among the chosen players: the group's less its reference's."""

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
) -> list[Row]:
    """Return a row for each comparison. `pair` is the group and then its reference."""
    cells = _Cells(players, pair, comparisons)
    observed = cells.observed_sums()
    means = cells.means(observed)[:, 0]  # group × comparison
    counts = cells.counts(observed)[:, 0].sum(axis=1).astype(int)  # the same

    def resampled_gaps(start: int) -> np.ndarray:
        generator = np.random.default_rng([settings.seed, start])
        replicates = min(_BATCH, settings.bootstrap_replicates - start)
        resampled = cells.means(cells.resampled_sums(generator, replicates))
        return resampled[_GROUP] - resampled[_REFERENCE]

    gaps = np.concatenate(side_by_side(resampled_gaps, range(0, settings.bootstrap_replicates, _BATCH)))
    rows = []
    for index, comparison in enumerate(comparisons):
        reference_players, group_players = counts[:, index].tolist()
        reference_value, value = means[:, index]
        row: Row = {"metric": comparison.metric, "stratum": comparison.stratum}
        row |= group_sizes(group_players, reference_players, settings.min_group_size)
        if "reason" not in row:
            row |= {"value": value, "reference_value": reference_value, "estimate": value - reference_value}
            row["dof"] = min(group_players, reference_players) - 1.0
            row |= _percentile_interval(gaps[:, index])
        rows.append(row)
    return rows


def _percentile_interval(gaps: np.ndarray) -> Row:
    finite = gaps[np.isfinite(gaps)]  # a replicate can miss every player of a small stratum
    if finite.size < 2 or np.ptp(finite) < 1e-12:
        return {"reason": "No interval: the measure does not vary among these players."}
    low, high = np.quantile(finite, [0.025, 0.975])
    return {"ci_low": low, "ci_high": high, "standard_error": finite.std(ddof=1)}


class _Cells:
    """The players' terms in every comparison, by group and league.

    Sums are arrays of group × replicate × league × column. The first half of the columns holds each
    comparison's total value, and the second half its count of players.
    """

    def __init__(
        self, players: pl.DataFrame, pair: tuple[str, str], comparisons: Sequence[Comparison]
    ) -> None:
        tables = [_player_terms(comparison, players) for comparison in comparisons]
        values = [table["value"].to_numpy() for table in tables]
        is_counted = [table["is_counted"].to_numpy() for table in tables]
        terms = np.column_stack([*values, *is_counted])

        group, reference = pair
        leagues = players["league"].unique().sort()
        self.terms: dict[tuple[int, int], np.ndarray] = {}
        for side, name in [(_REFERENCE, reference), (_GROUP, group)]:
            for league_index, league in enumerate(leagues):
                in_cell = (players["group"] == name) & (players["league"] == league)
                if in_cell.any():
                    self.terms[side, league_index] = terms[in_cell.arg_true()]
        self.league_count = len(leagues)
        self.comparison_count = len(comparisons)
        self.within_leagues = np.array([comparison.within_leagues for comparison in comparisons])
        self.root = np.array([comparison.root for comparison in comparisons])

    def observed_sums(self) -> np.ndarray:
        """Return the sums of the players as they are, as a single replicate."""
        sums = self._zeros(replicates=1)
        for (side, league_index), terms in self.terms.items():
            sums[side, :, league_index] = terms.sum(axis=0)
        return sums

    def resampled_sums(self, generator: np.random.Generator, replicates: int) -> np.ndarray:
        """Return the sums of players drawn with replacement within each cell."""
        sums = self._zeros(replicates)
        for (side, league_index), terms in self.terms.items():
            sums[side, :, league_index] = _times_drawn(generator, replicates, len(terms)) @ terms
        return sums

    def counts(self, sums: np.ndarray) -> np.ndarray:
        """Return the counts of players. Within leagues, a league that lacks either group counts nobody."""
        counts = sums[..., self.comparison_count :]
        has_both_groups = (counts > 0).all(axis=0)
        return np.where(has_both_groups | ~self.within_leagues, counts, 0)

    def means(self, sums: np.ndarray) -> np.ndarray:
        """Return the means over all leagues, as group × replicate × comparison."""
        counts = self.counts(sums)
        league_means = sums[..., : self.comparison_count] / np.maximum(counts, 1)
        # Within leagues, the reference is weighted to the group's mix of leagues.
        weights = np.where(self.within_leagues, counts[_GROUP], counts)
        with np.errstate(invalid="ignore"):
            means = (weights * league_means).sum(axis=2) / weights.sum(axis=2)
        return np.sqrt(means, out=means, where=self.root)

    def _zeros(self, replicates: int) -> np.ndarray:
        return np.zeros((2, replicates, self.league_count, 2 * self.comparison_count))


def _player_terms(comparison: Comparison, players: pl.DataFrame) -> pl.DataFrame:
    """Return each player's `value` and whether he `is_counted`. Both are zero for one who is not."""
    is_counted = (comparison.among & comparison.value.is_not_null()).fill_null(False)
    value = pl.when(is_counted).then(comparison.value.cast(pl.Float64)).otherwise(0.0)
    table = players if comparison.table is None else comparison.table
    return table.select(value=value, is_counted=is_counted.cast(pl.Float64))


def _times_drawn(generator: np.random.Generator, replicates: int, players: int) -> np.ndarray:
    """Return how often each player is drawn, as replicates × players."""
    draws = generator.integers(players, size=(replicates, players))
    draws += players * np.arange(replicates)[:, None]  # each replicate gets its own bins, so one count serves
    return np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(np.float64)
