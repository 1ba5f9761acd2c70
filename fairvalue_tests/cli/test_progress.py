import os
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from fairvalue_assets.cli.forecast import COSTS, Forecast
from fairvalue_assets.definitions import CALCULATIONS

STEPS = sorted(COSTS, key=COSTS.get, reverse=True)[:6]


def test_costs_are_of_assets_that_exist():
    assert COSTS.keys() <= CALCULATIONS.keys()


@pytest.mark.parametrize("pace", [0.5, 4])
def test_time_left_follows_the_machines_pace(pace):
    forecast, now = Forecast(STEPS), 100.0
    for step in STEPS[:3]:
        forecast.start(step, now)
        forecast.finish(step, now := now + pace * COSTS[step])
    assert forecast.left(now) == pytest.approx(pace * sum(map(COSTS.get, STEPS[3:])), rel=0.3)


def test_a_reused_step_does_not_speed_up_the_rest_and_an_overdue_one_is_not_done():
    forecast, last = Forecast(STEPS[:2]), STEPS[1]
    forecast.start(STEPS[0], 0)
    forecast.finish(STEPS[0], 0.01)
    assert forecast.left(0.01) == COSTS[last]
    forecast.start(last, 1)
    assert forecast.left(2) == COSTS[last] - 1
    assert forecast.left(1000) > 0


def test_a_terminal_shows_a_bar_that_never_goes_back(home, small_release):
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    command = [sys.executable, "-m", "fairvalue_assets", "run", "--source", small_release]
    with subprocess.Popen([*command, "--select", "population"], stderr=terminal) as run:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # as the terminal closes
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    percentages = [int(found) for found in re.findall(rb"(\d+)%\|.*?about \d\d:\d\d left", shown)]
    assert run.returncode == 0
    assert percentages and percentages == sorted(percentages)
    assert b"[1/" not in shown
