"""The table of contents: the stages' assets and checks, the jobs, the schedule and the sensors."""

from collections import ChainMap
from types import ModuleType
from typing import Any

import dagster as dg

from fairvalue_assets.drift import assets as drift
from fairvalue_assets.explanations import assets as explanations
from fairvalue_assets.fairness import assets as fairness
from fairvalue_assets.features import assets as features
from fairvalue_assets.features.graph_guard import refuse_demographic_paths
from fairvalue_assets.lineage import assets as lineage
from fairvalue_assets.models import assets as models
from fairvalue_assets.orchestration.decorators import CALCULATIONS
from fairvalue_assets.orchestration.partitions import snapshots
from fairvalue_assets.orchestration.records import prefix_of
from fairvalue_assets.orchestration.runs.automation import (
    files_observed,
    main_road_job,
    monthly_snapshot,
    snapshot_job,
    source_changed,
    tables_published,
)
from fairvalue_assets.orchestration.runs.executor import executor
from fairvalue_assets.orchestration.runs.resources import InputsResource, home_io_manager, settings_resource
from fairvalue_assets.orchestration.runs.webhook import alerts_posted
from fairvalue_assets.population import assets as population
from fairvalue_assets.pricing import assets as pricing
from fairvalue_assets.report import assets as report
from fairvalue_assets.sources import assets as sources
from fairvalue_assets.tracker import assets as tracker

__all__ = ["CALCULATIONS", "STAGES", "definitions_of", "defs", "snapshots", "with_settings"]

STAGES = (
    sources,
    population,
    features,
    models,
    fairness,
    explanations,
    tracker,
    drift,
    pricing,
    lineage,
    report,
)


def _assets_of(stage: ModuleType) -> dict[dg.AssetKey, Any]:
    """By key, so that one which a later stage imports counts once. Its group is its folder, or its own."""

    def grouped(spec: dg.AssetSpec) -> dg.AssetSpec:
        own = spec.group_name not in (None, "default")
        return spec if own else spec.replace_attributes(group_name=stage.__name__.split(".")[-2])

    found: Any = dg.load_assets_from_modules([stage], include_specs=True)
    return {min(getattr(one, "keys", None) or [one.key]): one for one in dg.map_asset_specs(grouped, found)}


def _guarded_assets() -> list[Any]:
    """Return every stage's assets, unless a demographic column could reach a feature or a model."""
    assets = list(ChainMap(*map(_assets_of, STAGES)).values())
    specs = [spec for asset in assets for spec in getattr(asset, "specs", [asset])]
    refuse_demographic_paths(specs, {name: step.contract for name, step in CALCULATIONS.items()})
    return assets


def with_settings(settings: dg.ResourceDefinition) -> dg.Definitions:
    return dg.Definitions(
        assets=_guarded_assets(),
        asset_checks=dg.load_asset_checks_from_modules(STAGES),
        jobs=[main_road_job, snapshot_job],
        schedules=[monthly_snapshot],
        sensors=[source_changed, files_observed, tables_published, alerts_posted],
        resources={"settings": settings, "inputs": InputsResource(), "io_manager": home_io_manager},
        executor=executor(),
    )


defs = with_settings(settings_resource({}))


def definitions_of(experiment: str) -> dg.Definitions:
    """The same assets under keys of the experiment's own, so that the main results stay as they are."""
    _guarded_assets()
    assets = dg.load_assets_from_modules(STAGES, key_prefix=prefix_of(experiment), include_specs=True)
    return dg.Definitions(assets, jobs=[snapshot_job], resources=defs.resources, executor=defs.executor)
