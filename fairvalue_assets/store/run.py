"""One run's view of the home: the stored versions that it reads, and the records that it leaves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice
from typing import Any

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.store.records import Ledger, Output, Record


@dataclass(frozen=True)
class Run:
    """One run at one snapshot. An asset that takes it must list in `choices` what it looks up there."""

    ledger: Ledger
    id: str
    snapshot: date | None
    choices: Mapping[str, Any]  # every setting, and the ids of the archived inputs
    overrides: Sequence[str] = ()
    simulated: bool = False
    force: bool = False
    ahead: bool = False  # whether this is the second process of a run, which leaves no records

    def find(self, asset: str, *, partitioned: bool) -> list[Record]:
        """The newest version made with this run's release and settings, whatever other runs are in flight.

        A run without a snapshot gets one record for each snapshot of a partitioned asset.
        """
        if partitioned and not self.snapshot:
            return self.ledger.latest_by_snapshot(asset, simulated=self.simulated)
        records = self.ledger.records(asset, self.snapshot if partitioned else None)
        return list(islice((record for record in records if not record.differences(self.choices)), 1))

    def require(self, asset: str, *, partitioned: bool) -> list[Record]:
        if found := self.find(asset, partitioned=partitioned):
            return found
        latest = self.ledger.latest(asset, self.snapshot if partitioned else None)
        differing = latest.differences(self.choices) if latest else []
        problem = f"was built with another {', '.join(differing)}" if differing else "has not been built"
        raise UserError(
            f"{asset} {problem}. Materialise {asset} and its upstream assets with this run's settings."
        )

    def table(self, records: Sequence[Record]) -> pl.DataFrame:
        return pl.concat(map(self.ledger.table, records), how="diagonal_relaxed", rechunk=True)

    def record(self, output: Output, parents: Sequence[Record], reads: Sequence[str], **facts: Any) -> Record:
        """It descends from the choices that it `reads`, and from its parents', unless it stacks snapshots."""
        inherited = (parent.choices for parent in parents if self.snapshot or not parent.snapshot)
        names = sorted(set(reads).union(*inherited))
        return Record(
            **output.model_dump(include=set(Output.model_fields)),
            snapshot=self.snapshot,
            run_id=self.id,
            experiment=self.ledger.experiment,
            choices={name: self.choices[name] for name in names},
            overrides=[name for name in names if name in self.overrides],
            **facts,
        )
