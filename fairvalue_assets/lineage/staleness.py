"""Whether a stored output is still what a run would make: for `show`, for planning runs, and for the UI."""

from collections.abc import Container, Iterator
from functools import cached_property
from pathlib import Path

from fairvalue_assets.lineage.defaults import ATTACHMENTS, current_inputs, default_choices
from fairvalue_assets.lineage.finished import FinishedRuns
from fairvalue_assets.orchestration.code import CodeOnDisk
from fairvalue_assets.orchestration.records import Ledger, Link, Record
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.sources.releases import known_release


class Staleness:
    """Against a run; without one, against the home's defaults under the overrides that a record was given."""

    def __init__(self, ledger: Ledger, run: Run | None = None, finished: FinishedRuns | None = None) -> None:
        self._ledger, self._run = ledger, run
        self._choices = run.choices if run else default_choices(ledger.home)
        self.finished = finished or FinishedRuns(ledger)
        self._code = CodeOnDisk()
        self._reasons: dict[int, str | None] = {}

    def reason(self, record: Record) -> str | None:
        """Why the record is out of date, or None."""
        if record.event not in self._reasons:
            self._reasons[record.event] = self._upstream(record) or self._own(record)
        return self._reasons[record.event]

    def _upstream(self, record: Record) -> str | None:
        stacked = record.stacked_assets()
        for link in record.inputs:
            if link.previous or (link.snapshot and link.asset in stacked):
                continue
            if parent := self._successor(link):
                if parent.version != link.version:
                    return f"{link.asset} has been rebuilt since"
                if reason := self.reason(parent):
                    return reason
        by_snapshot = {link.asset for link in record.inputs if link.snapshot} & stacked
        return next(filter(None, (self._stacked(record, asset) for asset in sorted(by_snapshot))), None)

    def _successor(self, link: Link) -> Record | None:
        """Return the input's latest record. What an unfinished run has written since replaces nothing."""

        def counts(record: Record) -> bool:
            return record.event <= link.event or self.finished.made(record)

        latest = self.finished.latest(link.asset, link.partition_key)
        if latest is None or counts(latest):
            return latest
        return next(filter(counts, self._ledger.records(link.asset, link.partition_key)), None)

    def _stacked(self, record: Record, asset: str) -> str | None:
        read = {link.snapshot: link.version for link in record.inputs if link.asset == asset}
        for latest in self._ledger.latest_by_snapshot(asset, simulated=record.simulated):
            if read.pop(latest.snapshot, None) != latest.version:
                return f"snapshot {latest.snapshot} has been built since"
            if not self._run and (reason := self.reason(latest)):  # a run leaves other snapshots as they are
                return f"its snapshot {latest.snapshot} is stale, as {reason}"
        return next((f"snapshot {day} is gone" for day in read), None)

    def _own(self, record: Record) -> str | None:
        if change := self._code.change_in(record.code):
            return change.replace("its code", f"the code of {record.asset}")
        for name in record.differences(self._choices):
            if self._run or name not in record.overrides:
                return f"the home's {name} is now {self._choices[name]}"
        if self._run:
            same = set(record.overrides) == record.choices.keys() & self._run.overrides
            return None if same else "an override has become the home's default, or the reverse"
        if record.asset == "release" and "release" not in record.overrides and self._source_has_changed:
            return "the source's files have changed"
        read = record.choices.keys() - record.overrides if record.origin == "data" else ()
        return next((f"the {ATTACHMENTS[name].title} have changed" for name in self._changed(read)), None)

    # Of local files only: looking at a result never waits for a network.
    @cached_property
    def _source_has_changed(self) -> bool:
        source = current_inputs(self._ledger.home).source
        return bool(source and Path(source).exists() and not known_release(self._ledger.home, source))

    def _changed(self, choices: Container[str]) -> Iterator[str]:
        """Those of the attachments among `choices` whose files are not as last archived."""
        home = self._ledger.home
        for name, kind in ATTACHMENTS.items():
            path = name in choices and current_inputs(home).path_of(name)
            if path and Path(path).exists() and not kind.known(home, Path(path)):
                yield name
