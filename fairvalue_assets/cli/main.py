"""The entry point. It imports a command only when it is called, so `--help` is instant."""

import io
import logging
import sys
from importlib import import_module

import click

from fairvalue_assets import __version__
from fairvalue_assets.errors import UserError, explaining_machine_faults
from fairvalue_assets.process import tune_the_process
from fairvalue_assets.terminal import as_lines

COMMANDS = {
    "demo": "Build everything on simulated data, offline.",
    "run": "Build what is missing or stale.",
    "ui": "Open the Dagster UI on this home.",
    "show": "Print an asset's table, or every asset's state.",
    "history": "List an asset's kept versions.",
    "why": "Explain why an asset's numbers moved.",
    "audit": "Ask whether a group is valued above its record.",
    "sweep": "Vary settings and dates, and print one table.",
    "export": "Write results as files that open anywhere.",
    "reproduce": "Rebuild an export, and say which tables match.",
    "player": "Look up one player's estimate and its explanation.",
    "players": "List today's estimates: a squad, a league or the movers.",
    "predict": "Estimate each profile in a file.",
    "shortlist": "List Big Five players whom the market may undervalue.",
    "serve": "Serve the HTTP API and the studio.",
    "simulate": "Write a simulated release in upstream's format.",
    "prune": "Delete old versions of outputs.",
}


class Commands(click.Group):
    """Imports each command when it is called, and shows a user's mistake without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        tune_the_process()
        return import_module(f"fairvalue_assets.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> None:
        try:
            with explaining_machine_faults():
                super().invoke(ctx)
        except BrokenPipeError:  # as under `| head`; click ends quietly
            raise
        except (UserError, OSError) as error:
            raise click.ClickException(str(error)) from None


class OneLine(logging.StreamHandler):
    """Writes each message as one line, whatever the names in it hold."""

    def format(self, record: logging.LogRecord) -> str:
        return as_lines(record.getMessage())


@click.group(cls=Commands, name="fairvalue")
@click.version_option(__version__)
def main() -> None:
    """Estimate footballers' market values, audit the estimates, and trace every number.

    State lives in the folder that FAIRVALUE_HOME names, by default ./data.
    """
    for stream in (sys.stdout, sys.stderr):  # redirected on Windows, they could not hold players' names
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    log = logging.getLogger("fairvalue")
    log.handlers, log.propagate = [OneLine(sys.stderr)], False
    log.setLevel(logging.INFO)
