"""`fairvalue audit`."""

from datetime import date
from pathlib import Path
from typing import Any

import click
import polars as pl

from fairvalue_assets.cli.options import (
    FILE,
    experiment_option,
    format_option,
    question_options,
    snapshot_option,
)
from fairvalue_assets.cli.output import note, note_results, print_table
from fairvalue_assets.fairness.answer import Answer
from fairvalue_assets.fairness.question import Question
from fairvalue_assets.fairness.regression_rows import formula, write_rows
from fairvalue_assets.fairness.stored_audit import StoredAudit
from fairvalue_assets.fairness.use import NO_CAUSE
from fairvalue_assets.lineage.experiments.latex import audit_as_latex
from fairvalue_assets.lineage.ledgers import open_ledger
from fairvalue_assets.lineage.results import Results

_SIZES = ("players", "reference_players")
_SHOWN = ("estimate", "ci_low", "ci_high", *_SIZES, "p_adjusted", "detectable_gap", "reason")


@click.command("audit")
@question_options
@click.option("--predictions", type=FILE, help="player_id, and predicted_value_eur or predicted_log_value.")
@click.option("--split", metavar="NAME", help="The gap within each part of a grouping, control or stratum.")
@click.option("--decompose", is_flag=True, help="From the raw gap, through each block, to the unexplained.")
@click.option(
    "--rows",
    "rows_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the regression's rows.",
)
@snapshot_option
@format_option("table", "csv", "json", "latex")
@experiment_option
def command(
    experiment: str | None, snapshot: date | None, format_: str, rows_file: Path | None, **options: Any
) -> None:
    """Ask whether a group is valued above its record. It refits nothing, and changes no result.

    Built-in groupings: origin, uefa, confederation, birthplace and birth_half.
    """
    question = Question(**options)
    results = Results.open(open_ledger(experiment), "oof_predictions", snapshot)
    note_results(results, results.stale_because())
    answer = StoredAudit(results).ask(question)
    table = answer.table(by_stratum=format_ in ("csv", "json"))
    if rows_file:
        rows = answer.rows()
        write_rows(rows, rows_file)
        note(
            f"Wrote {rows.height:,} rows to {rows_file}.", f"The regression: {formula(rows, question.within)}"
        )
    if format_ == "table":
        print_table(_at_a_glance(table, question))
        note(*_how_to_read(answer))
    elif format_ == "latex":
        record = results.record
        source = "Simulated data: not findings." if record.simulated else f"Snapshot {record.snapshot}."
        click.echo(audit_as_latex(table, list(answer.held_out.controls), source))
    else:
        print_table(table, format_)


def _at_a_glance(table: pl.DataFrame, question: Question) -> pl.DataFrame:
    """Return the main columns, with the estimates before the rows that have none."""
    labels = ["grouping", "group", "reference", *(["stratum"] if question.split else [])]
    is_empty = pl.col("estimate").is_null()
    if question.decompose:
        ordered = table.sort(is_empty, maintain_order=True)
        return ordered.select(*labels, "part", "estimate", "ci_low", "ci_high", *_SIZES, "reason")
    ordered = table.sort(is_empty, "measure", maintain_order=True)
    return ordered.select(*labels, "measure", *_SHOWN)


def _how_to_read(answer: Answer) -> list[str]:
    question, held_out = answer.question, answer.held_out
    lines = [
        f"Model {held_out.model}, {held_out.scope}, within {question.within}s. "
        "Estimates are in logs: +0.10 is about 10% more than the reference group."
    ]
    if held_out.controls:
        lines.append(f"Held equal beside the record: {', '.join(held_out.controls)}.")
    if question.decompose:
        lines.append("The parts and the unexplained gap add up to the raw gap. A part names no cause.")
    elif not question.split and question.within != "player":
        lines.append(
            "`--format csv` adds them by league, position, age, debut age and years in these leagues."
        )
    return [*lines, NO_CAUSE]
