"""The product in processes of its own, for what only a real process shows: kills, races, daemons."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

# Only a test that fails waits this long, so it is ample for a slow and busy machine.
PATIENCE_SECONDS = 300


@contextmanager
def running(*command, env=None, **options):
    """A process that, with its children, does not outlive the block."""
    process = subprocess.Popen(
        list(map(str, command)), env={**os.environ, **(env or {})}, start_new_session=True, **options
    )
    try:
        yield process
    finally:
        kill(process)


def fairvalue_process(home, *arguments, env=None, **options):
    environment = {"FAIRVALUE_HOME": str(home.folder), **(env or {})}
    return running(sys.executable, "-m", "fairvalue_assets", *arguments, env=environment, **options)


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def wait_for(condition, seconds=PATIENCE_SECONDS, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("the awaited state never came")
        time.sleep(pause)
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
