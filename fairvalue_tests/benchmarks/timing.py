"""Time and peak memory, each measured in a process of its own, on Linux."""

import os
import re
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

# A process inherits its parent's peak memory, so a small one starts it and watches. 0.2.0 has a second
# process, so the two are added up as they go.
_WATCH = """
import contextlib, pathlib, resource, subprocess, sys, threading, time

def kilobytes(pid):
    folder = pathlib.Path(f"/proc/{pid}")
    children = [child for file in folder.glob("task/*/children") for child in file.read_text().split()]
    return 4 * int((folder / "statm").read_text().split()[1]) + sum(map(kilobytes, children))

def watch():
    while not time.sleep(0.5):
        with contextlib.suppress(OSError):
            seen.append(kilobytes(process.pid))

seen, start = [], time.perf_counter()
process = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
threading.Thread(target=watch, daemon=True).start()
failed = process.wait()
print(time.perf_counter() - start, max(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, 0, *seen))
sys.exit(failed)
"""


class Timed(NamedTuple):
    seconds: float
    peak_gb: float
    result: Any = None


def call(work, *arguments):
    """`work` returns the seconds that count, so that it can leave its set-up out, and a result."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
        return process.submit(_measured, work, *arguments).result()


def _measured(work, *arguments):
    seconds, result = work(*arguments)
    kilobytes = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return Timed(seconds, int(kilobytes) / 1e6, result)


def stopwatch(work, *arguments):
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def python(home, *arguments):
    """A whole process, from its start to its exit."""
    result = subprocess.run(
        [sys.executable, "-c", _WATCH, sys.executable, *map(str, arguments)],
        env={**os.environ, "FAIRVALUE_HOME": str(home)},
        capture_output=True,
        text=True,
    )
    if result.returncode:
        raise RuntimeError(result.stderr)
    seconds, kilobytes = map(float, result.stdout.split())
    return Timed(seconds, kilobytes / 1e6)


def command(home, *arguments):
    return python(home, "-m", "fairvalue_assets", *arguments)


def best_in_turns(ours, baseline, arguments, repeats):
    """Each one's best time. They take turns, so that a slow spell of the machine falls on both."""
    turns = [(ours(*arguments), baseline(*arguments)) for _ in range(repeats)]
    our_times, baseline_times = zip(*turns, strict=True)
    return min(our_times), min(baseline_times)


def row(work, ours, baseline=None, against="", accuracy=""):
    return {
        "work": work,
        "seconds": ours.seconds,
        "peak_gb": ours.peak_gb,
        "baseline": against,
        "baseline_seconds": baseline and baseline.seconds,
        "baseline_gb": baseline and baseline.peak_gb,
        "times_faster": baseline and baseline.seconds / ours.seconds,
        "accuracy": accuracy,
    }
