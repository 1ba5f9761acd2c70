"""The memoising core: compute a step, or reuse what the same key gave before."""

import inspect
import math
from dataclasses import fields
from typing import Any

import polars as pl

from fairvalue_assets.store.inputs import Graph, Inputs, find_inputs, gathers, is_simulated, links, step_key
from fairvalue_assets.store.plots import as_png
from fairvalue_assets.store.records import Numbers, Output, Record
from fairvalue_assets.store.step import Run, Step
from fairvalue_assets.store.threads import one_blas_thread

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 8, 14


class Memo(Output):
    """An output with what the UI shows of it, so that reuse opens no table."""

    rows: int | None = None
    columns: dict[str, str] = {}  # noqa: RUF012
    preview: list[dict[str, Any]] = []  # noqa: RUF012
    png: str | None = None


def build(step: Step, graph: Graph, run: Run) -> tuple[Record, Memo]:
    inputs = find_inputs(step, graph, run)
    key = step_key(step, inputs, run)
    simulated = is_simulated(step, inputs, run)
    stored = None if run.force else _recall(key, run)
    memo = stored or _compute(step, _arguments(step, graph, inputs, run), run, simulated)
    if not stored:
        run.ledger.home.remember(f"memo/{key}", memo.model_dump(mode="json"))

    parents = [records[0] for asset, records in inputs.items() if not gathers(step, graph[asset])]
    names = {name for parent in parents for name in parent.choices} | set(step.choices)
    record = Record(
        **memo.model_dump(include=set(Output.model_fields)),
        asset=step.name,
        snapshot=run.snapshot if step.partitioned else None,
        run_id=run.id,
        key=key,
        reused=stored is not None,
        origin=step.origin,
        reads_snapshot="snapshot" in step.parameters,
        code=step.code,
        inputs=links(step, inputs, run),
        choices={name: run.choices[name] for name in sorted(names)},
        overrides=sorted(names.intersection(run.overrides)),
        simulated=simulated,
    )
    return record, memo


def _recall(key: str, run: Run) -> Memo | None:
    noted = run.ledger.home.recall(f"memo/{key}")
    memo = Memo(**noted) if noted else None
    return memo if memo and run.ledger.kept(memo) else None


def _arguments(step: Step, graph: Graph, inputs: Inputs, run: Run) -> dict[str, Any]:
    special: dict[str, Any] = {"snapshot": run.snapshot, "run": run}
    arguments = {name: value for name, value in special.items() if name in step.parameters}
    for parameter, asset in step.inputs.items():
        if gathers(step, graph[asset]):
            tables = [run.ledger.table(record) for record in inputs[asset]]
            arguments[parameter] = pl.concat(tables, how="diagonal_relaxed") if tables else pl.DataFrame()
        else:
            arguments[parameter] = step.argument(parameter, inputs[asset][0], run.ledger)
    for parameter, bundle in step.bundles.items():
        arguments[parameter] = bundle(**{part.name: arguments[part.name] for part in fields(bundle)})
    return {name: value for name, value in arguments.items() if name in step.parameters or name in step.reads}


def _compute(step: Step, arguments: dict[str, Any], run: Run, simulated: bool) -> Memo:
    objects = run.ledger.home.objects
    with one_blas_thread():
        result = step.compute(**arguments)
    if step.contract is None:
        return Memo(version=objects.put_document(result, step.suffix), suffix=step.suffix)
    table = step.contract.conform(result)
    shown = table.drop(pl.selectors.binary())[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS]
    return Memo(
        version=objects.put_table(table),
        key_columns=step.contract.key(),
        numbers=_plain(step.numbers(table)) if step.numbers and table.height else {},
        checks={
            check.__name__: verdict
            for check in step.checks
            if (
                verdict := check(
                    table, *(arguments[name] for name in [*inspect.signature(check).parameters][1:])
                )
            )
        },
        rows=table.height,
        columns={name: str(dtype) for name, dtype in table.schema.items()},
        preview=shown.with_columns(pl.selectors.float().round(4)).cast(pl.String).to_dicts(),
        png=as_png(step.plot, table, simulated=simulated) if step.plot and table.height else None,
    )


def _plain(numbers: Numbers) -> Numbers:
    """Drop what is missing: neither JSON nor the UI's plots take it."""
    return {
        name: value
        for name, value in numbers.items()
        if value is not None and not (isinstance(value, float) and not math.isfinite(value))
    }
