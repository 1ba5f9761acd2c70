"""`fairvalue sweep`."""

from datetime import date
from pathlib import Path
from typing import Any

import click

from fairvalue_assets.cli.options import (
    IsoDate,
    format_option,
    names_in,
    parse_pairs,
    question_options,
    set_option,
)
from fairvalue_assets.cli.output import note, print_table
from fairvalue_assets.errors import UserError
from fairvalue_assets.fairness.question import Question
from fairvalue_assets.lineage.experiments.curve import specification_curve
from fairvalue_assets.lineage.experiments.sweep import sweep
from fairvalue_assets.orchestration.files import local_path, write_bytes
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.plots import render


@click.command("sweep")
@click.option(
    "--vary", multiple=True, metavar="KEY=A,B", help="A setting and its values. Join a list's items with +."
)
@set_option
@click.option("--snapshot", "snapshots", type=IsoDate(), multiple=True, help="Default: the newest built.")
@click.option("--source", metavar="DIR|ZIP|URL", help="Default: the home's.")
@click.option(
    "--select",
    "selection",
    multiple=True,
    metavar="ASSET",
    help="Whose key numbers. Default: errors and gaps.",
)
@click.option(
    "--figure", type=click.Path(dir_okay=False, path_type=Path), help="SVG or PNG. Default: in the home."
)
@question_options
@format_option("table", "csv", "json")
def command(
    vary: tuple[str, ...],
    pairs: tuple[str, ...],
    snapshots: tuple[date, ...],
    source: str | None,
    selection: tuple[str, ...],
    figure: Path | None,
    format_: str,
    **options: Any,
) -> None:
    """Build every combination of settings and dates, and print one row for each. The main results stay.

    With any of `audit`'s options, the rows give that question's premiums in place of the headline's.
    """
    varied: dict[str, list[str]] = {}
    for pair in vary:  # one at a time, as a setting may be named twice
        name, values = parse_pairs([pair]).popitem()
        varied.setdefault(name, []).extend(value.replace("+", ",") for value in names_in([values]))
    if not varied and not snapshots:
        raise UserError("Give something to vary, as in --vary min_minutes=450,900, or a --snapshot.")
    if figure and figure.suffix not in (".svg", ".png"):
        raise UserError(f"--figure takes a name that ends in .svg or .png, not {figure.name}.")
    home, asked = Home.open(), Question(**options)
    question = None if asked == Question() else asked
    record = sweep(home, varied, parse_pairs(pairs), snapshots, names_in(selection), source, question)
    table = home.objects.table(record.version)
    figure = local_path(figure) if figure else home.folder / "sweeps" / f"{record.version}.svg"
    write_bytes(figure, render(specification_curve, table, figure.suffix[1:], record.simulated))
    print_table(table, format_)
    for row in table.drop_nulls("refused").to_dicts():
        cell = " ".join(f"{name}={row[name]}" for name in record.key_columns)
        note(f"Refused, {cell}: {row['refused']}")
    caveat = "SIMULATED DATA. " if record.simulated else ""
    note(
        f"{caveat}The specification curve is {figure}.",
        "`fairvalue show sweep` prints this table again.",
    )
