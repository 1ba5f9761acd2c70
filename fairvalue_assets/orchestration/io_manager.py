"""Loading and storing in the home, for our decorators' assets and for plain ones."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import dagster as dg
import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.orchestration.calculation import Calculation
from fairvalue_assets.orchestration.metadata import Shown, materialisation
from fairvalue_assets.store.code import code_of
from fairvalue_assets.store.objects import TABLE
from fairvalue_assets.store.records import Ledger, Record, parse_snapshot, split_key
from fairvalue_assets.store.run import Run


@dataclass
class HomeIOManager(dg.IOManager):
    """Inputs are chosen by the run's release and settings, so that runs in flight stay apart."""

    run: Callable[[], Run]  # called within a step, so that a bad source or setting is that step's message
    remarks: Callable[[Ledger, Record], dict[str, Any]]  # more metadata for a new record
    # Many steps read the same inputs, and a run builds none of them again once it has been read.
    _found: dict[tuple[Any, ...], list[Record]] = field(default_factory=dict)

    def build(
        self, context: dg.AssetExecutionContext, calculation: Calculation
    ) -> tuple[Record, dict[str, Any]]:
        assets = context.assets_def
        run, asset = self._at(assets.key, context.partition_key if assets.partitions_def else None)
        partitioned = _partitioned(context.job_def, run, calculation.inputs.values())
        inputs = {name: self._input(run, name, partitioned[name]) for name in partitioned}
        record, shown = calculation.build(asset, inputs, run)
        for review in calculation.reviews:
            if verdict := review(run.ledger, record):
                record.checks[review.__name__] = verdict
        return record, materialisation(
            record, shown, run.ledger, calculation.contract, self.remarks(run.ledger, record)
        )

    def load_input(self, context: dg.InputContext) -> Any:
        partitioned = context.has_asset_partitions
        # A reader without a snapshot of its own gets them all, stacked.
        partition = context.partition_key if partitioned and context.has_partition_key else None
        run, asset = self._at(context.asset_key, partition)
        records = run.require(asset, partitioned=partitioned)
        if records[-1].suffix != TABLE:
            stored = run.ledger.home.objects.read(records[-1].version, records[-1].suffix)
            return json.loads(stored) if records[-1].suffix == ".json" else stored.decode()
        table = run.table(records)
        return table.to_pandas() if _is_pandas(context.dagster_type.typing_type) else table

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        if obj is None:
            return
        partition = context.asset_partition_key if context.has_asset_partitions else None
        run, asset = self._at(context.asset_key, partition)
        names = [split_key(dep.asset_key)[1] for dep in context.asset_spec.deps]
        partitioned = _partitioned(context.step_context.job_def, run, names)
        parents = [record for name in names for record in run.find(name, partitioned=partitioned[name])]
        shown = _store(obj, run)
        record = run.record(
            shown,
            parents,
            (),
            asset=asset,
            code=code_of(context.op_def.compute_fn.decorated_fn),  # type: ignore[union-attr]
            inputs=[parent.link() for parent in parents],
            simulated=any(parent.simulated for parent in parents),
        )
        context.add_output_metadata(
            materialisation(record, shown, run.ledger, None, self.remarks(run.ledger, record))
        )

    def _input(self, run: Run, asset: str, partitioned: bool) -> list[Record]:
        if (key := (run.ledger.experiment, asset, partitioned and run.snapshot)) not in self._found:
            self._found[key] = run.require(asset, partitioned=partitioned)
        return self._found[key]

    def _at(self, key: dg.AssetKey, partition: str | None) -> tuple[Run, str]:
        (experiment, asset), run = split_key(key), self.run()
        snapshot = parse_snapshot(partition) if partition else None
        return replace(run, ledger=Ledger(run.ledger.home, experiment), snapshot=snapshot), asset


def _partitioned(job: dg.JobDefinition, run: Run, assets: Iterable[str]) -> dict[str, bool]:
    return {name: job.asset_layer.get(run.ledger.key(name)).is_partitioned for name in assets}


def _is_pandas(kind: Any) -> bool:
    return getattr(kind, "__module__", "").startswith("pandas")


def _store(value: Any, run: Run) -> Shown:
    """As Parquet or JSON, so that loading it runs no code."""
    objects = run.ledger.home.objects
    if _is_pandas(type(value)):
        value = pl.from_pandas(value, include_index=True)
    if isinstance(value, pl.DataFrame | pl.LazyFrame):
        table = value.lazy().collect()
        by_player = "player_id" in table and table["player_id"].is_unique().all()
        return Shown.of(
            table, version=objects.put_table(table), key_columns=["player_id"] if by_player else []
        )
    try:
        return Shown(version=objects.put_document(json.dumps(value), ".json"), suffix=".json")
    except TypeError as error:
        raise UserError(
            f"The home stores frames, and values that JSON can hold ({error}). "
            "Give this asset another `io_manager_key`."
        ) from None
