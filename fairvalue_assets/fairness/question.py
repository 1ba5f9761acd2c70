"""What a user may ask of the audit, and the groupings, splits and controls that the words name."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.fairness.controls import Blocks
from fairvalue_assets.fairness.gaps import PLAYER, POOLED, SNAPSHOT, WITHIN
from fairvalue_assets.fairness.groupings import Grouping
from fairvalue_assets.fairness.valuations import POOLED_STRATA
from fairvalue_assets.formatting import no_such

_MOST_PARTS = 30  # of a split


@dataclass(frozen=True, kw_only=True)
class Question:
    """The options of `fairvalue audit`."""

    by: Sequence[str] = ()
    groups: Path | None = None
    controls: Sequence[Path] = ()
    predictions: Path | None = None  # with these, `model` only lends the possible proxies
    reference: str | None = None
    model: str | None = None
    within: str = "league"
    pooled: bool = False
    split: str | None = None
    decompose: bool = False

    def __post_init__(self) -> None:
        if self.within not in (*WITHIN, PLAYER):
            raise UserError(f"Players are compared within league, club or player, not {self.within!r}.")
        if self.scope == POOLED and self.predictions:
            raise UserError(
                "A file of predictions holds one for each player, so it cannot be pooled over the years, "
                "or set a player against himself."
            )

    @property
    def scope(self) -> str:
        """A player can be set against himself only over the years."""
        return POOLED if self.pooled or self.within == PLAYER else SNAPSHOT


def split_by(name: str, groupings: Mapping[str, Grouping], controls: Blocks, rows: pl.DataFrame) -> pl.Expr:
    """Return each row's part of a split: by a grouping, a control or a built-in stratum, in that order."""
    figures = [figure for block in controls.values() for figure in block if figure.name == name]
    if name in groupings:
        label = groupings[name].label
    elif len(figures) > 1:
        raise UserError(f"Several files of controls have a column {name}. Rename all but one to split by it.")
    elif figures:
        label = pl.lit(figures[0].cast(pl.String).str.strip_suffix(".0"))
    elif name in POOLED_STRATA:
        label = POOLED_STRATA[name]
    else:
        known = [*groupings, *(name for block in controls.values() for name in block.columns), *POOLED_STRATA]
        raise UserError(no_such("grouping, control or stratum", name, known))
    if (parts := rows.select(label.drop_nulls().n_unique()).item()) > _MOST_PARTS:
        raise UserError(f"{name} has {parts} values, and a split may have {_MOST_PARTS}. Cut it into bands.")
    return label


def with_reference(reference: str, groupings: list[Grouping], rows: pl.DataFrame) -> list[Grouping]:
    """Return the groupings, with that group as the reference of each one that has it."""
    updated, unchanged = [], []
    for grouping in groupings:
        spellings = {group.casefold(): group for group in _group_names(grouping, rows)}
        group = spellings.get(reference.strip().casefold())
        if group:
            updated.append(replace(grouping, reference=group))
        else:
            updated.append(grouping)
            unchanged.append(grouping.name)
    if len(unchanged) == len(groupings):
        examples = ", ".join(_group_names(groupings[0], rows)[:20])
        raise UserError(f"There is no group {reference!r}. {groupings[0].name} has: {examples}.")
    if unchanged:
        logging.getLogger("fairvalue").info("These keep their own reference: %s.", ", ".join(unchanged))
    return updated


def _group_names(grouping: Grouping, rows: pl.DataFrame) -> list[str]:
    return rows.select(grouping.label).to_series().drop_nulls().unique().sort().to_list()
