"""Gaps between any groups, in any model's held-out errors: at the snapshot, or pooled over the years."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import Self

import numpy as np
import polars as pl

from fairvalue_assets.fairness.contrasts import NO_GROUP, Measure, RegressionData, Row, code_groups
from fairvalue_assets.fairness.groupings import Grouping
from fairvalue_assets.fairness.proxies import Proxies
from fairvalue_assets.fairness.schemas import GapsSchema
from fairvalue_assets.fairness.significance import with_significance
from fairvalue_assets.fairness.valuations import POOLED_STRATA, STRATA, VALUATION
from fairvalue_assets.models.metrics import RESIDUAL
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.models.rows import CURRENT

SNAPSHOT, POOLED = "snapshot", "pooled"  # the scopes: this snapshot's valuations, or the earlier ones too
WITHIN = {"league": "league", "club": "club_id"}  # what players are compared within, and its column
MEASURES: dict[str, Measure] = {
    "adjusted_premium": RegressionData.adjusted_premium,
    "signed_gap": RegressionData.signed_gap,
}
_ALL_PAIRS_UP_TO = 6  # groups


@dataclass(frozen=True)
class HeldOutPredictions:
    """One model's held-out predictions of the valuations of one scope."""

    model: str
    scope: str
    rows: pl.DataFrame  # those of `describe_valuations`, with `predicted_log_value`
    inputs: pl.DataFrame  # row for row: `fold`, and the features that may stand in for a group

    @classmethod
    def of(
        cls,
        model: str,
        scope: str,
        predictions: pl.DataFrame,
        training_rows: pl.DataFrame,
        valuations: pl.DataFrame,
    ) -> Self:
        inputs = training_rows.rename({"valued_on": "valuation_date"})
        if scope == POOLED:
            key = VALUATION
        else:
            key = ["player_id"]
            inputs = inputs.filter(CURRENT)
        inputs = inputs.join(predictions.select(*key, "predicted_log_value"), on=key).sort(VALUATION)
        predicted = inputs.select(*VALUATION, "predicted_log_value")
        rows = predicted.join(valuations, on=VALUATION, maintain_order="left")
        return cls(model, scope, rows, inputs.select("fold", *MODELS[model].inputs(inputs)))

    @cached_property
    def proxies(self) -> Proxies:
        return Proxies(self.inputs, self.inputs.drop("fold").columns)


def regression_data(rows: pl.DataFrame, scope: str, within: str) -> RegressionData:
    """Return the regression behind every premium: held-out residuals, within leagues or clubs.

    The prediction is a control, since a model pulls its estimates towards the middle.
    """
    cells = [WITHIN[within]]
    if scope == POOLED:
        cells.append("valuation_date")
    return RegressionData.of(rows, RESIDUAL, controls=["predicted_log_value"], cells=cells)


@dataclass(frozen=True)
class CodedGroups:
    """A grouping applied to some rows. A group's code is its index in `names`."""

    grouping: Grouping
    names: list[str]  # the largest group first
    codes: np.ndarray  # of each row; NO_GROUP also where its group is too small to compare
    players: np.ndarray  # the count in each group
    min_group_size: int

    @classmethod
    def of(cls, grouping: Grouping, rows: pl.DataFrame, min_group_size: int) -> Self:
        labelled = rows.select("player_id", label=grouping.label.cast(pl.String))
        names, codes = code_groups(labelled["label"])
        # A player counts once in a group, however many valuations he has.
        is_first = labelled.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()
        players = np.bincount(codes[is_first & (codes != NO_GROUP)], minlength=len(names))
        too_small = np.flatnonzero(players < min_group_size)
        codes = np.where(np.isin(codes, too_small), NO_GROUP, codes)
        return cls(grouping, names, codes, players, min_group_size)

    @cached_property
    def reference(self) -> str:
        """Return the name of the reference group: the grouping's own, or else the largest."""
        if self.grouping.reference:
            return self.grouping.reference
        return self.names[0] if self.names else ""

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """Return the codes of each group that is large enough and of the reference, if that is too."""
        large = np.flatnonzero(self.players >= self.min_group_size).tolist()
        if self.reference not in [self.names[code] for code in large]:
            return []
        reference = self.names.index(self.reference)
        return [(code, reference) for code in large if code != reference]

    @property
    def all_pairs(self) -> list[tuple[int, int]]:
        """Return `pairs`, and unless the groups are many, the pairs that leave out the reference."""
        others = [code for code, _ in self.pairs]
        if len(others) >= _ALL_PAIRS_UP_TO:
            return self.pairs
        # By name, so that which of two groups is the reference does not change between snapshots.
        others.sort(key=lambda code: self.names[code], reverse=True)
        return [*self.pairs, *combinations(others, 2)]

    def labels(self, group: int | None = None, reference: int | None = None) -> Row:
        """Return the columns that name a comparison."""
        return {
            "grouping": self.grouping.name,
            "family": self.grouping.family or self.grouping.name,
            "group": "" if group is None else self.names[group],
            "reference": self.reference if reference is None else self.names[reference],
        }

    def too_small_rows(self) -> list[Row]:
        """Return a row with a reason for each group that cannot be compared, or a single one if none can."""
        players_by_name = dict(zip(self.names, self.players.tolist(), strict=True))
        row: Row = {"reference_players": players_by_name.get(self.reference, 0)}
        if not self.pairs:
            reason = f"It needs {self.min_group_size} players in the reference group, and as many in another."
            return [row | self.labels() | {"players": 0, "reason": reason}]
        row["reason"] = f"A group needs {self.min_group_size} players."
        too_small = np.flatnonzero(self.players < self.min_group_size).tolist()
        return [row | self.labels(code) | {"players": self.players[code]} for code in too_small]


def held_out_by_model(
    oof_predictions: pl.DataFrame,
    panel_residuals: pl.DataFrame,
    training_rows: Mapping[str, pl.DataFrame],
    valuations: pl.DataFrame,
) -> Iterator[HeldOutPredictions]:
    """Yield each audited model's predictions at the snapshot, and pooled too if it has earlier rows."""
    for model, rows in training_rows.items():
        if not MODELS[model].audited:
            continue
        selected = oof_predictions.filter("selected", model=model)
        yield HeldOutPredictions.of(model, SNAPSHOT, selected, rows, valuations)
        panel = panel_residuals.filter(model=model)
        if panel.height > rows.filter(CURRENT).height:
            yield HeldOutPredictions.of(model, POOLED, panel, rows, valuations)


def measure_gaps(
    held_out: HeldOutPredictions,
    groupings: Sequence[Grouping],
    min_group_size: int,
    withins: Sequence[str] = tuple(WITHIN),
    *,
    strata: Mapping[str, pl.Expr] | None = None,
    every_pair: bool = True,
) -> pl.DataFrame:
    """Return rows of `group_gaps`. With `every_pair`, the other groups are also set against each other."""
    if strata is None:
        strata = POOLED_STRATA if held_out.scope == POOLED else STRATA
    stratum_masks = _stratum_masks(held_out.rows, strata)
    regressions = {within: regression_data(held_out.rows, held_out.scope, within) for within in withins}

    rows = []
    for grouping in groupings:
        groups = CodedGroups.of(grouping, held_out.rows, min_group_size)
        for row, within, measure in product(groups.too_small_rows(), withins, MEASURES):
            rows.append(row | {"within": within, "stratum": "all", "measure": measure})
        if not groups.pairs:
            continue
        group_probabilities = held_out.proxies.probabilities(groups.codes)
        for within, data in regressions.items():
            grouped = data.with_groups(groups.codes, group_probabilities)
            for row in _compare_by_stratum(grouped, groups, stratum_masks, every_pair):
                rows.append(row | {"within": within})

    rows = [row | {"model": held_out.model, "scope": held_out.scope} for row in rows]
    return with_significance(GapsSchema, rows, ["measure", "within", pl.col("stratum") == "all"])


def _stratum_masks(rows: pl.DataFrame, strata: Mapping[str, pl.Expr]) -> dict[str, np.ndarray]:
    """Return the rows of each stratum, under a name such as `position=Attack`, and of `all`."""
    masks = {"all": np.ones(rows.height, dtype=bool)}
    for column in rows.select(**strata):
        for value in column.drop_nulls().unique():
            masks[f"{column.name}={value}"] = column.eq_missing(value).to_numpy()
    return masks


def _compare_by_stratum(
    data: RegressionData, groups: CodedGroups, stratum_masks: Mapping[str, np.ndarray], every_pair: bool
) -> Iterator[Row]:
    """Yield a row for each stratum, pair of groups and measure."""
    has_group = groups.codes != NO_GROUP
    for stratum, in_stratum in stratum_masks.items():
        mask = in_stratum & has_group
        if not mask.any():
            continue
        stratum_data = data.where(mask)
        pairs = groups.all_pairs if every_pair and stratum == "all" else groups.pairs
        for group, reference in pairs:
            results = stratum_data.compare(group, reference, groups.min_group_size, MEASURES)
            for measure, result in results.items():
                yield groups.labels(group, reference) | result | {"stratum": stratum, "measure": measure}
