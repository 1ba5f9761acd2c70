"""The one place where a step becomes a Dagster asset."""

from collections.abc import Iterator
from datetime import date

import dagster as dg

from fairvalue_assets.errors import UserError
from fairvalue_assets.orchestration.inputs import describe_run
from fairvalue_assets.orchestration.metadata import column_schema, materialisation
from fairvalue_assets.orchestration.progress import started
from fairvalue_assets.store.build import build
from fairvalue_assets.store.contract import ContractError
from fairvalue_assets.store.home import Home
from fairvalue_assets.store.inputs import Graph
from fairvalue_assets.store.objects import digest
from fairvalue_assets.store.records import SNAPSHOTS, Verdict, parse_snapshot
from fairvalue_assets.store.step import Run, Step

snapshots = dg.DynamicPartitionsDefinition(name=SNAPSHOTS)
CONTRACT = "keeps_its_contract"
_TAKEN_AT_THE_DOOR = {"release", "big_five", "archived_releases"}


def as_asset(step: Step, graph: Graph) -> dg.AssetsDefinition:
    claims = {check.__name__: check.__doc__ for check in step.checks}
    if step.contract:
        claims[CONTRACT] = f"Pandera's {step.contract.__name__}, validated before the table is written."

    spec = dg.AssetSpec(
        step.name,
        description=step.description,
        group_name=step.group,
        deps=sorted(set(step.inputs.values())),
        partitions_def=snapshots if step.partitioned else None,
        code_version=digest(step.code.model_dump()),
        kinds={"xgboost" if "models" in step.name else "polars"} if step.contract else {"html"},
        metadata=column_schema(step),
    )

    @dg.multi_asset(
        name=step.name,
        specs=[spec],
        can_subset=True,  # or Dagster would demand a result of every check
        check_specs=[
            dg.AssetCheckSpec(name, asset=step.name, description=says) for name, says in claims.items()
        ],
        required_resource_keys={"settings", "inputs"},
    )
    def materialise(
        context: dg.AssetExecutionContext,
    ) -> Iterator[dg.MaterializeResult | dg.AssetCheckResult]:
        started.info(step.name)
        try:
            run = _run_of(context, step)
            record, memo = build(step, graph, run)
        except (UserError, OSError) as error:
            if isinstance(error, ContractError) and step.contract:
                yield dg.AssetCheckResult(check_name=CONTRACT, passed=False, description=str(error))
            raise dg.Failure(str(error), allow_retries=False) from None
        verdicts = record.checks | ({CONTRACT: Verdict(passed=True)} if step.contract else {})
        yield dg.MaterializeResult(
            asset_key=step.name,
            data_version=dg.DataVersion(record.version),
            metadata=materialisation(step, record, memo, run.ledger),
            check_results=[
                dg.AssetCheckResult(
                    check_name=name,
                    passed=verdict.passed,
                    description=verdict.message or None,
                    severity=dg.AssetCheckSeverity.WARN,
                )
                for name, verdict in verdicts.items()
            ],
        )

    return materialise


def _run_of(context: dg.AssetExecutionContext, step: Step) -> Run:
    home = Home.open(running_on=context.instance)
    given = context.resources.inputs
    inputs = given.resolve(home, refresh=not _TAKEN_AT_THE_DOOR.isdisjoint(step.choices))
    snapshot: date | None = parse_snapshot(context.partition_key) if step.partitioned else None
    settings = context.resources.settings.resolve(home)
    return describe_run(home, inputs, settings, snapshot, id_=context.run.run_id, force=given.force)
