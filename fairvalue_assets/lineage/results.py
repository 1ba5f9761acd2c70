"""The one reader of results outside a run. It decides which stored versions belong together."""

from collections.abc import Container, Iterator
from datetime import date
from functools import cached_property
from typing import Any, Self

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.fairness.attachment import CONTROLS, GROUPS, archived_groups
from fairvalue_assets.lineage.defaults import current_inputs
from fairvalue_assets.lineage.finished import FinishedRuns
from fairvalue_assets.lineage.ledgers import remembered_settings
from fairvalue_assets.lineage.lookup import newest_record
from fairvalue_assets.lineage.staleness import Staleness
from fairvalue_assets.orchestration.records import Ledger, Record
from fairvalue_assets.settings import Settings
from fairvalue_assets.sources.attachments import Attachment
from fairvalue_assets.sources.releases import Release, load_release


class Results:
    """One snapshot's tables, from runs that finished, under one release and one set of settings.

    It starts from one record and its ancestors. Any other table is the latest that agrees with all of those
    that it has given so far.
    """

    def __init__(
        self,
        ledger: Ledger,
        record: Record,
        finished: FinishedRuns | None = None,
        built_later: date | None = None,
    ) -> None:
        self.ledger, self.record = ledger, record
        self.finished = finished or FinishedRuns(ledger)
        self.built_later = built_later  # if no date was asked for, an older one that was built after this one
        self._tables: dict[str, pl.DataFrame | None] = {}

    @classmethod
    def open(cls, ledger: Ledger, asset: str, snapshot: date | None = None) -> Self:
        """Return the results around the asset's latest finished version, by default at its newest date."""
        finished = FinishedRuns(ledger)
        record, built_later = newest_record(ledger, asset, snapshot, finished.includes)
        return cls(ledger, record, finished, built_later)

    def table(self, asset: str) -> pl.DataFrame:
        """Return the asset's table, or raise a UserError if none goes with these results."""
        found = self.optional(asset)
        if found is None:
            raise UserError(
                f"No {asset} was built with this {self.record.asset}. "
                f"`fairvalue run --snapshot {self.record.snapshot}` builds both."
            )
        return found

    def optional(self, asset: str) -> pl.DataFrame | None:
        """Return the asset's table, or None if none goes with these results."""
        if asset not in self._tables:
            record = self.record_of(asset)
            self._tables[asset] = self.ledger.table(record) if record else None
        return self._tables[asset]

    def record_of(self, asset: str) -> Record | None:
        """Return the version of the asset that goes with these results, if there is one."""
        if asset not in self._records:
            lineages = (self.ledger.ancestors(record) for record in self._candidates(asset))
            agreeing = next(filter(self._agrees, lineages), {})
            self._records = agreeing | self._records
        return self._records.get(asset)

    def every_record(self, *, except_for: Container[str]) -> tuple[dict[str, Record], list[str]]:
        """Return each asset's version, and the assets that were built only on other data or settings.

        Tables that gather several snapshots belong to no one of them.
        """
        latest = (
            next(self._candidates(asset), None) for asset in self.finished.newest if asset not in except_for
        )
        own = [record for record in latest if record and not record.stacked_assets()]
        newest_first = sorted(own, key=lambda record: -record.event)
        left_out = [record.asset for record in newest_first if not self.record_of(record.asset)]
        return dict(sorted(self._records.items())), sorted(left_out)

    @property
    def choices(self) -> dict[str, Any]:
        """The release, the files and the settings that these results are on record as having."""
        return self._recorded_settings | self._choices_so_far()

    @cached_property
    def settings(self) -> Settings:
        """The settings on record. One that no built asset reads is the experiment's, or else the home's."""
        defaults = self.ledger.home.settings(remembered_settings(self.ledger))
        return defaults.model_copy(update=self._recorded_settings)

    @cached_property
    def release(self) -> Release:
        return load_release(self.ledger.home, self.record.choices["release"])

    def archived(self, name: str) -> pl.DataFrame:
        """Return a raw table of the release."""
        return self.ledger.home.objects.table(self.release.tables[name])

    def own_groups(self) -> pl.DataFrame | None:
        content_id = self._attached(GROUPS)
        return archived_groups(self.ledger.home, content_id) if content_id else None

    def own_controls(self) -> pl.DataFrame | None:
        content_id = self._attached(CONTROLS)
        return CONTROLS.table(self.ledger.home, content_id, "controls") if content_id else None

    def _attached(self, kind: Attachment) -> str | None:
        """Return the id of the files that these results were built with, or else of the home's."""
        built = self.record_of(kind.readers[0])
        return (built.choices if built else current_inputs(self.ledger.home).ids)[kind.name]

    def stale_because(self, *other_assets: str) -> str | None:
        """Return why the first record, or one of these assets, is no longer what a run would build."""
        staleness = Staleness(self.ledger, finished=self.finished)
        records = filter(None, [self.record, *map(self.record_of, other_assets)])
        return next(filter(None, map(staleness.reason, records)), None)

    @cached_property
    def _records(self) -> dict[str, Record]:
        return self.ledger.ancestors(self.record)

    @cached_property
    def _recorded_settings(self) -> dict[str, Any]:
        """The settings of every stage that was built with these results."""
        newest_first = sorted(self.finished.newest.values(), key=lambda record: -record.event)
        for record in newest_first:
            if record.origin == "setting":
                self.record_of(record.asset)  # which adds it to these results, if it agrees with them
        if "models" not in self._choices_so_far():
            self.record_of("oof_predictions")  # `models` has no table, and every model's assets lead here
        return {
            name: value for name, value in self._choices_so_far().items() if name in Settings.model_fields
        }

    def _candidates(self, asset: str) -> Iterator[Record]:
        """Yield the asset's finished records at this snapshot, newest first."""
        newest = self.finished.newest.get(asset)
        if newest and not newest.partition:
            snapshot = self.record.snapshot if newest.snapshot else None
            yield from self.finished.records(asset, snapshot)

    def _agrees(self, lineage: dict[str, Record]) -> bool:
        """Return whether each record is the version already given, or was built under the same choices."""
        choices = self._choices_so_far()
        return all(
            self._records[asset].version == record.version
            if asset in self._records
            else not record.differences(choices)
            for asset, record in lineage.items()
        )

    def _choices_so_far(self) -> dict[str, Any]:
        return {name: value for record in self._records.values() for name, value in record.choices.items()}
