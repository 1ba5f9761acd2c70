"""Options that several commands share."""

from collections.abc import Callable, Iterable
from datetime import date
from typing import Any

import click

from fairvalue_assets.errors import UserError


class IsoDate(click.ParamType):
    name = "date"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> date:
        try:
            return date.fromisoformat(str(value).strip())
        except ValueError:
            self.fail(f"{value!r} is not a date like 2024-06-12.", param, ctx)


snapshot_option = click.option("--snapshot", type=IsoDate(), help="Its date. Default: the newest one built.")
experiment_option = click.option("--experiment", metavar="NAME", help="Default: the main results.")
set_option = click.option(
    "--set", "pairs", multiple=True, metavar="KEY=VALUE", help="A setting, for this run."
)


def file_options(command: Any) -> Any:
    """Return the command with `--source`, and an option for each file that can be given beside it."""
    from fairvalue_assets.lineage.defaults import ATTACHMENTS

    for kind in reversed(ATTACHMENTS.values()):
        help_text = f"{kind.description} '' forgets it."
        command = click.option(f"--{kind.option}", metavar=kind.metavar, help=help_text)(command)
    help_text = "Default: the home's, else the public bucket."
    return click.option("--source", metavar="DIR|ZIP|URL", help=help_text)(command)


def format_option(*formats: str) -> Callable[[Any], Any]:
    return click.option(
        "--format", "format_", type=click.Choice(formats), default=formats[0], show_default=True
    )


def names_in(options: Iterable[str]) -> list[str]:
    """Return the names in a repeated option, each of which may hold several, with commas or spaces."""
    return ",".join(options).replace(",", " ").split()


def parse_pairs(pairs: Iterable[str]) -> dict[str, str]:
    """Return options of the form KEY=VALUE as a dictionary."""
    parsed = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise UserError(f"{pair!r} is not of the form KEY=VALUE.")
        parsed[key.strip()] = value.strip()
    return parsed
