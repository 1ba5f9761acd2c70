"""Results to standard output, notes to standard error."""

import json
import re
import shutil
import sys
from datetime import date
from typing import Any

import click
import polars as pl

from fairvalue_assets.league_names import in_words
from fairvalue_assets.lineage.defaults import is_demo
from fairvalue_assets.lineage.finished import FinishedRuns
from fairvalue_assets.lineage.lookup import about_the_date, format_value, label, non_default_settings
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.lineage.staleness import Staleness
from fairvalue_assets.orchestration.records import Ledger, Record
from fairvalue_assets.spreadsheets import as_csv
from fairvalue_assets.terminal import CONTROL, as_lines

_ROWS_SHOWN = 150


def say(*lines: str) -> None:
    """Print results, to standard output."""
    click.echo(as_lines(*lines))


def note(*lines: str) -> None:
    """Print progress or a warning, to standard error."""
    click.echo(as_lines(*lines), err=True)


def note_record(
    ledger: Ledger, record: Record, built_later: date | None = None, finished: FinishedRuns | None = None
) -> None:
    """Say what a stored version was built from, and whether it still holds."""
    staleness = Staleness(ledger, finished=finished)
    _note_origin(ledger, record, built_later, staleness.reason(record))
    if not staleness.finished.includes(record):
        note("Its run has not finished, so `player`, `audit`, `serve`, `export` and notebooks pass it over.")


def note_results(results: Results, stale_because: str | None) -> None:
    _note_origin(results.ledger, results.record, results.built_later, stale_because)


def _note_origin(ledger: Ledger, record: Record, built_later: date | None, stale_because: str | None) -> None:
    note(f"{record.asset}: {label(record)}")
    if built_later:
        note(f"{about_the_date(record, built_later)} `--snapshot` chooses.")
    if "release" in record.overrides:
        note("It is from an archived release, and not the one that the home's source holds.")
    if stale_because:
        command = "fairvalue demo" if is_demo(ledger.home) else _command_to_rebuild(record)
        note(f"STALE: {stale_because}. `{command}` rebuilds it.")


def _command_to_rebuild(record: Record) -> str:
    words = ["fairvalue run"]
    if record.snapshot:
        words.append(f"--snapshot {record.snapshot}")
    if record.experiment:
        words.append(f"--experiment {record.experiment}")
    else:
        given = {
            name: value for name, value in non_default_settings(record).items() if name in record.overrides
        }
        words += [f"--set {name}={format_value(value)}" for name, value in given.items()]
    return " ".join(words)


def print_json(value: Any) -> None:
    """Print JSON, with every character that could drive a terminal escaped."""
    text = json.dumps(value, default=str, ensure_ascii=False, indent=1)
    any_but_a_newline = rf"(?!\n){CONTROL}"
    click.echo(re.sub(any_but_a_newline, lambda found: f"\\u{ord(found[0]):04x}", text))


def print_table(table: pl.DataFrame, format_: str = "table") -> None:
    table = table.drop(pl.selectors.binary())
    printable = pl.selectors.string().str.replace_all(f"{CONTROL}+", " ")
    if format_ == "csv":
        click.echo(as_csv(table.with_columns(printable) if sys.stdout.isatty() else table), nl=False)
    elif format_ == "json":
        print_json(table.to_dicts())
    else:
        with pl.Config(
            tbl_rows=_ROWS_SHOWN,
            tbl_cols=-1,
            tbl_width_chars=shutil.get_terminal_size().columns if sys.stdout.isatty() else -1,
            tbl_formatting="NOTHING",
            tbl_hide_column_data_types=True,
            tbl_hide_dataframe_shape=True,
            fmt_str_lengths=200,
            float_precision=4,
        ):
            shown = _with_codes_in_words(table.head(_ROWS_SHOWN)).with_columns(printable.fill_null(""))
            say(*str(shown).splitlines())
        if table.height > _ROWS_SHOWN:
            note(f"The first {_ROWS_SHOWN} of {table.height:,} rows; `--format csv` gives them all.")


def _with_codes_in_words(table: pl.DataFrame) -> pl.DataFrame:
    """Return the table with leagues' codes and their like in words."""
    return table.with_columns(
        pl.Series(column.name, [in_words(column.name, cell) for cell in column], pl.String)
        for column in table.select(pl.selectors.string())
    )
