"""Loading and storing in the home, for our decorators' assets and for plain ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import dagster as dg

from fairvalue_assets.contract import Table
from fairvalue_assets.errors import UserError
from fairvalue_assets.orchestration import dagster_internals
from fairvalue_assets.orchestration.calculation import Calculation, empty_table, left_out_by, models_needing
from fairvalue_assets.orchestration.code import code_of
from fairvalue_assets.orchestration.commentary import as_commentary
from fairvalue_assets.orchestration.metadata import OutputPreview, materialisation
from fairvalue_assets.orchestration.partitions import are_snapshots, maps_to_all
from fairvalue_assets.orchestration.plain_values import load_one, load_several, store
from fairvalue_assets.orchestration.records import Ledger, Record, parse_snapshot, split_key
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.pandas_frames import as_annotated


@dataclass
class HomeIOManager(dg.IOManager):
    """Inputs are chosen by the run's release and settings, so that runs in flight stay apart."""

    run: Callable[[], Run]  # called within a step, so that a bad source or setting is that step's message
    remarks: Callable[[Ledger, Record], dict[str, Any]]  # more metadata for a new record
    # Many steps read the same inputs, and a run builds none of them again once it has been read.
    _input_cache: dict[tuple[Any, ...], list[Record]] = field(default_factory=dict)
    _listed_snapshots: set[str] = field(default_factory=set)  # snapshots that are in the UI's list

    def build(
        self, context: dg.AssetExecutionContext, calculation: Calculation
    ) -> tuple[Record | None, dict[str, Any]]:
        """Return the record of one of our decorators' assets, or None if it is left out, and its metadata."""
        partitions = context.assets_def.partitions_def
        partition = context.partition_key if partitions else None
        run, asset = self._begin_writing(context.assets_def.key, partitions, partition)
        left_out = left_out_by(run.choices["models"])
        if asset in left_out:
            return None, {"left out": "No model of this run's needs it, so nothing was computed or stored."}
        inputs = {}
        for name in calculation.signature.assets:
            if name in left_out:
                continue
            is_partitioned = dagster_internals.partitions_of(context, run.ledger.key(name)) is not None
            inputs[name] = self._input_records(run, name, is_partitioned)
        record, output = calculation.build(asset, inputs, run)
        for review in calculation.reviews:
            with as_commentary(f"The check {review.__name__}"):
                if verdict := review(run.ledger, record):
                    record.checks[review.__name__] = verdict
        return record, self._metadata(run, record, output, calculation.contract)

    def load_input(self, context: dg.InputContext) -> Any:
        """Return an input of a plain Dagster asset, as the type that its annotation names."""
        annotation = context.dagster_type.typing_type
        reader = dagster_internals.reader_of(context)  # the asset that is reading
        run, asset = self._run_and_name(context.asset_key)
        if asset in left_out_by(run.choices["models"]):
            return as_annotated(empty_table(asset), annotation)
        if not context.has_asset_partitions:
            (record,) = run.require(asset, partitioned=False)
            return load_one(run, run.of_newest_snapshot(record), annotation)
        if reader and maps_to_all(reader.get_partition_mapping(context.asset_key), reader.partitions_def):
            return load_several(run, run.require(asset, partitioned=True), annotation)
        records = []
        for key in sorted(context.asset_partition_keys):
            run_at_key, _ = self._run_and_name(context.asset_key, context.asset_partitions_def, key)
            records += run_at_key.require(asset, partitioned=True)
        if len(records) == 1:
            return load_one(run, records[0], annotation)
        return load_several(run, records, annotation)

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        """Store what a plain Dagster asset returned, and record which inputs it was built from."""
        if obj is None:
            return
        partitions = context.asset_spec.partitions_def
        if partitions and len(context.asset_partition_keys) > 1:
            raise UserError("The home stores one partition a run. Give this asset no `backfill_policy`.")
        key = context.asset_partition_key if partitions else None
        run, asset = self._begin_writing(context.asset_key, partitions, key)
        output = store(obj, run.ledger.home.objects)
        parents: list[Record] = []
        stacks: list[str] = []  # the inputs of which it reads every partition
        for dep in context.asset_spec.deps:
            is_partitioned = dagster_internals.partitions_of(context, dep.asset_key) is not None
            parent_run, name = self._run_and_name(dep.asset_key)
            if is_partitioned and not maps_to_all(dep.partition_mapping, partitions):
                parents += self._mapped_records(context, dep)
                continue
            parents += parent_run.find(name, partitioned=is_partitioned)
            if is_partitioned:
                stacks.append(name)
        reads_optional = any(
            split_key(dep.asset_key)[1] in models_needing() for dep in context.asset_spec.deps
        )
        record = run.record(
            output,
            parents,
            ["models"] if reads_optional else [],
            asset=asset,
            code=code_of(dagster_internals.function_of(context)),
            inputs=[parent.link() for parent in parents],
            stacks=stacks,
            simulated=any(parent.simulated for parent in parents),
        )
        context.add_output_metadata(self._metadata(run, record, output, None))

    def _mapped_records(self, context: dg.OutputContext, dep: dg.AssetDep) -> Iterator[Record]:
        """Yield the partitions of an input that the output's own partition maps to, where they are built."""
        partitions = dagster_internals.partitions_of(context, dep.asset_key)
        for key in dagster_internals.mapped_keys(context, dep.asset_key):
            run, name = self._run_and_name(dep.asset_key, partitions, key)
            yield from run.find(name, partitioned=True)

    def _metadata(
        self, run: Run, record: Record, output: OutputPreview, contract: type[Table] | None
    ) -> dict[str, Any]:
        return materialisation(record, output, run.ledger, contract, self.remarks(run.ledger, record))

    def _input_records(self, run: Run, asset: str, is_partitioned: bool) -> list[Record]:
        """Return the records of an input that match the run's release and settings."""
        key = (run.ledger.experiment, asset, run.snapshot if is_partitioned else None)
        if key not in self._input_cache:
            self._input_cache[key] = run.require(asset, partitioned=is_partitioned)
        return self._input_cache[key]

    def _begin_writing(
        self, key: dg.AssetKey, partitions: dg.PartitionsDefinition | None, partition: str | None
    ) -> tuple[Run, str]:
        """Return what `_run_and_name` does, having added a new snapshot to Dagster's partitions."""
        run, asset = self._run_and_name(key, partitions, partition)
        if run.snapshot and str(run.snapshot) not in self._listed_snapshots:
            run.ledger.add_snapshot(run.snapshot)
            self._listed_snapshots.add(str(run.snapshot))
        return run, asset

    def _run_and_name(
        self,
        key: dg.AssetKey,
        partitions: dg.PartitionsDefinition | None = None,
        partition: str | None = None,
    ) -> tuple[Run, str]:
        """Return the run as it sees one partition of an asset, and the asset's name."""
        experiment, asset = split_key(key)
        run = replace(self.run(), ledger=Ledger(self.run().ledger.home, experiment))
        if partition and are_snapshots(partitions):
            return replace(run, snapshot=parse_snapshot(partition)), asset
        return replace(run, partition=partition), asset
