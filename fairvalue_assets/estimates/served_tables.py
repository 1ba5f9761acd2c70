"""One consistent set of stored tables: a version of the served models, and what was built with it."""

from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.sources.releases import load_release
from fairvalue_assets.store.records import Ledger, Link, Record


@dataclass(frozen=True)
class ServedTables:
    ledger: Ledger
    record: Record  # of served_models
    _tables: dict[str, pl.DataFrame | None] = field(default_factory=dict)
    _agreed: dict[int, bool] = field(default_factory=dict)  # by event

    def table(self, asset: str) -> pl.DataFrame:
        if (found := self.optional(asset)) is None:
            raise UserError(f"No {asset} was built with the served models. `fairvalue run` builds both.")
        return found

    def archived(self, name: str) -> pl.DataFrame:
        """A raw table of the release that the served models descend from."""
        home = self.ledger.home
        return home.objects.table(load_release(home, self.record.choices["release"]).tables[name])

    def optional(self, asset: str) -> pl.DataFrame | None:
        if asset not in self._tables:
            record = self.record_of(asset)
            self._tables[asset] = self.ledger.table(record) if record else None
        return self._tables[asset]

    def record_of(self, asset: str) -> Record | None:
        """The version that the served models descend from, or else one with the same ancestors."""
        return self._lineage.get(asset) or next(filter(self._agrees, self.ledger.records(asset)), None)

    @cached_property
    def _lineage(self) -> dict[str, Record]:
        return self.ledger.ancestors(self.record)

    def _agrees(self, record: Record) -> bool:
        if ours := self._lineage.get(record.asset):
            return ours.version == record.version
        if record.snapshot not in (None, self.record.snapshot):
            return False
        return all(
            self.record.choices.get(name, value) == value for name, value in record.choices.items()
        ) and all(self._leads_to_ours(link) for link in record.inputs if not link.previous)

    def _leads_to_ours(self, link: Link) -> bool:
        """Reading a record is slow, and many links lead to the same one."""
        if ours := self._lineage.get(link.asset):
            return ours.version == link.version
        if link.event not in self._agreed:
            parent = self.ledger.follow(link)
            self._agreed[link.event] = parent is not None and self._agrees(parent)
        return self._agreed[link.event]
