"""Options that several commands share."""

import os
import re
from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path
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


class PublicUrl(click.ParamType):
    """An address such as `https://example.org:8443/fairvalue`, returned without a closing slash."""

    name = "url"
    # Plain characters only, so that it means the same in a page, a header and a proxy's configuration.
    _FORM = re.compile(
        r"(?P<origin>https?://[\w-]+(\.[\w-]+)*(:(?P<port>\d{1,5}))?)(?P<prefix>(/[\w~-][\w.~-]*)*)/?",
        re.ASCII | re.IGNORECASE,
    )

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        parts = self._FORM.fullmatch(str(value).strip())
        if not parts or not 0 < int(parts["port"] or 80) <= 65535:
            self.fail(
                f"{value!r} is not a URL like https://example.org/fairvalue. Give http:// or https://, "
                "a host, and optionally a port and a path of letters, digits and . _ ~ -",
                param,
                ctx,
            )
        return parts["origin"].lower() + parts["prefix"]


public_url_option = click.option(
    "--public-url", type=PublicUrl(), help="Where a proxy serves it, such as https://example.org/fairvalue."
)
snapshot_option = click.option("--snapshot", type=IsoDate(), help="Its date. Default: the newest one built.")
experiment_option = click.option("--experiment", metavar="NAME", help="Default: the main results.")
set_option = click.option(
    "--set", "pairs", multiple=True, metavar="KEY=VALUE", help="A setting, for this run."
)


FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def question_options(command: Any) -> Any:
    """Return the command with the options that say what the audit is asked."""
    options = [
        click.option(
            "--by", multiple=True, metavar="GROUPING", help="Default: origin, or all those of --groups."
        ),
        click.option("--groups", type=FILE, help="player_id, and a column for each grouping."),
        click.option(
            "--controls", type=FILE, multiple=True, help="Hold its columns equal too; may be repeated."
        ),
        click.option("--reference", metavar="GROUP", help="Default: the grouping's own, or its largest."),
        click.option("--model", help="Default: the best-informed one."),
        click.option(
            "--within", type=click.Choice(["league", "club", "player"]), default="league", show_default=True
        ),
        click.option("--pooled", is_flag=True, help="Over the earlier years too."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def file_options(command: Any) -> Any:
    """Return the command with `--source`, and an option for each file that can be given beside it."""
    from fairvalue_assets.lineage.defaults import ATTACHMENTS

    for kind in reversed(ATTACHMENTS.values()):
        help_text = f"{kind.description} '' forgets it."
        repeatable: dict[str, Any] = {"multiple": True, "callback": _joined} if kind.several else {}
        option = click.option(f"--{kind.option}", metavar=kind.metavar, help=help_text, **repeatable)
        command = option(command)
    help_text = "Default: the home's, else the public bucket."
    return click.option("--source", metavar="DIR|ZIP|URL", help=help_text)(command)


def _joined(_: click.Context, __: click.Parameter, paths: tuple[str, ...]) -> str | None:
    return os.pathsep.join(paths) if paths else None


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
