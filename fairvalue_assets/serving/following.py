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
    _successes: int | None = None  # how many runs had succeeded at the last look
    _checked_at: float = 0

    def latest(self) -> ServedSnapshot:
        self._successes = self._count_successes()
        return ServedSnapshot.open(Ledger(self.ledger.home, self.ledger.experiment), self.snapshot)

    def follow(self, served: ServedSnapshot) -> ServedSnapshot:
        """Return what to serve from now on. New results replace the old ones whole."""
        try:
            if self._count_successes() != self._successes:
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

    def _count_successes(self) -> int:
        return self.ledger.home.instance.get_runs_count(dg.RunsFilter(statuses=[dg.DagsterRunStatus.SUCCESS]))


def warmed(served: ServedSnapshot) -> ServedSnapshot:
    """Return it with its tables read, so that the first request is quick, and no later run changes one."""
    served.about()
    served.history(served.directory.players["player_id"][0])
    for model in served.models:
        served.player(served.directory.players["player_id"][0], model)
    return served
