"""What each materialisation says about itself, and how to find it in Dagster's event log."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import polars as pl
from pydantic import BaseModel

from fairvalue_assets.errors import UserError
from fairvalue_assets.orchestration.code import Code
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.objects import TABLE

if TYPE_CHECKING:
    import dagster as dg

LINEAGE = "lineage"
SNAPSHOTS = "snapshot"
EXPERIMENTS = "experiments"  # the first part of their assets' keys
PARTITION_TAG, EXPERIMENT_TAG = "dagster/partition", "fairvalue/experiment"  # of a run

# Data and settings are where a change starts; everything else is derived from them.
Origin = Literal["data", "setting", "derived"]
Numbers = Mapping[str, float | int | str | None]


class Verdict(BaseModel):
    """The result of one check."""

    passed: bool
    message: str = ""


class Output(BaseModel):
    """A stored table or document, and what was said of it when it was made."""

    version: str
    suffix: str = TABLE
    key_columns: list[str] = []
    numbers: Numbers = {}
    checks: dict[str, Verdict] = {}


class Place(BaseModel):
    """An asset, and which of its partitions."""

    asset: str
    snapshot: date | None
    partition: str | None = None  # of a user's asset that is partitioned by something else
    experiment: str | None = None

    @property
    def partition_key(self) -> str | None:
        return str(self.snapshot) if self.snapshot else self.partition


class Link(Place):
    """The materialisation that a step really read."""

    version: str
    event: int
    recipe: str = ""  # its record's
    previous: bool = False  # an input's version before the current one, which is read for comparison
    own_rows: bool = False  # of a table that spans snapshots, `version` has those of the reader's date alone


class Record(Output, Place):
    """What one materialisation says of itself: its version, code, choices and inputs."""

    run_id: str
    reused: bool = False
    origin: Origin = "derived"
    reads_snapshot: bool = False
    code: Code
    # A hash of all that can make it stale: the code, default choices and undated tables behind it.
    recipe: str = ""
    inputs: list[Link]
    stacks: list[str] | None = None  # the inputs that it read every partition of; see `stacked_assets`
    as_issued: list[str] = []  # those of them that it read as `Ledger.as_issued` gives them
    choices: dict[str, Any]  # the release and settings that it descends from
    overrides: list[str]  # those of them that its run was given, against the home's defaults
    simulated: bool
    event: int = sys.maxsize  # its place in the log; after everything, until it is written there
    time: datetime | None = None

    def differences(self, choices: Mapping[str, Any]) -> list[str]:
        """Return the names of the choices that it was built with another value of."""
        return [name for name, value in self.choices.items() if choices.get(name, value) != value]

    def stacked_assets(self) -> set[str]:
        """Return the inputs that it read every partition of. By default, an asset without a date does so."""
        if self.stacks is not None:
            return set(self.stacks)
        return {link.asset for link in self.inputs if link.snapshot and not self.snapshot}

    def link(self, *, previous: bool = False, own_rows: bool = False) -> Link:
        """Return the link by which a reader's record names this one as an input."""
        return Link(
            asset=self.asset,
            snapshot=self.snapshot,
            partition=self.partition,
            version=self.version,
            event=self.event,
            recipe=self.recipe,
            previous=previous,
            own_rows=own_rows,
            experiment=self.experiment,
        )


@dataclass(frozen=True)
class Ledger:
    """Reads the records of the main results, or of one experiment, from Dagster's event log."""

    home: Home
    experiment: str | None = None
    # An event never changes and is slow to fetch, so links lead to those that have been read already.
    _read: dict[tuple[int, str], Record] = field(default_factory=dict, compare=False, repr=False)

    def of(self, found: Record | Link) -> "Ledger":
        """Return the ledger that a record or a link belongs to."""
        return replace(self, experiment=found.experiment)

    def key(self, asset: str) -> "dg.AssetKey":
        import dagster as dg

        return dg.AssetKey([*prefix_of(self.experiment), *asset.split("/")])

    def snapshots(self) -> list[date]:
        """Return the dates that are partitions, oldest first, whether or not they have been built."""
        return sorted(date.fromisoformat(key) for key in self._partitions() if is_date(key))

    def add_snapshot(self, snapshot: date) -> None:
        if snapshot.isoformat() not in self._partitions():
            self.home.instance.add_dynamic_partitions(SNAPSHOTS, [snapshot.isoformat()])

    def drop_snapshot(self, snapshot: date) -> None:
        self.home.instance.delete_dynamic_partition(SNAPSHOTS, snapshot.isoformat())

    def newest(self) -> dict[str, Record]:
        """Return each built asset's last record, of whichever snapshot, in one query."""
        from fairvalue_assets.orchestration.dagster_internals import last_materializations

        found = {}
        for event in last_materializations(self.home.instance):
            experiment, asset = split_key(event.asset_key)  # type: ignore[arg-type]
            # The last event has no record if it was reported by hand, or its asset was left out.
            if experiment == self.experiment and (record := self._parse(event) or self.latest(asset)):
                found[asset] = record
        return found

    def assets(self) -> list[str]:
        return sorted(self.newest())

    def records(
        self, asset: str, partition: date | str | None = None, *, ascending: bool = False
    ) -> Iterator[Record]:
        """Yield an asset's records, newest first unless `ascending`. Without a partition, those of all."""
        partitions = [str(partition)] if partition else None
        cursor, page_size = None, 1  # most callers want the first alone
        while True:
            page = self._fetch(asset, page_size, cursor, ascending=ascending, asset_partitions=partitions)
            yield from filter(None, map(self._parse, page.records))
            if not page.has_more:
                return
            cursor, page_size = page.cursor, 20

    def latest(self, asset: str, partition: date | str | None = None) -> Record | None:
        return next(self.records(asset, partition), None)

    def latest_by_snapshot(self, asset: str, *, simulated: bool) -> list[Record]:
        """Return each snapshot's latest record that is still stored, oldest first: real or simulated ones."""
        found: dict[str | None, Record] = {}
        wanted, cursor = [str(day) for day in self.snapshots()], None
        while wanted:  # a query for each snapshot would be slow in a home of many
            page = self._fetch(asset, len(wanted), cursor, asset_partitions=wanted)
            for record in filter(None, map(self._parse, page.records)):
                if record.simulated == simulated:
                    found.setdefault(record.partition_key, record)
            wanted, cursor = [day for day in wanted if day not in found and page.has_more], page.cursor
        return [record for record in sorted(found.values(), key=attrgetter("snapshot")) if self.kept(record)]

    def as_issued(self, latest: Record) -> Record:
        """Return its snapshot's last stored version on the release that the snapshot was first built on."""
        records = self.records(latest.asset, latest.snapshot, ascending=True)
        stored = (record for record in records if record.simulated == latest.simulated and self.kept(record))
        for _, on_first_release in groupby(stored, key=lambda record: record.choices["release"]):
            return list(on_first_release)[-1]
        return latest

    def latest_by_partition(self, asset: str) -> list[Record]:
        """Return the latest record of each partition of a user's own, in the order of their keys."""
        oldest_first = reversed(list(self.records(asset)))
        latest = {record.partition: record for record in oldest_first if record.partition}
        return [latest[key] for key in sorted(latest)]

    def previous(self, record: Record) -> Record | None:
        """Return the last version before this one that differs from it."""
        return next((old for old in self.before(record) if old.version != record.version), None)

    def before(self, record: Record) -> Iterator[Record]:
        """Yield the asset's earlier records in that partition, newest first, and simulated only if it is."""
        records = self.of(record).records(record.asset, record.partition_key)
        earlier = (old for old in records if old.event < record.event)
        return (old for old in earlier if old.simulated == record.simulated)

    def follow(self, link: Link) -> Record | None:
        """Return the record behind a link, unless its run has been deleted."""
        if known := self._read.get((link.event, link.version)):
            return known
        found = self.of(link)._fetch(link.asset, 1, None, storage_ids=[link.event]).records
        record = self._parse(found[0]) if found else None
        return record if record and record.version == link.version else None  # a deleted event's id is reused

    def ancestors(self, *records: Record) -> dict[str, Record]:
        """Return, by asset, these records and the very versions that they descend from, at their own date."""
        found = {record.asset: record for record in records}
        dates = {record.snapshot for record in records if record.snapshot}
        pending = [link for record in records for link in record.inputs]
        while pending:
            link = pending.pop(0)
            is_of_another_date = link.snapshot and dates and link.snapshot not in dates
            if link.asset in found or link.previous or is_of_another_date:
                continue
            if parent := self.follow(link):
                found[link.asset] = parent
                pending += parent.inputs
        return found

    def path(self, output: Output) -> Path:
        return self.home.objects.path(output.version, output.suffix)

    def kept(self, output: Output) -> bool:
        """Return whether its file is there, and undamaged."""
        return self.home.objects.intact(output.version, output.suffix)

    def table(self, output: Output | Link) -> pl.DataFrame:
        return self.home.objects.table(output.version)

    def _partitions(self) -> list[str]:
        return list(self.home.instance.get_dynamic_partitions(SNAPSHOTS))

    def _fetch(
        self, asset: str, limit: int, cursor: str | None, *, ascending: bool = False, **filters: Any
    ) -> Any:
        import dagster as dg

        wanted = dg.AssetRecordsFilter(asset_key=self.key(asset), **filters)
        return self.home.instance.fetch_materializations(
            wanted, limit=limit, cursor=cursor, ascending=ascending
        )

    def _parse(self, event: Any) -> Record | None:
        """Return an event's record, or None for one that a user reported by hand, with no stored output."""
        if not (entry := event.asset_materialization.metadata.get(LINEAGE)):
            return None
        time = datetime.fromtimestamp(event.timestamp, UTC)
        record = Record(**{**entry.value, "event": event.storage_id, "time": time})
        self._read[record.event, record.version] = record
        return record


def prefix_of(experiment: str | None) -> list[str]:
    """Return what the keys of an experiment's assets begin with."""
    return [EXPERIMENTS, experiment] if experiment else []


def split_key(key: "dg.AssetKey") -> tuple[str | None, str]:
    """Return the experiment that a key belongs to, if any, and the asset's name."""
    if len(key.path) > 2 and key.path[0] == EXPERIMENTS:
        _, experiment, *name = key.path
        return experiment, "/".join(name)
    return None, key.to_user_string()


def parse_snapshot(key: str) -> date:
    if not is_date(key):
        raise UserError(f"The partition {key!r} is not a snapshot date. Name partitions like 2024-06-12.")
    return date.fromisoformat(key)


def is_date(key: str) -> bool:
    """Return whether it is a date such as 2024-06-12. The UI accepts any text as a partition's name."""
    try:
        return date.fromisoformat(key).isoformat() == key
    except ValueError:
        return False
