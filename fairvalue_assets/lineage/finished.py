"""Which records come from runs that finished. One that failed or was killed leaves only some tables."""

from collections.abc import Iterable, Iterator
from datetime import date
from functools import cached_property

from fairvalue_assets.orchestration.records import Ledger, Record


class FinishedRuns:
    """Tells whether a record is from a finished run. It caches the log, so make another to see later runs."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._succeeded: dict[str, bool] = {}  # by run
        self._latest: dict[tuple[str, str | None], Record | None] = {}  # by asset and partition
        self._runs_behind: dict[date | None, list[tuple[Record, set[str]]]] = {}  # by snapshot

    @cached_property
    def newest(self) -> dict[str, Record]:
        """Each asset's last record, finished or not."""
        return self._ledger.newest()

    def latest(self, asset: str, partition: date | str | None) -> Record | None:
        """Return the asset's last record in that partition, finished or not."""
        newest = self.newest.get(asset)
        key = str(partition) if partition else None
        if newest is None or newest.partition_key == key:
            return newest
        if (asset, key) not in self._latest:
            self._latest[asset, key] = self._ledger.latest(asset, partition)
        return self._latest[asset, key]

    def records(self, asset: str, partition: date | str | None) -> Iterator[Record]:
        """Yield the asset's finished records in that partition, newest first."""
        if latest := self.latest(asset, partition):
            if self.includes(latest):
                yield latest
            earlier = (one for one in self._ledger.records(asset, partition) if one.event < latest.event)
            yield from filter(self.includes, earlier)

    def last(self, asset: str, partition: date | str | None) -> Record | None:
        """Return the asset's last finished record in that partition."""
        return next(self.records(asset, partition), None)

    def last_of_each(self, assets: Iterable[str]) -> dict[str, Record]:
        """Return the last finished record, of whichever partition, of each asset that has one."""
        return {asset: record for asset in assets if (record := self.last(asset, None))}

    def includes(self, record: Record) -> bool:
        """Return whether the record's run succeeded, or a run that succeeded went on from it.

        To go on from it is to build on that run's tables, under every choice that this record rests on.
        """
        if self._run_succeeded(record.run_id):
            return True
        return any(
            record.run_id in runs and record.choices.items() <= later.choices.items()
            for later, runs in self._finished_at(record.snapshot)
        )

    def _run_succeeded(self, run_id: str) -> bool:
        if run_id not in self._succeeded:
            run = self._ledger.home.instance.get_run_by_id(run_id)
            self._succeeded[run_id] = run is None or run.is_success  # a sweep's table has no run
        return self._succeeded[run_id]

    def _finished_at(self, snapshot: date | None) -> list[tuple[Record, set[str]]]:
        """Return each asset's last record from a run that succeeded, with the runs that it descends from."""
        if snapshot not in self._runs_behind:
            found = []
            for asset, newest in self.newest.items():
                records = self._ledger.records(asset, snapshot if newest.snapshot else None)
                if last := next((one for one in records if self._run_succeeded(one.run_id)), None):
                    found.append((last, {one.run_id for one in self._ledger.ancestors(last).values()}))
            self._runs_behind[snapshot] = found
        return self._runs_behind[snapshot]
