"""One group against another, within cells such as league and date.

Each estimate comes with every row's influence on it. Summed by player and by club, those give its error.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

NO_GROUP = -1
_FEWEST_CLUBS = 5
_MOST_INFLATION = 50  # of the variance, by what is held fixed
Row = dict[str, Any]


class Estimate(NamedTuple):
    value: float
    influence: np.ndarray


def codes_of(rows: pl.DataFrame, *columns: str) -> np.ndarray:
    return rows.select(pl.struct(columns).rank("dense") - 1).to_series().to_numpy().astype(np.int64)


def code_groups(labels: pl.Series) -> tuple[list[str], np.ndarray]:
    """The groups, largest first, and each row's place among them."""
    counts = labels.rename("group").drop_nulls().value_counts()
    groups = counts.sort("count", "group", descending=[True, False])["group"].to_list()
    places = labels.cast(pl.Enum(groups)).to_physical().cast(pl.Int64)
    return groups, places.fill_null(NO_GROUP).to_numpy()


@dataclass(frozen=True)
class RegressionData:
    """Every array has one entry a row, on its last axis. All but the first two hold codes."""

    outcome: np.ndarray
    controls: np.ndarray
    group: np.ndarray
    cell: np.ndarray
    player: np.ndarray
    club: np.ndarray
    spell: np.ndarray  # of one player at one club

    @classmethod
    def of(cls, rows: pl.DataFrame, outcome: pl.Expr, controls: list[Any], cells: list[str]) -> Self:
        """With no groups yet."""
        rows = rows.with_columns(pl.coalesce("club_id", -pl.col("player_id")))  # alone, if his is unknown
        return cls(
            rows.select(outcome.cast(pl.Float64)).to_series().to_numpy(),
            rows.select(controls).cast(pl.Float64).to_numpy().T,
            np.full(rows.height, NO_GROUP),
            *(codes_of(rows, *key) for key in (cells, ["player_id"], ["club_id"], ["player_id", "club_id"])),
        )

    def with_groups(self, group: np.ndarray, *more_controls: np.ndarray) -> Self:
        return replace(self, group=group, controls=np.vstack([self.controls, *more_controls]))

    def where(self, kept: np.ndarray) -> Self:
        rows = np.flatnonzero(kept)
        return type(self)(*(getattr(self, part.name)[..., rows] for part in fields(self)))

    def sides(self, group: int, reference: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows of each, in the cells that hold both."""
        one, other = self.group == group, self.group == reference
        shared = (np.bincount(self.cell, one) * np.bincount(self.cell, other) > 0)[self.cell]
        return one & shared, other & shared

    def gap_weights(self, group: int, reference: int) -> np.ndarray:
        """The signed gap is the sum of outcome × weight. Each cell counts by its share of the group."""
        one, other = self.sides(group, reference)
        ratio = np.bincount(self.cell, one) / np.maximum(np.bincount(self.cell, other), 1)
        return (one - other * ratio[self.cell]) / max(one.sum(), 1)

    def signed_gap(self, group: int, reference: int) -> Estimate:
        weights, is_reference = self.gap_weights(group, reference), self.group == reference
        above = self.outcome - _means(self.outcome, self.cell, is_reference)
        gap = (weights * above).sum()
        return Estimate(gap, weights * (above - gap * ~is_reference))

    def adjusted_premium(self, group: int, reference: int) -> Estimate | None:
        """The difference of two groups' coefficients, when the outcome is regressed on groups and controls.

        None if the cells and controls all but give the groups away.
        """
        weights, sizes = self.regression_weights(group, reference), np.bincount(self.group)
        if (weights**2).sum() > _MOST_INFLATION * (1 / sizes[group] + 1 / sizes[reference]) or not np.isclose(
            weights[self.group == group].sum(), 1
        ):
            return None
        return Estimate((weights * self.outcome).sum(), weights * self.unexplained)

    def regression_weights(self, group: int, reference: int) -> np.ndarray:
        groups, design, inverse = self._regression
        one, other = np.searchsorted(groups, [group, reference])
        return (inverse[one] - inverse[other]) @ design

    @cached_property
    def unexplained(self) -> np.ndarray:
        _, design, inverse = self._regression
        centred = self.outcome - _means(self.outcome, self.cell)
        return centred - (inverse @ (design @ centred)) @ design

    @cached_property
    def _regression(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        groups = np.flatnonzero(np.bincount(self.group))
        columns = np.vstack([self.group == groups[:, None], self.controls])
        design = np.array([column - _means(column, self.cell) for column in columns])
        # Scaled, so that one threshold tells a direction that the cells have emptied from a small one.
        scale = np.sqrt((columns**2).sum(axis=1)).clip(1e-12)
        sizes, directions = np.linalg.eigh(design @ design.T / np.outer(scale, scale))
        kept = directions[:, sizes > 1e-10] / scale[:, None]
        return groups, design, kept / sizes[sizes > 1e-10] @ kept.T

    def sizes(self, group: int, reference: int, fewest: int) -> Row:
        """Who can be compared, with the degrees of `dof`, or the `reason` that they are too few."""
        sides = self.sides(group, reference)
        one, other = (int(np.count_nonzero(np.bincount(self.player[side]))) for side in sides)
        row = group_sizes(one, other, fewest)
        row["valuations"] = np.count_nonzero(sides)
        if "reason" in row:
            return row
        if (clubs := min(_as_if_equal(self.club[side]) for side in sides)) < _FEWEST_CLUBS:
            return row | {
                "reason": f"Team-mates share errors, so a group must spread over {_FEWEST_CLUBS} clubs."
            }
        return row | {"dof": clubs - 1}

    def compare(self, group: int, reference: int, fewest: int, measures: Mapping[str, Any]) -> dict[str, Row]:
        """A row for each measure, which is one of this class's methods."""
        row = self.sizes(group, reference, fewest)
        return {
            name: row
            if "reason" in row
            else row | self.with_error(measure(self, group, reference), row["dof"])
            for name, measure in measures.items()
        }

    def with_error(self, estimate: Estimate | None, dof: float) -> Row:
        """Clustered two ways (Cameron, Gelbach and Miller 2011), and never less than by club alone."""
        if estimate is None:
            return {"reason": "What is held fixed gives the group away, so it cannot be told apart."}
        by_club, by_player, by_spell = (
            (np.bincount(codes, estimate.influence) ** 2).sum()
            for codes in (self.club, self.player, self.spell)
        )
        variance = (by_club + max(by_player - by_spell, 0)) * (dof + 1) / dof
        return {"estimate": estimate.value, "standard_error": np.sqrt(variance), "dof": dof}


def group_sizes(players: int, reference_players: int, fewest: int) -> Row:
    sizes: Row = {"players": players, "reference_players": reference_players}
    if players == reference_players == 0:
        return sizes | {"reason": "The two groups never meet here."}
    if min(players, reference_players) < fewest:
        return sizes | {
            "reason": f"Only {players} players against {reference_players}; each group needs {fewest}."
        }
    return sizes


def margin_of(standard_error: Any, dof: Any) -> Any:
    """Half of a 95% interval."""
    from scipy.special import stdtrit

    return stdtrit(dof, 0.975) * standard_error


def _means(values: np.ndarray, cell: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
    """For each row, its cell's mean."""
    totals = np.bincount(cell, values if among is None else values * among)
    return (totals / np.maximum(np.bincount(cell, among), 1))[cell]


def _as_if_equal(clusters: np.ndarray) -> float:
    """How many clusters of equal size these are worth."""
    return len(clusters) ** 2 / (np.bincount(clusters) ** 2).sum()
