"""A second process that works ahead of a run, on its costliest assets.

Dagster runs one step at a time, and a third of a snapshot keeps to one core. The second process only fills
the memo. Every step still runs, and finds its work done, waits for it, or does it itself. So nothing depends
on that process: the run reports every fault, and ends it.
"""

import json
import os
import subprocess
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from threading import Lock

from fairvalue_assets.runs.costs import COSTS
from fairvalue_assets.runs.executor import on_cluster
from fairvalue_assets.sources.releases import load_release
from fairvalue_assets.store.run import Run

# With less work than this, the run would be over before a second process had imported its libraries.
_LEAST_APPEARANCES, _LEAST_COST = 300_000, 12
_MOST_APPEARANCES = 5_000_000  # beyond which threads fill the cores, and memory is what is scarce
_START = "from fairvalue_assets.experiments.variations import work_ahead; work_ahead()"
_working = Lock()  # one is enough: a command starts its own before its runs can


@contextmanager
def working_ahead(run: Run, assets: Collection[str], snapshots: Sequence[date]) -> Iterator[None]:
    costly = [name for name in COSTS if name in assets]
    if not (snapshots and _pays(run, costly) and _working.acquire(blocking=False)):
        yield
        return
    shared = {"assets": costly, "choices": run.choices, "simulated": run.simulated, "ahead": True}
    orders = json.dumps([shared | {"snapshot": str(day)} for day in snapshots])
    environment = {"FAIRVALUE_HOME": str(run.ledger.home.folder), "PYTHONPATH": os.pathsep.join(sys.path)}
    try:
        # The end of its input ends it, so it cannot outlive this process, however that dies.
        with subprocess.Popen(
            [sys.executable, "-P", "-c", _START],
            env=os.environ | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as process:
            print(orders, file=process.stdin, flush=True)
            try:
                yield
            finally:
                process.kill()
    finally:
        _working.release()


def _pays(run: Run, costly: Sequence[str]) -> bool:
    from joblib import cpu_count

    if run.force or on_cluster() or cpu_count() < 2 or sum(map(COSTS.__getitem__, costly)) < _LEAST_COST:
        return False
    appearances = load_release(run.ledger.home, run.choices["release"]).rows["appearances"]
    return _LEAST_APPEARANCES <= appearances <= _MOST_APPEARANCES
