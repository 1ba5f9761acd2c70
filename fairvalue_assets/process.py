"""Settings of the Python process that save time and memory. None of them changes a result."""

import atexit
import ctypes
import gc
import os
import platform

_M_ARENA_MAX = -8  # mallopt's name for MALLOC_ARENA_MAX


def tune_the_process() -> None:
    """Call this early: imports are quicker after it, and BLAS reads its variable as it is loaded."""
    gc.set_threshold(1_000_000)  # imports make many objects and no garbage, and looking for it is slow
    atexit.register(gc.freeze)  # or Python spends a second, after the answer, tidying the libraries' objects
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as in a step: idle ones spin, and starve the rest
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        _share_heaps_between_threads()


def _share_heaps_between_threads() -> None:
    """Save a third of a run's memory: with a heap for each thread, the next fit cannot use what one frees."""
    heaps = max(len(os.sched_getaffinity(0)) // 2, 1)
    ctypes.CDLL(None).mallopt(_M_ARENA_MAX, heaps)
    os.environ["MALLOC_ARENA_MAX"] = str(heaps)
