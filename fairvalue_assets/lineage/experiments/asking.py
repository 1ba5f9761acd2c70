"""Asking the audit a user's own question in each cell of a sweep."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.fairness.attachment import GROUPS, archived_groups
from fairvalue_assets.fairness.question import Question
from fairvalue_assets.fairness.stored_audit import StoredAudit
from fairvalue_assets.formatting import interval_numbers
from fairvalue_assets.lineage.experiments.variations import Variation
from fairvalue_assets.orchestration.calculation import left_out_by
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Record
from fairvalue_assets.settings import Settings
from fairvalue_assets.sources.reader import column_name

NEEDED = "panel_residuals"  # it descends from every fitted table that a question reads
_MOST_PREMIUMS = 12


@dataclass(frozen=True)
class _CellResults:
    """One cell's tables, out of the memo, as the audit reads them."""

    home: Home
    cell: Variation
    _built: dict[str, Record] = field(default_factory=dict)

    @property
    def record(self) -> Record:
        return self.cell.record("oof_predictions", self.home, self._built)

    @property
    def settings(self) -> Settings:
        return Settings(**{name: self.cell.choices[name] for name in Settings.model_fields})

    def table(self, asset: str) -> pl.DataFrame:
        return self.home.objects.table(self.cell.record(asset, self.home, self._built).version)

    def optional(self, asset: str) -> pl.DataFrame | None:
        return None if asset in left_out_by(self.settings.models) else self.table(asset)

    def own_groups(self) -> pl.DataFrame | None:
        content_id = self.cell.choices[GROUPS.name]
        return archived_groups(self.home, content_id) if content_id else None

    def own_controls(self) -> None:
        """Only a decomposition takes a run's controls, and a sweep asks for none."""


def premiums_in(home: Home, cell: Variation, question: Question) -> dict[str, Any]:
    """Return the cell's adjusted premium for each group that is asked about, with its interval."""
    gaps = StoredAudit(_CellResults(home, cell)).ask(question).table(by_stratum=False)
    premiums = gaps.filter(measure="adjusted_premium").drop_nulls("estimate")
    if premiums.is_empty():
        raise UserError(gaps["reason"][0])
    if premiums.height > _MOST_PREMIUMS:
        raise UserError(f"That is {premiums.height} premiums, and a sweep shows {_MOST_PREMIUMS}. Give --by.")
    numbers: dict[str, Any] = {}
    for row in premiums.to_dicts():
        name = column_name(f"premium {row['grouping']} {row['group']} v {row['reference']}")
        numbers |= interval_numbers(name, row)
    return numbers


@contextmanager
def each_note_once() -> Iterator[None]:
    """Every cell reads the same files, and would say the same of them."""
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        message = record.getMessage()
        is_repeat = message in said
        said.add(message)
        return not is_repeat

    log = logging.getLogger("fairvalue")
    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)
