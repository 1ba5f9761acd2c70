"""Every combination of some settings and dates, as one table."""

import math
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import product
from typing import Any

import dagster as dg
import polars as pl

from fairvalue_assets.definitions import CALCULATIONS
from fairvalue_assets.errors import UserError
from fairvalue_assets.fairness.question import Question
from fairvalue_assets.installation import own_files, require_unchanged
from fairvalue_assets.lineage.defaults import Archived
from fairvalue_assets.lineage.experiments.asking import NEEDED, each_note_once, premiums_in
from fairvalue_assets.lineage.experiments.curve import specification_curve
from fairvalue_assets.lineage.experiments.variations import Variation, build_all
from fairvalue_assets.lineage.lookup import format_value, newest_snapshot
from fairvalue_assets.orchestration.code import code_of
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.metadata import OutputPreview, materialisation
from fairvalue_assets.orchestration.objects import digest
from fairvalue_assets.orchestration.records import Ledger, Record
from fairvalue_assets.orchestration.runs.inputs import describe_run, refresh_inputs
from fairvalue_assets.plots import as_png
from fairvalue_assets.settings import typed_setting
from fairvalue_assets.sources.releases import load_release

SWEEP = "sweep"  # the asset that keeps the tables
HEADLINES = ("model_metrics", "group_gaps", "fairness_metrics")
MOST_CELLS = 200


def sweep(
    home: Home,
    vary: Mapping[str, Sequence[Any]],
    fixed: Mapping[str, Any],
    snapshots: Sequence[date] = (),
    assets: Sequence[str] = (),
    source: str | None = None,
    question: Question | None = None,
) -> Record:
    """Build every combination, or cell, and return the record of a table with one row for each.

    A row has the question's premiums, if there is one, and the key numbers of `assets`.
    A cell that cannot be built says why in `refused`.
    """
    _check_request(vary, fixed, snapshots, assets)
    distinct_values = {name: _distinct(name, values) for name, values in vary.items()}
    require_unchanged(own_files())  # or each cell would be refused alone
    inputs = refresh_inputs(home, source)
    days = sorted(set(snapshots)) or [
        newest_snapshot(Ledger(home)) or load_release(home, inputs.release or "").last_valuation
    ]
    shown = ["population", *(assets or (["model_metrics"] if question else HEADLINES))]
    cells = _cells(home, inputs, distinct_values, fixed, days, [*shown, NEEDED] if question else shown)
    built = iter(build_all(home, [cell for _, cell in cells if isinstance(cell, Variation)], "Sweep"))
    rows = []
    with each_note_once():
        for labels, cell in cells:
            records = cell if isinstance(cell, str) else next(built)
            if isinstance(cell, str) or isinstance(records, str):
                rows.append(labels | {"refused": records})
            else:
                rows.append(labels | _numbers(home, cell, [records[asset] for asset in shown], question))
    table = pl.DataFrame(rows, infer_schema_length=None).select(
        pl.exclude("refused"), pl.col("refused").cast(pl.String)
    )
    if table["refused"].null_count() == 0:
        raise UserError("No cell could be built.", *table["refused"].unique(maintain_order=True))
    return _store(home, inputs, fixed, table, [*vary, "snapshot"])


def _check_request(
    vary: Mapping[str, Sequence[Any]],
    fixed: Mapping[str, Any],
    snapshots: Sequence[date],
    assets: Sequence[str],
) -> None:
    """Raise a UserError if the sweep is too large, or makes no sense."""
    sizes = [*map(len, vary.values()), len(set(snapshots)) or 1]
    if (size := math.prod(sizes)) > MOST_CELLS:
        raise UserError(
            f"That is {' × '.join(map(str, sizes))} = {size:,} cells, and a sweep may have {MOST_CELLS}."
        )
    if both := vary.keys() & fixed.keys():
        raise UserError(f"{min(both)} is both varied and set. Give it once.")
    if empty := [name for name, values in vary.items() if not values]:
        raise UserError(f"{empty[0]} has no values to vary over.")
    with_numbers = {name for name, calculation in CALCULATIONS.items() if calculation.numbers}
    if unknown := set(assets) - with_numbers:
        raise UserError(
            f"{min(unknown)} is no asset with key numbers. `fairvalue history ASSET` shows an asset's."
        )


def _distinct(setting: str, values: Sequence[Any]) -> list[Any]:
    """Return the values with the setting's own type. Two ways of typing one value give it once."""
    typed = [typed_setting(setting, value) for value in values]
    return list({format_value(value): value for value in typed}.values())


def _cells(
    home: Home,
    inputs: Archived,
    vary: Mapping[str, Sequence[Any]],
    fixed: Mapping[str, Any],
    days: Sequence[date],
    assets: Sequence[str],
) -> list[tuple[dict[str, Any], Variation | str]]:
    """Return each combination's varied values, and what to build for it or why that cannot be done."""
    cells: list[tuple[dict[str, Any], Variation | str]] = []
    for *values, day in product(*vary.values(), days):
        varied = dict(zip(vary, values, strict=True))
        labels = {
            name: format_value(value) if isinstance(value, list) else value for name, value in varied.items()
        }
        try:
            run = describe_run(home, inputs, home.settings({**fixed, **varied}), day)
            cell: Variation | str = Variation(
                assets=assets, snapshot=day, choices=run.choices, simulated=run.simulated
            )
        except UserError as error:
            cell = str(error)
        cells.append((labels | {"snapshot": day}, cell))
    return cells


def _numbers(
    home: Home, cell: Variation, records: Sequence[Record], question: Question | None
) -> dict[str, Any]:
    try:
        numbers = premiums_in(home, cell, question) if question else {}
    except UserError as error:
        return {"refused": str(error)}
    for record in records:
        is_sentence = ("finding", "evidence")
        numbers |= {name: value for name, value in record.numbers.items() if not name.endswith(is_sentence)}
    return numbers | {"refused": None}


def _store(
    home: Home, inputs: Archived, fixed: Mapping[str, Any], table: pl.DataFrame, key: list[str]
) -> Record:
    """Store the table as an asset outside the graph, for `show`, `history`, `export` and the UI."""
    run = describe_run(home, inputs, home.settings(fixed), None, id_=digest(table.to_dicts()))
    png = as_png(specification_curve, table, simulated=run.simulated)
    output = OutputPreview.of(table, version=home.objects.put_table(table), key_columns=key, png=png)
    facts = {"asset": SWEEP, "code": code_of(sweep), "inputs": [], "simulated": run.simulated}
    record = run.record(output, [], sorted(run.choices.keys() - {*key, "archived_releases"}), **facts)
    metadata = materialisation(record, output, run.ledger, None, {})
    home.instance.report_runless_asset_event(dg.AssetMaterialization(SWEEP, metadata=metadata))
    return record
