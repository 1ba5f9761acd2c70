"""Ending worker processes with their parent, however it ends. It imports little, so that it acts early."""

import os
from functools import cache
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait
from threading import Thread


def lifeline() -> Connection:
    """Return the reading end of a pipe that the system closes when this process ends."""
    reader, _writer = _pipe()
    return reader


@cache  # which keeps the writing end open
def _pipe() -> tuple[Connection, Connection]:
    return Pipe(duplex=False)


def end_with_parent(parents_lifeline: Connection) -> None:
    """Make this process exit when its parent does. A worker calls it as it starts."""

    def watch() -> None:
        wait([parents_lifeline])  # nothing is ever sent, so this returns when the pipe closes
        os._exit(1)  # files are written whole or not at all, and the system frees the locks

    Thread(target=watch, daemon=True).start()
