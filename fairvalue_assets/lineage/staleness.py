"""Whether a stored output is still what a run would make: for `show`, for planning runs, and for the UI."""

from collections.abc import Container, Iterator
from datetime import date
from functools import cached_property
from pathlib import Path

from fairvalue_assets.lineage.defaults import ATTACHMENTS, current_inputs, default_choices
from fairvalue_assets.lineage.finished import FinishedRuns
from fairvalue_assets.orchestration.code import CodeOnDisk
from fairvalue_assets.orchestration.objects import content_hash
from fairvalue_assets.orchestration.records import Ledger, Link, Record
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.sources.releases import known_release


class Staleness:
    """Compares records with what a run would build.

    Without a run, it takes the home's defaults, and whatever overrides each record was given.
    """

    def __init__(self, ledger: Ledger, run: Run | None = None, finished: FinishedRuns | None = None) -> None:
        self._ledger, self._run = ledger, run
        self._choices = run.choices if run else default_choices(ledger.home)
        self.finished = finished or FinishedRuns(ledger)
        self._code = CodeOnDisk()
        self._reasons: dict[int, str | None] = {}

    def reason(self, record: Record) -> str | None:
        """Return why the record is out of date, or None if it is current."""
        if record.event not in self._reasons:
            self._reasons[record.event] = self._change_upstream(record) or self._change_in_itself(record)
        return self._reasons[record.event]

    def _change_upstream(self, record: Record) -> str | None:
        """Return why an input is no longer the version that it read, or is out of date itself."""
        stacked = record.stacked_assets()
        for link in record.inputs:
            if link.own_rows and self._own_rows_have_changed(record, link):
                return f"its rows of {link.asset} have changed"
            if link.previous or (link.snapshot and link.asset in stacked):
                continue
            if parent := self._latest_of(link):
                if parent.version != link.version:
                    return f"{link.asset} has been rebuilt since"
                if reason := self.reason(parent):
                    return reason
        by_snapshot = {link.asset for link in record.inputs if link.snapshot} & stacked
        for asset in sorted(by_snapshot):
            if reason := self._change_in_snapshots(record, asset):
                return reason
        return None

    def _own_rows_have_changed(self, record: Record, link: Link) -> bool:
        latest = self._latest_of(link)
        if not latest or latest.event == link.event or latest.simulated != record.simulated:
            return False
        if not self._ledger.kept(latest):
            return False
        return content_hash(self._ledger.table(latest).filter(snapshot=record.snapshot)) != link.version

    def _latest_of(self, link: Link) -> Record | None:
        """Return the input's latest record. What an unfinished run has written since replaces nothing."""

        def can_replace(record: Record) -> bool:
            return record.event <= link.event or self.finished.includes(record)

        latest = self.finished.latest(link.asset, link.partition_key)
        if latest is None or can_replace(latest):
            return latest
        return next(filter(can_replace, self._ledger.records(link.asset, link.partition_key)), None)

    def _change_in_snapshots(self, record: Record, asset: str) -> str | None:
        """Return why an input that it read every snapshot of is no longer as it was."""
        links = [link for link in record.inputs if link.asset == asset]
        read = {link.snapshot: link.version for link in links}
        is_as_issued = asset in record.as_issued
        if not (self._has_read_the_newest(record, asset) and read.keys() <= self._snapshots):
            links = []
            for latest in self._ledger.latest_by_snapshot(asset, simulated=record.simulated):
                wanted = self._ledger.as_issued(latest) if is_as_issued else latest
                if read.pop(latest.snapshot, None) != wanted.version:
                    return f"snapshot {latest.snapshot} has been built since"
                links.append(latest.link())
            if read:
                return f"snapshot {next(iter(read))} is gone"
        # A run leaves other snapshots as they are, and what was issued stays as it was.
        return None if self._run or is_as_issued else self._stale_snapshot(links)

    def _stale_snapshot(self, links: list[Link]) -> str | None:
        """Return why one of these snapshots is stale. Of those with one recipe, the newest stands for all."""
        for link in {link.recipe or link.event: link for link in links}.values():
            if (snapshot := self._ledger.follow(link)) and (reason := self.reason(snapshot)):
                return f"its snapshot {link.snapshot} is stale, as {reason}"
        return None

    @cached_property
    def _snapshots(self) -> set[date]:
        return set(self._ledger.snapshots())

    def _has_read_the_newest(self, record: Record, asset: str) -> bool:
        """Return whether no snapshot of that input has been written since the record's step read them all."""
        newest = self.finished.newest.get(asset)
        if newest is None:
            return False
        return newest.run_id == record.run_id or any(link.event == newest.event for link in record.inputs)

    def _change_in_itself(self, record: Record) -> str | None:
        """Return which of its code, its choices or the files that it read has changed."""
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
        if record.origin == "data":
            changed = next(self._changed_attachments(record.choices.keys() - record.overrides), None)
            if changed:
                return f"the {ATTACHMENTS[changed].title} have changed"
        return None

    # Of local files only: looking at a result never waits for a network.
    @cached_property
    def _source_has_changed(self) -> bool:
        source = current_inputs(self._ledger.home).source
        return bool(source and Path(source).exists() and not known_release(self._ledger.home, source))

    def _changed_attachments(self, choices: Container[str]) -> Iterator[str]:
        """Yield the attachments among `choices` whose files are not as last archived."""
        home = self._ledger.home
        for name, kind in ATTACHMENTS.items():
            path = name in choices and current_inputs(home).path_of(name)
            if path and kind.exists(path) and not kind.known(home, path):
                yield name
