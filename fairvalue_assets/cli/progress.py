"""A run's progress: a bar with the time left on a terminal, and a line a step in a log."""

import logging
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event, Thread

import dagster as dg
from tqdm import tqdm

from fairvalue_assets.cli.forecast import Forecast
from fairvalue_assets.orchestration import dagster_internals

_log = logging.Logger("progress", logging.DEBUG)
_SECONDS_BETWEEN_DRAWINGS = 0.5


@dg.logger
def progress_logger(_: dg.InitLoggerContext) -> logging.Logger:
    return _log


@contextmanager
def step_progress(title: str, steps: Sequence[str]) -> Iterator[None]:
    """Show the progress of the run that is launched inside the block."""
    layout = "{desc} {percentage:3.0f}%|{bar:20}| {elapsed}{postfix}"
    with tqdm(total=1, desc=title, bar_format=layout, leave=False, dynamic_ncols=True, disable=None) as bar:
        watcher = _Watcher(bar, title, steps)
        _log.handlers = [watcher]
        drawing = Thread(target=watcher.draw, daemon=True)
        drawing.start()
        try:
            yield
        finally:
            _log.handlers = []
            watcher.ended.set()
            drawing.join()


class _Watcher(logging.Handler):
    """Follows the steps' starts and ends in the run's log."""

    def __init__(self, bar: tqdm, title: str, steps: Sequence[str]) -> None:
        super().__init__()
        self._bar = bar
        self._title = title
        self._steps = len(steps)
        self._started = 0
        self._forecast = Forecast(steps)
        self.ended = Event()

    def emit(self, record: logging.LogRecord) -> None:
        event = dagster_internals.event_of(record)
        if event and event.is_step_start:
            self._started += 1
            self._forecast.start(_asset_of(event), time.monotonic())
            if self._bar.disable:
                print(f"{self._title} [{self._started}/{self._steps}] {event.step_key}", file=sys.stderr)
        elif event and (event.is_step_success or event.is_step_failure):
            self._forecast.finish(_asset_of(event), time.monotonic())

    def draw(self) -> None:
        """Redraw the bar until the run ends. It shows the share of the time gone, and never goes back."""
        began = time.monotonic()
        while not self.ended.wait(_SECONDS_BETWEEN_DRAWINGS) and not self._bar.disable:
            with self.lock:  # type: ignore[union-attr]  # `emit` holds it too
                now = time.monotonic()
                left, running = self._forecast.left(now), self._forecast.running
            if self._started:  # a cluster's steps report to the UI alone
                self._bar.n = max(self._bar.n, (now - began) / (now - began + left))
                self._bar.postfix = f"about {tqdm.format_interval(left + 1)} left, {running}"
            self._bar.refresh()


def _asset_of(event: dg.DagsterEvent) -> str:
    return str(event.step_key).rpartition("__")[2]  # without an experiment's prefix
