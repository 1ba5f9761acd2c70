"""The results of the last run that finished, for a server that outlives many runs."""

from dataclasses import dataclass
from datetime import date

import dagster as dg

from fairvalue_assets.errors import UserError
from fairvalue_assets.estimates.served_snapshot import ServedSnapshot
from fairvalue_assets.estimates.served_tables import ServedTables
from fairvalue_assets.lineage.lookup import find_record
from fairvalue_assets.store.records import Ledger, Record

_SUCCESS = [dg.DagsterRunStatus.SUCCESS]


@dataclass
class FinishedRuns:
    ledger: Ledger
    snapshot: date | None = None
    _seen: int | None = None  # how many had succeeded at the last look

    def latest(self) -> ServedSnapshot:
        self._seen = self._count()
        find_record(self.ledger, "served_models", self.snapshot)  # it says what is missing
        record = next(filter(self._is_finished, self.ledger.records("served_models", self.snapshot)), None)
        if record is None:
            raise UserError(
                "No run that built the served models has finished. `fairvalue run` completes one."
            )
        return ServedSnapshot(ServedTables(self.ledger, record))

    def newer(self) -> ServedSnapshot | None:
        """The latest again, if any run has succeeded since: it may have added tables to the same models."""
        return None if self._count() == self._seen else self.latest()

    def _count(self) -> int:
        return self.ledger.home.instance.get_runs_count(dg.RunsFilter(statuses=_SUCCESS))

    def _is_finished(self, record: Record) -> bool:
        """Its run succeeded, or a later run of its snapshot did, as one does that goes on from a failure."""
        instance = self.ledger.home.instance
        if instance.get_runs_count(dg.RunsFilter([record.run_id], statuses=_SUCCESS)):
            return True
        later = dg.RunsFilter(
            statuses=_SUCCESS, tags={"dagster/partition": str(record.snapshot)}, created_after=record.time
        )
        return any(
            run.tags.get("fairvalue/experiment") == record.experiment for run in instance.get_runs(later)
        )
