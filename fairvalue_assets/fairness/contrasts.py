"""One group against a reference group, within cells (fixed effects) such as league and date.

Each estimate comes with every row's influence on it: its term in the estimate's error. Summed by player and
by club, the influences give a clustered standard error.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from fairvalue_assets.linear import pseudo_inverse

NO_GROUP = -1  # the code of a row that is in no group
_FEWEST_CLUBS = 5
_MOST_VARIANCE_INFLATION = 50
Row = dict[str, Any]  # one row of a result table, by column


@dataclass(frozen=True)
class Estimate:
    value: float
    influence: np.ndarray  # of each row


@dataclass(frozen=True)
class LeastSquares:
    """The parts of a regression on the groups and controls that do not depend on its outcome."""

    groups: np.ndarray  # the codes whose indicators are the first regressors
    design: np.ndarray  # regressors × rows, each less its cell's mean
    inverse_gram: np.ndarray


@dataclass(frozen=True)
class RegressionData:
    """The arrays of a regression, with one entry a row on the last axis. Categories are integer codes."""

    outcome: np.ndarray
    controls: np.ndarray  # controls × rows
    group: np.ndarray
    cell: np.ndarray
    player: np.ndarray
    club: np.ndarray
    player_at_club: np.ndarray
    second_cell: np.ndarray | None = None  # a second fixed effect, such as league and date beside the player

    @classmethod
    def of(
        cls, rows: pl.DataFrame, outcome: pl.Expr, *, controls: Sequence[str | pl.Expr], cells: Sequence[str]
    ) -> Self:
        """Return the data with no row in a group yet: `with_groups` adds those."""
        # A player whose club is unknown is a cluster of his own.
        rows = rows.with_columns(club_id=pl.coalesce("club_id", -pl.col("player_id")))
        return cls(
            outcome=rows.select(outcome.cast(pl.Float64)).to_series().to_numpy(),
            controls=rows.select(controls).cast(pl.Float64).to_numpy().T,
            group=np.full(rows.height, NO_GROUP),
            cell=codes_of(rows, *cells),
            player=codes_of(rows, "player_id"),
            club=codes_of(rows, "club_id"),
            player_at_club=codes_of(rows, "player_id", "club_id"),
        )

    def with_groups(self, group: np.ndarray, *more_controls: np.ndarray) -> Self:
        """Return the data with each row's group code, and with any further controls."""
        return replace(self, group=group, controls=np.vstack([self.controls, *more_controls]))

    def where(self, mask: np.ndarray) -> Self:
        """Return the rows that the mask selects."""
        rows = np.flatnonzero(mask)
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(
            self, **{name: array[..., rows] for name, array in arrays.items() if array is not None}
        )

    def signed_gap(self, group: int, reference: int) -> Estimate:
        """Return the group's mean outcome less the reference's, within cells and with no controls."""
        in_reference = self.group == reference
        weights = gap_weights(self.group == group, in_reference, self.cell)
        above_reference = self.outcome - _cell_means(self.outcome, self.cell, among=in_reference)
        gap = (weights * above_reference).sum()
        residuals = np.where(in_reference, above_reference, above_reference - gap)
        return Estimate(gap, influence=weights * residuals)

    def adjusted_premium(self, group: int, reference: int) -> Estimate | None:
        """Return the group's coefficient less the reference's, in a regression on groups and controls.

        It is None if the cells and controls all but determine the group.
        """
        weights = self.regression_weights(group, reference)
        counts = np.bincount(self.group[self._informs_on(group, reference)])
        # Both variances are in units of the noise's.
        variance = (weights**2).sum()
        variance_without_controls = 1 / counts[group] + 1 / counts[reference]
        is_identified = np.isclose(weights[self.group == group].sum(), 1)
        if not is_identified or variance > _MOST_VARIANCE_INFLATION * variance_without_controls:
            return None
        return Estimate((weights * self.outcome).sum(), influence=weights * self.residuals)

    def regression_weights(self, group: int, reference: int) -> np.ndarray:
        """Return each row's weight in the adjusted premium, which is the sum of outcome × weight."""
        fit = self.least_squares
        group_index, reference_index = np.searchsorted(fit.groups, [group, reference])
        return (fit.inverse_gram[group_index] - fit.inverse_gram[reference_index]) @ fit.design

    @cached_property
    def coefficients(self) -> np.ndarray:
        """Return the groups' coefficients, and then the controls'."""
        return self._coefficients_of(self._centred(self.outcome))

    @cached_property
    def residuals(self) -> np.ndarray:
        """Return what the cells, groups and controls leave of each row's outcome."""
        return self.residuals_of(self.outcome)

    def residuals_of(self, values: np.ndarray) -> np.ndarray:
        centred = self._centred(values)
        return centred - self._coefficients_of(centred) @ self.least_squares.design

    def _coefficients_of(self, centred: np.ndarray) -> np.ndarray:
        return self.least_squares.inverse_gram @ (self.least_squares.design @ centred)

    @cached_property
    def least_squares(self) -> LeastSquares:
        groups = np.flatnonzero(np.bincount(self.group))
        indicators = self.group == groups[:, None]
        regressors = np.vstack([indicators, self.controls])
        design = np.array([self._centred(regressor) for regressor in regressors])
        # The sizes before centring, which tell a regressor that the cells have absorbed from a small one.
        scale = np.sqrt((regressors**2).sum(axis=1)).clip(1e-12)
        return LeastSquares(groups, design, pseudo_inverse(design @ design.T, scale))

    def _centred(self, values: np.ndarray) -> np.ndarray:
        """Return what the fixed effects leave of the values."""
        if self.second_cell is None:
            return values - _cell_means(values, self.cell)
        return _less_two_fixed_effects(values, self.cell, self.second_cell)

    def _informs_on(self, group: int, reference: int) -> np.ndarray:
        """Return the rows to judge precision by: all, or within players those of the few who change group."""
        if self.second_cell is None:
            return np.ones(len(self.group), dtype=bool)
        in_group, in_reference = _in_shared_cells(self.group == group, self.group == reference, self.cell)
        return in_group | in_reference

    def sizes(self, group: int, reference: int, min_group_size: int) -> Row:
        """Return the counts of those compared, with either `dof` or the `reason` that they are too few."""
        in_group, in_reference = _in_shared_cells(self.group == group, self.group == reference, self.cell)
        row = group_sizes(
            _count_distinct(self.player[in_group]), _count_distinct(self.player[in_reference]), min_group_size
        )
        row["valuations"] = np.count_nonzero(in_group | in_reference)
        if "reason" in row:
            return row
        clubs = min(_effective_clusters(self.club[in_group]), _effective_clusters(self.club[in_reference]))
        if clubs < _FEWEST_CLUBS:
            row["reason"] = f"Team-mates share errors, so a group must spread over {_FEWEST_CLUBS} clubs."
        else:
            row["dof"] = clubs - 1
        return row

    def compare(self, group: int, reference: int, sizes: Row, measure: "Measure") -> Row:
        """Return the sizes, with the measure's estimate or the reason for having none."""
        if "reason" in sizes:
            return sizes
        return sizes | self.with_standard_error(measure(self, group, reference), sizes["dof"])

    def with_standard_error(self, estimate: Estimate | None, dof: float) -> Row:
        """Return the estimate and its standard error, clustered by club and by player.

        The method is Cameron, Gelbach and Miller's (2011), but never gives less than by club alone.
        """
        if estimate is None:
            return {"reason": "What is held fixed gives the group away, so it cannot be told apart."}
        by_club = _clustered_variance(estimate.influence, self.club)
        by_player = _clustered_variance(estimate.influence, self.player)
        counted_twice = _clustered_variance(estimate.influence, self.player_at_club)
        variance = (by_club + max(by_player - counted_twice, 0)) * (dof + 1) / dof
        return {"estimate": estimate.value, "standard_error": np.sqrt(variance), "dof": dof}


Measure = Callable[[RegressionData, int, int], Estimate | None]  # such as `RegressionData.signed_gap`


def codes_of(rows: pl.DataFrame, *columns: str) -> np.ndarray:
    """Return a code for each row, from zero up. Rows that agree on the columns share one."""
    return rows.select(pl.struct(columns).rank("dense") - 1).to_series().to_numpy().astype(np.int64)


def code_groups(labels: pl.Series) -> tuple[list[str], np.ndarray]:
    """Return the groups' names, largest first, and each row's index among them or NO_GROUP."""
    counts = labels.rename("group").drop_nulls().value_counts()
    names = counts.sort("count", "group", descending=[True, False])["group"].to_list()
    codes = labels.cast(pl.Enum(names)).to_physical().cast(pl.Int64)
    return names, codes.fill_null(NO_GROUP).to_numpy()


def gap_weights(in_group: np.ndarray, in_reference: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """Return each row's weight in the signed gap, which is the sum of outcome × weight.

    Each cell counts by its share of the group.
    """
    in_group, in_reference = _in_shared_cells(in_group, in_reference, cell)
    group_per_reference = np.bincount(cell, in_group) / np.maximum(np.bincount(cell, in_reference), 1)
    return (in_group - in_reference * group_per_reference[cell]) / max(in_group.sum(), 1)


def group_sizes(players: int, reference_players: int, min_group_size: int) -> Row:
    """Return both counts, with a `reason` if either is too small."""
    row: Row = {"players": players, "reference_players": reference_players}
    if players == reference_players == 0:
        row["reason"] = "The two groups never meet here."
    elif min(players, reference_players) < min_group_size:
        row["reason"] = (
            f"Only {players} players against {reference_players}; each group needs {min_group_size}."
        )
    return row


def _in_shared_cells(
    in_group: np.ndarray, in_reference: np.ndarray, cell: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return both masks, without the rows of any cell that lacks one of the two groups."""
    holds_both = (np.bincount(cell, in_group) > 0) & (np.bincount(cell, in_reference) > 0)
    is_shared = holds_both[cell]
    return in_group & is_shared, in_reference & is_shared


def _cell_means(values: np.ndarray, cell: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
    """Return for each row the mean of its cell, or of those rows of its cell that `among` selects."""
    totals = np.bincount(cell, weights=values if among is None else values * among)
    counts = np.bincount(cell, weights=among)
    return (totals / np.maximum(counts, 1))[cell]


def _less_two_fixed_effects(values: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the residuals of a regression on both sets of indicators."""
    from scipy import sparse
    from scipy.sparse.linalg import lsqr

    def indicators(cell: np.ndarray) -> Any:
        weights = 1 / np.sqrt(np.bincount(cell)[cell])  # columns of unit length converge far sooner
        return sparse.csr_array((weights, (np.arange(len(cell)), cell)))

    design = sparse.hstack([indicators(first), indicators(second)], format="csr")
    effects = lsqr(design, values, atol=1e-12, btol=1e-12)[0]
    return values - design @ effects


def _clustered_variance(influence: np.ndarray, cluster: np.ndarray) -> float:
    return (np.bincount(cluster, weights=influence) ** 2).sum()


def _count_distinct(codes: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(codes)))


def _effective_clusters(cluster: np.ndarray) -> float:
    """Return how many clusters of equal size these are worth."""
    return len(cluster) ** 2 / (np.bincount(cluster) ** 2).sum()
