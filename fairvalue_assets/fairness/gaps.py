"""Gaps between any groups, in any model's held-out errors: at the snapshot, or pooled over the years."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import combinations, product
from typing import Self

import numpy as np
import polars as pl

from fairvalue_assets.fairness.contrasts import NO_GROUP, Measure, RegressionData, Row, code_groups, codes_of
from fairvalue_assets.fairness.controls import Blocks, encoded, figures_by_block
from fairvalue_assets.fairness.determined import GroupScreen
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
PLAYER = "player"  # or each with himself, over the years
RECORD = "record"  # the block of the held-out estimate and the proxies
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
    controls: Blocks = field(default_factory=dict)  # the user's, as `figures_by_block` gives them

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

    @cached_property
    def screen(self) -> GroupScreen:
        return GroupScreen(self.rows, self.inputs.drop("fold"))

    @cached_property
    def regression_data(self) -> Callable[[str], RegressionData]:
        """Return the regression's data, by what players are compared within. Every grouping shares it."""
        return cache(partial(regression_data, self.rows, self.scope))

    @cached_property
    def encoded_controls(self) -> Blocks:
        return {block: encoded(block, figures) for block, figures in self.controls.items()}

    def with_controls(self, own_controls: pl.DataFrame) -> Self:
        """Return them with each control as it stood at each valuation."""
        return replace(self, controls=figures_by_block(own_controls, self.rows))


def regression_data(rows: pl.DataFrame, scope: str, within: str) -> RegressionData:
    """Return the regression behind every premium: held-out residuals, within leagues, clubs or players.

    The prediction is a control, since a model pulls its estimates towards the middle.
    """
    if within == PLAYER:  # his league and the date still count
        data = RegressionData.of(rows, RESIDUAL, controls=["predicted_log_value"], cells=["player_id"])
        return replace(data, second_cell=codes_of(rows, "league", "valuation_date"))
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


@dataclass(frozen=True)
class Comparison:
    """One grouping of held-out predictions, with all that is held equal between its groups."""

    held_out: HeldOutPredictions
    groups: CodedGroups
    _refusals: dict[tuple[int, int], str | None] = field(default_factory=dict)

    @classmethod
    def of(cls, held_out: HeldOutPredictions, grouping: Grouping, min_group_size: int) -> Self:
        return cls(held_out, CodedGroups.of(grouping, held_out.rows, min_group_size))

    @cached_property
    def blocks(self) -> Blocks:
        """Return the controls by block: first the record, and then each of the user's files."""
        proxies = {f"proxy_{number}": chance for number, chance in enumerate(self._chances.values(), start=1)}
        record = self.held_out.rows.select("predicted_log_value", **proxies)
        return {RECORD: record, **self.held_out.encoded_controls}

    def regression_data(self, within: str) -> RegressionData:
        data = self.held_out.regression_data(within)
        controls = [column.to_numpy() for block in self.blocks.values() for column in block]
        return replace(data, group=self.groups.codes, controls=np.array(controls))

    def sizes(self, data: RegressionData, group: int, reference: int) -> Row:
        """Return the counts of those compared, with a `reason` if the two groups cannot be."""
        sizes = data.sizes(group, reference, self.groups.min_group_size)
        if "reason" not in sizes and (refusal := self._refusal(group, reference)):
            return sizes | {"reason": refusal}
        return sizes

    def _refusal(self, group: int, reference: int) -> str | None:
        if (group, reference) not in self._refusals:
            codes, chances = self.groups.codes, self._chances
            chance = chances[group] / (chances[group] + chances[reference]).clip(1e-12)
            refusal = self.held_out.screen.reason_to_refuse(codes == group, codes == reference, chance)
            self._refusals[group, reference] = refusal
        return self._refusals[group, reference]

    @cached_property
    def _chances(self) -> dict[int, np.ndarray]:
        """By group code, each row's probability of being in that group, going by the model's features."""
        codes = self.groups.codes
        present = np.unique(codes[codes != NO_GROUP]).tolist()
        return dict(zip(present, self.held_out.proxies.probabilities(codes), strict=True))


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
    masks = stratum_masks(held_out.rows, strata)

    rows = []
    for grouping in groupings:
        comparison = Comparison.of(held_out, grouping, min_group_size)
        for within in withins:
            for row, measure in product(comparison.groups.too_small_rows(), _measures(held_out, within)):
                rows.append(row | {"within": within, "stratum": "all", "measure": measure})
            if comparison.groups.pairs:
                rows += _compare_by_stratum(comparison, within, masks, every_pair)

    rows = [row | {"model": held_out.model, "scope": held_out.scope} for row in rows]
    return with_significance(GapsSchema, rows, ["measure", "within", pl.col("stratum") == "all"])


def stratum_masks(rows: pl.DataFrame, strata: Mapping[str, pl.Expr]) -> dict[str, np.ndarray]:
    """Return the rows of each stratum, under a name such as `position=Attack`, and of `all`."""
    masks = {"all": np.ones(rows.height, dtype=bool)}
    for column in rows.select(**strata):
        for value in column.drop_nulls().unique():
            masks[f"{column.name}={value}"] = column.eq_missing(value).to_numpy()
    return masks


def _measures(held_out: HeldOutPredictions, within: str) -> list[str]:
    """The signed gap holds nothing else equal, so it is no answer to a question that does."""
    return ["adjusted_premium"] if held_out.controls or within == PLAYER else list(MEASURES)


def _compare_by_stratum(
    comparison: Comparison, within: str, masks: Mapping[str, np.ndarray], every_pair: bool
) -> Iterator[Row]:
    """Yield a row for each stratum, pair of groups and measure."""
    groups, everyone = comparison.groups, comparison.regression_data(within)
    for stratum, in_stratum in masks.items():
        mask = in_stratum & (groups.codes != NO_GROUP)
        if not mask.any():
            continue
        data = everyone.where(mask)
        for pair in groups.all_pairs if every_pair and stratum == "all" else groups.pairs:
            sizes = comparison.sizes(data, *pair)
            for measure in _measures(comparison.held_out, within):
                labels = groups.labels(*pair) | {"within": within, "stratum": stratum, "measure": measure}
                yield labels | data.compare(*pair, sizes, MEASURES[measure])
