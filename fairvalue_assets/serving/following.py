"""Keeping a server, which outlives many runs, on the newest finished results."""

import logging
import time
from dataclasses import dataclass
from datetime import date

import dagster as dg

from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.lookup import label
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.serving.served_snapshot import ServedSnapshot

_SECONDS_BETWEEN_STALENESS_CHECKS = 3
log = logging.getLogger("fairvalue")


@dataclass
class Follower:
    ledger: Ledger
    snapshot: date | None = None
    _seen_success: str | None = None  # the run that had succeeded last, at the last look
    _checked_at: float = 0

    def latest(self) -> ServedSnapshot:
        """Return the newest finished results."""
        self._seen_success = self._last_success()
        return ServedSnapshot.open(Ledger(self.ledger.home, self.ledger.experiment), self.snapshot)

    def follow(self, served: ServedSnapshot) -> ServedSnapshot:
        """Return what to serve from now on. New results replace the old ones whole."""
        try:
            if self._last_success() != self._seen_success:
                newer = warmed(self.latest())  # even for the same models, as the run may have added tables
                if newer.origin.run != served.origin.run:
                    log.info("Now serving %s.", label(newer.results.record))
                return newer
            self._update_origin(served)
        except Exception as error:  # noqa: BLE001  (whatever is wrong with new results, the old still serve)
            log.warning("Still serving run %s: %s", served.origin.run, error)
        return served

    def _update_origin(self, served: ServedSnapshot) -> None:
        if time.monotonic() - self._checked_at < _SECONDS_BETWEEN_STALENESS_CHECKS:
            return
        self._checked_at = time.monotonic()
        try:
            served.origin = served.origin_now()
        except UserError as error:  # settings.toml may be halfway through an edit
            served.origin = served.origin.model_copy(update={"stale": str(error)})

    def _last_success(self) -> str | None:
        """Return the id of the run that succeeded last."""
        successes = dg.RunsFilter(statuses=[dg.DagsterRunStatus.SUCCESS])
        found = self.ledger.home.instance.get_run_records(successes, limit=1, order_by="update_timestamp")
        return found[0].dagster_run.run_id if found else None


def warmed(served: ServedSnapshot) -> ServedSnapshot:
    """Return it with its tables read, so that the first request is quick, and no later run changes one."""
    served.about()
    served.history(served.directory.players["player_id"][0])
    for model in served.models:
        served.player(served.directory.players["player_id"][0], model)
    return served
