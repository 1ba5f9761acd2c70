"""The audit's answer to one question: its gaps or their decomposition, and the rows behind them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.fairness.decomposition import decompose_gaps
from fairvalue_assets.fairness.determined import CUT_FROM_THE_VALUE, DETERMINED_BY_FEATURES
from fairvalue_assets.fairness.gaps import PLAYER, HeldOutPredictions, measure_gaps
from fairvalue_assets.fairness.groupings import Grouping
from fairvalue_assets.fairness.question import Question
from fairvalue_assets.fairness.regression_rows import regression_rows
from fairvalue_assets.fairness.schemas import DecompositionSchema, GapsSchema


@dataclass(frozen=True)
class Answer:
    question: Question
    held_out: HeldOutPredictions
    groupings: Sequence[Grouping]
    splits: Mapping[str, pl.Expr]  # none, or the question's one
    min_group_size: int

    def table(self, *, by_stratum: bool = True) -> pl.DataFrame:
        """Return rows of `group_gaps` or of `gap_decomposition`.

        A question without a split gets every built-in stratum, if `by_stratum`.
        """
        asked = (self.held_out, self.groupings, self.min_group_size, [self.question.within])
        if self.question.decompose:
            table = DecompositionSchema.conform(decompose_gaps(*asked, strata=self.splits))
        else:
            every_stratum = by_stratum and not self.splits and self.question.within != PLAYER
            gaps = measure_gaps(*asked, strata=None if every_stratum else self.splits, every_pair=False)
            table = GapsSchema.conform(gaps)
        _refuse_if_all_would_mislead(table)
        return table

    def rows(self) -> pl.DataFrame:
        """Return the regression's rows."""
        return regression_rows(
            self.held_out, self.groupings, self.min_group_size, self.question.within, self.splits
        )


def _refuse_if_all_would_mislead(table: pl.DataFrame) -> None:
    """Beside other answers, a refused grouping is a row with its reason. Alone, it is an error."""
    refused = table.filter(pl.col("reason").str.contains_any([CUT_FROM_THE_VALUE, DETERMINED_BY_FEATURES]))
    if refused.height and not table["estimate"].count():
        reasons = refused.unique("grouping", keep="first", maintain_order=True).select("grouping", "reason")
        raise UserError(*(f"{grouping}: {reason}" for grouping, reason in reasons.rows()))
