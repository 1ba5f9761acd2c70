"""A run's progress: a bar on a terminal, and a line a step in a log."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg
from tqdm import tqdm

_log = logging.Logger("progress", logging.DEBUG)


@dg.logger
def progress_logger(_: dg.InitLoggerContext) -> logging.Logger:
    return _log


@contextmanager
def step_progress(title: str, steps: int) -> Iterator[None]:
    with tqdm(total=steps, desc=title, unit="asset", leave=False, disable=None) as bar:
        _log.handlers = [_Counter(bar, title)]
        try:
            yield
        finally:
            _log.handlers = []


class _Counter(logging.Handler):
    def __init__(self, bar: tqdm, title: str) -> None:
        super().__init__()
        self._bar, self._title, self._done = bar, title, 0

    def emit(self, record: logging.LogRecord) -> None:
        event = getattr(record, "dagster_event", None)
        if not (event and event.is_step_start):
            return
        if self._bar.disable:
            print(f"{self._title} [{self._done + 1}/{self._bar.total}] {event.step_key}", file=sys.stderr)
        else:
            self._bar.n = self._done
            self._bar.set_postfix_str(event.step_key)
        self._done += 1
