"""One run's view of the home: the stored versions that it reads, and the records that it leaves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice
from typing import Any

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.orchestration.code import Code
from fairvalue_assets.orchestration.objects import digest
from fairvalue_assets.orchestration.records import Ledger, Output, Record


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
    partition: str | None = None  # in place of a snapshot, for a user's asset with other partitions

    def find(self, asset: str, *, partitioned: bool) -> list[Record]:
        """Return the newest record made with this run's release and settings, as a list of one or none.

        A run without a partition gets one record for each built partition of a partitioned asset.
        """
        if partitioned and not self._partition_key:
            by_snapshot = self.ledger.latest_by_snapshot(asset, simulated=self.simulated)
            return by_snapshot or self.ledger.latest_by_partition(asset)
        records = self.ledger.records(asset, self._partition_key if partitioned else None)
        # Another run that is in flight may have written newer ones, under other choices.
        matching = (record for record in records if not record.differences(self.choices))
        return list(islice(matching, 1))

    def require(self, asset: str, *, partitioned: bool) -> list[Record]:
        """Return what `find` does, or raise a UserError that says what to build."""
        if found := self.find(asset, partitioned=partitioned):
            return found
        latest = self.ledger.latest(asset, self._partition_key if partitioned else None)
        differing = latest.differences(self.choices) if latest else []
        if differing:
            problem = f"was built with another {', '.join(differing)}"
        elif partitioned and self._partition_key:
            problem = f"has not been built for {self._partition_key}"
        else:
            problem = "has not been built"
        raise UserError(
            f"{asset} {problem}. Materialise {asset} and its upstream assets with this run's settings."
        )

    def of_newest_snapshot(self, record: Record) -> Record:
        """Return the same asset at the newest date that has it, if it is kept by date."""
        newer_dates = [day for day in self.ledger.snapshots() if record.snapshot and day > record.snapshot]
        for day in reversed(newer_dates):
            if found := replace(self, snapshot=day).find(record.asset, partitioned=True):
                return found[0]
        return record

    def stacked(self, records: Sequence[Record]) -> pl.DataFrame:
        """Return several partitions' tables as one, with a column that says which each row is from.

        It is `snapshot`. For other partitions, or if the table has a `snapshot` already, it is `partition`.
        """
        tables = []
        for record in records:
            table = self.ledger.table(record)
            if record.snapshot and "snapshot" not in table:
                tables.append(table.with_columns(snapshot=record.snapshot))
            else:
                tables.append(table.with_columns(partition=pl.lit(record.partition_key)))
        return pl.concat(tables, how="diagonal_relaxed", rechunk=True) if tables else pl.DataFrame()

    def own_rows(self, record: Record) -> Record:
        """Return a table that spans the snapshots, narrowed to the rows of this one."""
        rows = self.ledger.table(record).filter(snapshot=self.snapshot)
        return record.model_copy(update={"version": self.ledger.home.objects.put_table(rows)})

    def record(self, output: Output, parents: Sequence[Record], reads: Sequence[str], **facts: Any) -> Record:
        """Return the record of a new output. `facts` are its other fields.

        Its choices are those that it `reads`, and those of its parents. A parent that it reads every
        partition of passes on none, since each partition has its own.
        """
        stacks = facts.get("stacks")
        if stacks is None:
            stacks = [parent.asset for parent in parents if parent.snapshot and not self.snapshot]
        inherited = (parent.choices for parent in parents if parent.asset not in stacks)
        names = sorted(set(reads).union(*inherited))
        defaults = {name: self.choices[name] for name in names if name not in self.overrides}
        return Record(
            **output.model_dump(include=set(Output.model_fields)),
            snapshot=self.snapshot,
            partition=self.partition,
            run_id=self.id,
            recipe=_recipe(facts["code"], defaults, parents),
            experiment=self.ledger.experiment,
            choices={name: self.choices[name] for name in names},
            overrides=[name for name in names if name in self.overrides],
            **facts,
        )

    @property
    def _partition_key(self) -> date | str | None:
        return self.snapshot or self.partition


def _recipe(code: Code, defaults: Mapping[str, Any], parents: Sequence[Record]) -> str:
    """Return a record's `recipe`, or nothing if a parent has none."""
    if not all(parent.recipe for parent in parents):
        return ""
    behind = {(parent.recipe, "" if parent.snapshot else parent.version) for parent in parents}
    return digest([code.version, defaults, sorted(behind)])
