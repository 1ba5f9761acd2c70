"""`fairvalue audit`."""

from datetime import date
from pathlib import Path
from typing import Any

import click

from fairvalue_assets.cli.options import experiment_option, format_option, snapshot_option
from fairvalue_assets.cli.output import note, note_results, print_table
from fairvalue_assets.fairness.stored_audit import StoredAudit
from fairvalue_assets.fairness.use import NO_CAUSE
from fairvalue_assets.lineage.ledgers import open_ledger
from fairvalue_assets.lineage.results import Results

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_SHOWN = (
    "estimate",
    "ci_low",
    "ci_high",
    "players",
    "reference_players",
    "p_adjusted",
    "detectable_gap",
    "reason",
)


@click.command("audit")
@click.option("--by", multiple=True, metavar="GROUPING", help="Default: origin, or all those of --groups.")
@click.option("--groups", type=_FILE, help="player_id, and a column for each grouping.")
@click.option("--predictions", type=_FILE, help="player_id, and predicted_value_eur or predicted_log_value.")
@click.option("--reference", metavar="GROUP", help="Default: the grouping's own, or its largest.")
@click.option("--model", help="Default: the best-informed one.")
@click.option("--within", type=click.Choice(["league", "club"]), default="league", show_default=True)
@click.option("--pooled", is_flag=True, help="Over the earlier years too.")
@snapshot_option
@format_option("table", "csv", "json")
@experiment_option
def command(experiment: str | None, snapshot: date | None, format_: str, **question: Any) -> None:
    """Ask whether a group is valued above its record. It refits nothing, and changes no result.

    Built-in groupings: origin, uefa, confederation, birthplace and birth_half.
    """
    results = Results.open(open_ledger(experiment), "oof_predictions", snapshot)
    note_results(results, results.stale_because())
    gaps = StoredAudit(results).ask(**question, by_stratum=format_ != "table")
    if format_ != "table":
        print_table(gaps, format_)
        return
    overall = gaps.sort("measure", maintain_order=True)
    print_table(overall.select("grouping", "group", "reference", "measure", *_SHOWN))
    note(
        "Model {model}, {scope}, within {within}s. ".format(**gaps.row(0, named=True))
        + "Estimates are in logs: +0.10 is about 10% more than the reference group. "
        "`--format csv` adds them by league, position, age and years in the covered leagues. " + NO_CAUSE
    )
