import signal
import subprocess
import sys

import pytest

from fairvalue_tests.processes import PATIENCE_SECONDS, running

ENDLESS_SWEEP = """
import os, signal, time
from fairvalue_assets.lineage.experiments.variations import build_all
from fairvalue_assets.orchestration.home import Home

class Endless:
    def build(self, folder):
        os.write(1, b"building\\n")
        time.sleep(3600)

signal.signal(signal.SIGINT, signal.default_int_handler)
build_all(Home.open(), [Endless(), Endless()], "Sweep")
"""


@pytest.mark.parametrize(
    "stop",
    [signal.SIGKILL, *(pytest.param(one, marks=pytest.mark.slow) for one in (signal.SIGTERM, signal.SIGINT))],
)
def test_workers_end_with_their_parent(home, stop):
    with running(sys.executable, "-c", ENDLESS_SWEEP, stdout=subprocess.PIPE) as parent:
        assert [parent.stdout.readline(), parent.stdout.readline()] == [b"building\n", b"building\n"]
        parent.send_signal(stop)
        # The workers share its output, which ends when the last of them does.
        parent.communicate(timeout=PATIENCE_SECONDS)
