"""A second process that works ahead of a run, on its costliest assets.

Dagster runs one step at a time, and a third of a snapshot keeps to one core. The second process only fills
the memo. Every step still runs, and finds its work done, waits for it, or does it itself. So nothing depends
on that process: the run reports every fault, and ends it.
"""

import json
import os
import subprocess
import sys
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, suppress
from datetime import date

from fairvalue_assets.runs.costs import COSTS
from fairvalue_assets.runs.executor import on_cluster
from fairvalue_assets.sources.releases import load_release
from fairvalue_assets.store.home import Home
from fairvalue_assets.store.run import Run

# With less work than this, the run would be over before a second process had imported its libraries.
_LEAST_APPEARANCES, _LEAST_COST = 300_000, 12
_MOST_APPEARANCES = 5_000_000  # beyond which threads fill the cores, and memory is what is scarce
_START = (
    "from fairvalue_assets.start_up import start_quickly; start_quickly(); "
    "from fairvalue_assets.experiments.variations import work_ahead; work_ahead()"
)


class SecondProcess(AbstractContextManager["SecondProcess"]):
    def __init__(self, home: Home) -> None:
        self._home = home
        self._process: subprocess.Popen[bytes] | None = None
        self._has_work = False

    def start(self) -> None:
        """Called early, it lets the libraries load while the release is read."""
        from joblib import cpu_count

        if self._process or on_cluster() or cpu_count() < 2:
            return
        # The end of its input ends it, so it cannot outlive this process, however that dies.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],
            bufsize=0,
            env=os.environ
            | {"FAIRVALUE_HOME": str(self._home.folder), "PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def work_on(self, run: Run, assets: Collection[str], snapshots: Sequence[date]) -> None:
        """After what it has been given already, and only where that pays."""
        costly = [name for name in COSTS if name in assets]
        if _pays(run, costly):
            self.start()
            self._has_work = True
        elif not self._has_work:
            self.stop()
        shared = {"assets": costly, "choices": run.choices, "simulated": run.simulated, "ahead": True}
        if self._process and self._process.stdin:
            with suppress(OSError):  # it has died
                for day in snapshots:
                    self._process.stdin.write(json.dumps(shared | {"snapshot": str(day)}).encode() + b"\n")

    def stop(self) -> None:
        if self._process:
            with self._process:
                self._process.kill()
            self._process = None

    def __exit__(self, *_: object) -> None:
        self.stop()


def _pays(run: Run, costly: Sequence[str]) -> bool:
    if run.force or sum(map(COSTS.__getitem__, costly)) < _LEAST_COST:
        return False
    appearances = load_release(run.ledger.home, run.choices["release"]).rows["appearances"]
    return _LEAST_APPEARANCES <= appearances <= _MOST_APPEARANCES
