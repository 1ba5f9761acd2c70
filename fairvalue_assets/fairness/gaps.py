"""Gaps between any groups, in any model's held-out errors: at the snapshot, or pooled over the years."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import Self

import numpy as np
import polars as pl

from fairvalue_assets.fairness.contrasts import NO_GROUP, RegressionData, Row, code_groups
from fairvalue_assets.fairness.groupings import Grouping
from fairvalue_assets.fairness.proxies import Proxies
from fairvalue_assets.fairness.schemas import GapsSchema
from fairvalue_assets.fairness.significance import with_significance
from fairvalue_assets.fairness.valuations import POOLED_STRATA, STRATA, VALUATION
from fairvalue_assets.models.metrics import RESIDUAL
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.models.rows import CURRENT

SNAPSHOT, POOLED = "snapshot", "pooled"
WITHIN = {"league": "league", "club": "club_id"}
MEASURES = {"adjusted_premium": RegressionData.adjusted_premium, "signed_gap": RegressionData.signed_gap}
_ALL_PAIRS_UP_TO = 6  # groups


@dataclass(frozen=True)
class HeldOutPredictions:
    """One model's held-out estimates of the valuations of one scope."""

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
        inputs, key = (
            (training_rows, VALUATION) if scope == POOLED else (training_rows.filter(CURRENT), ["player_id"])
        )
        inputs = inputs.rename({"valued_on": "valuation_date"})
        inputs = inputs.join(predictions.select(*key, "predicted_log_value"), on=key).sort(VALUATION)
        rows = inputs.select(*VALUATION, "predicted_log_value").join(
            valuations, on=VALUATION, maintain_order="left"
        )
        return cls(model, scope, rows, inputs.select("fold", *MODELS[model].inputs(inputs)))

    @cached_property
    def proxies(self) -> Proxies:
        return Proxies(self.inputs, self.inputs.drop("fold").columns)

    def regression_data(self, within: str) -> RegressionData:
        return regression_data(self.rows, self.scope, within)


def regression_data(rows: pl.DataFrame, scope: str, within: str) -> RegressionData:
    """Plain residuals would not do: a model pulls towards the middle, so its estimate is a control."""
    cells = [WITHIN[within], *["valuation_date"] * (scope == POOLED)]
    return RegressionData.of(rows, RESIDUAL, ["predicted_log_value"], cells)


@dataclass(frozen=True)
class CodedGroups:
    """A grouping, applied to some rows."""

    grouping: Grouping
    groups: list[str]  # the largest first
    codes: np.ndarray  # places in `groups`, but NO_GROUP for a group too small to compare
    players: np.ndarray  # in each group
    fewest: int

    @classmethod
    def of(cls, grouping: Grouping, rows: pl.DataFrame, fewest: int) -> Self:
        labelled = rows.select("player_id", label=grouping.label.cast(pl.String))
        groups, codes = code_groups(labelled["label"])
        first = labelled.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()
        players = np.bincount(codes[first & (codes != NO_GROUP)], minlength=len(groups))
        small = np.flatnonzero(players < fewest)
        return cls(grouping, groups, np.where(np.isin(codes, small), NO_GROUP, codes), players, fewest)

    @cached_property
    def reference(self) -> str:
        return self.grouping.reference or next(iter(self.groups), "")

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """Each group that is large enough, against the reference."""
        large = np.unique(self.codes[self.codes != NO_GROUP]).tolist()
        reference = [code for code in large if self.groups[code] == self.reference]
        return [(code, other) for code, other in product(large, reference) if code != other]

    @property
    def other_pairs(self) -> list[tuple[int, int]]:
        """Those among themselves, in the order of their names, which no snapshot changes."""
        others = sorted((code for code, _ in self.pairs), key=self.groups.__getitem__, reverse=True)
        return list(combinations(others, 2)) if len(others) < _ALL_PAIRS_UP_TO else []

    def named(self, group: int | None = None, reference: int | None = None) -> Row:
        return {
            "grouping": self.grouping.name,
            "family": self.grouping.family or self.grouping.name,
            "group": "" if group is None else self.groups[group],
            "reference": self.reference if reference is None else self.groups[reference],
        }

    def withheld(self) -> list[Row]:
        """A row for each group that cannot be compared, or a single one if none can."""
        size = dict(zip(self.groups, self.players.tolist(), strict=True)).get(self.reference, 0)
        if not self.pairs:
            reason = f"It needs {self.fewest} players in the reference group, and as many in another."
            return [self.named() | {"players": 0, "reference_players": size, "reason": reason}]
        reason = f"A group needs {self.fewest} players."
        return [
            self.named(code) | {"players": self.players[code], "reference_players": size, "reason": reason}
            for code in np.flatnonzero(self.players < self.fewest).tolist()
        ]


def held_out_by_model(
    oof_predictions: pl.DataFrame,
    panel_residuals: pl.DataFrame,
    training_rows: Mapping[str, pl.DataFrame],
    valuations: pl.DataFrame,
) -> Iterator[HeldOutPredictions]:
    """Each audited model at the snapshot, and pooled if it has earlier rows."""
    for model, rows in training_rows.items():
        if MODELS[model].audited:
            yield HeldOutPredictions.of(
                model, SNAPSHOT, oof_predictions.filter("selected", model=model), rows, valuations
            )
            if (panel := panel_residuals.filter(model=model)).height > rows.filter(CURRENT).height:
                yield HeldOutPredictions.of(model, POOLED, panel, rows, valuations)


def measure_gaps(
    held_out: HeldOutPredictions,
    groupings: Sequence[Grouping],
    fewest: int,
    withins: Sequence[str] = (*WITHIN,),
    *,
    strata: Mapping[str, pl.Expr] | None = None,
    every_pair: bool = True,
) -> pl.DataFrame:
    """Rows of `group_gaps`. With `every_pair`, the other groups are also set against each other."""
    samples = {within: held_out.regression_data(within) for within in withins}
    usual = POOLED_STRATA if held_out.scope == POOLED else STRATA
    labels = held_out.rows.select(**(usual if strata is None else strata))
    parts = {"all": np.ones(held_out.rows.height, dtype=bool)} | {
        f"{column.name}={value}": (column == value).fill_null(False).to_numpy()
        for column in labels
        for value in column.drop_nulls().unique()
    }

    def rows_of(split: CodedGroups) -> Iterator[Row]:
        for row, within, measure in product(split.withheld(), withins, MEASURES):
            yield row | {"within": within, "stratum": "all", "measure": measure}
        if not split.pairs:
            return
        proxies, has_group = held_out.proxies.probabilities(split.codes), split.codes != NO_GROUP
        for within, ungrouped in samples.items():
            grouped = ungrouped.with_groups(split.codes, proxies)
            for stratum, inside in parts.items():
                if not (inside & has_group).any():
                    continue
                sample, place = grouped.where(inside & has_group), {"within": within, "stratum": stratum}
                for pair in split.pairs + split.other_pairs * (every_pair and stratum == "all"):
                    for measure, row in sample.compare(*pair, fewest, MEASURES).items():
                        yield split.named(*pair) | place | row | {"measure": measure}

    of_model = {"model": held_out.model, "scope": held_out.scope}
    rows = [
        row | of_model for one in groupings for row in rows_of(CodedGroups.of(one, held_out.rows, fewest))
    ]
    return with_significance(GapsSchema, rows, ["measure", "within", pl.col("stratum") == "all"])
