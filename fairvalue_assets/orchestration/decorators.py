"""`dg.asset` with a contract, a code version and a memo.

Options beyond `Calculation`'s are Dagster's. `signature.py` says how parameters name the inputs.
"""

import inspect
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields
from typing import Any

import dagster as dg
import polars as pl

from fairvalue_assets.contract import ContractError, SettingsSchema, as_contract
from fairvalue_assets.errors import UserError
from fairvalue_assets.orchestration import dagster_internals
from fairvalue_assets.orchestration.calculation import CALCULATIONS, Calculation
from fairvalue_assets.orchestration.metadata import column_schema
from fairvalue_assets.orchestration.partitions import snapshots
from fairvalue_assets.orchestration.records import Verdict
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.settings import Group

SETTINGS = "settings"  # the UI group of every stage's settings
CONTRACT = "keeps_its_contract"
_OUR_OPTIONS = {option.name for option in fields(Calculation)}
_OP_OPTIONS = {"retry_policy", "op_tags", "pool", "hooks", "backfill_policy"}  # the rest describe the asset


class Asset(dg.AssetsDefinition):
    """A Dagster asset that, when called, runs its plain function."""

    @property
    def calculation(self) -> Calculation:
        return CALCULATIONS[self.op.name]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.calculation.function(*args, **kwargs)


Decorator = Callable[[Callable[..., Any]], Asset]


def snapshot_table(contract: type, **options: Any) -> Decorator:
    """Return a decorator for an asset with one table for each snapshot date."""
    return lambda function: _asset(
        function, contract=as_contract(contract), partitions_def=snapshots, **options
    )


def release_table(contract: type, **options: Any) -> Decorator:
    """Return a decorator for an asset with one table, whatever the date.

    A snapshot table that it reads arrives stacked over all snapshots.
    """
    return lambda function: _asset(function, contract=as_contract(contract), **options)


def snapshot_document(suffix: str, **options: Any) -> Decorator:
    """Return a decorator for an asset with one text file for each snapshot date."""
    return lambda function: _asset(function, suffix=suffix, partitions_def=snapshots, **options)


def stage_settings(name: str, group: type[Group], table: Callable[..., Decorator] = snapshot_table) -> Asset:
    """Return an asset with the part of a run's settings that one stage reads, so that lineage shows it."""
    names = tuple(group.model_fields)
    description = f"One row for each of these settings: {', '.join(names)}."

    @table(
        SettingsSchema,
        name=name,
        description=description,
        origin="setting",
        choices=names,
        group_name=SETTINGS,
    )
    def settings(run: Run) -> pl.DataFrame:
        return settings_table({setting: run.choices[setting] for setting in names})

    return settings


def settings_table(values: Mapping[str, Any]) -> pl.DataFrame:
    return pl.DataFrame({"setting": list(values), "value": [json.dumps(value) for value in values.values()]})


def _asset(function: Callable[..., Any], name: str = "", **options: Any) -> Asset:
    """Return the function as a Dagster asset, which the IO manager builds or finds in the memo."""
    name = name or function.__name__
    our_options = {key: options.pop(key) for key in _OUR_OPTIONS & options.keys()}
    op_options = {key: options.pop(key) for key in _OP_OPTIONS & options.keys()}
    calculation = Calculation(function, **our_options)
    contract = calculation.contract
    check_descriptions = {
        check.__name__: check.__doc__ for check in [*calculation.checks, *calculation.reviews]
    }
    if contract:
        check_descriptions[CONTRACT] = (
            f"Pandera's {contract.__name__}, validated before the table is written."
        )
    spec = dg.AssetSpec(
        name,
        # Not `ins`, which would open every input, and log each twice, even where the memo has the answer.
        deps=[*calculation.signature.assets, *options.pop("deps", ())],
        description=options.pop("description", inspect.getdoc(function)),
        kinds=options.pop("kinds", {"polars" if contract else "html"}),
        code_version=calculation.code.version,
        metadata=column_schema(contract) | options.pop("metadata", {}),
        **options,
    )

    @dg.multi_asset(
        name=name,
        specs=[spec],
        check_specs=[
            dg.AssetCheckSpec(check, asset=name, description=text)
            for check, text in check_descriptions.items()
        ],
        can_subset=True,  # or Dagster would demand a result of every check
        required_resource_keys={"io_manager"},
        **op_options,
    )
    def materialise(context: dg.AssetExecutionContext) -> Iterator[Any]:
        try:
            record, metadata = context.resources.io_manager.build(context, calculation)
        except (UserError, OSError) as error:
            if isinstance(error, ContractError) and contract:
                yield from _check_results(
                    context, {CONTRACT: Verdict(passed=False, message=str(error))}, "ERROR"
                )
            raise dg.Failure(str(error), allow_retries=isinstance(error, OSError)) from None
        if record is None:  # left out; Dagster would skip every reader of a step that yields nothing
            yield from (dg.MaterializeResult(key, metadata=metadata) for key in context.selected_asset_keys)
            return
        if context.selected_asset_keys:
            context.add_asset_metadata(metadata)  # a result's own would be logged twice
            yield dg.MaterializeResult(context.assets_def.key, data_version=dg.DataVersion(record.version))
        yield from _check_results(context, record.checks | {CONTRACT: Verdict(passed=True)}, "WARN")

    CALCULATIONS[name] = calculation
    return dagster_internals.as_subclass(materialise, Asset)


def _check_results(
    context: dg.AssetExecutionContext, verdicts: Mapping[str, Verdict], severity: str
) -> Iterator[Any]:
    """Yield Dagster's result for each selected check that has a verdict."""
    for key in sorted(context.selected_asset_check_keys):
        if verdict := verdicts.get(key.name):
            yield dg.AssetCheckResult(
                asset_key=key.asset_key,
                check_name=key.name,
                passed=verdict.passed,
                description=verdict.message or None,
                severity=dg.AssetCheckSeverity(severity),
            )
