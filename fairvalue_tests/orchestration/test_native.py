"""What a Dagster user expects: plain assets downstream, `load_asset_value`, options, and `dg`."""

import shutil
import subprocess
import sys
from pathlib import Path

import dagster as dg
import pandas as pd
import polars as pl
import pytest

from fairvalue_assets.definitions import defs, snapshots, with_settings
from fairvalue_assets.orchestration.decorators import CALCULATIONS, snapshot_table
from fairvalue_assets.orchestration.metadata import OutputPreview
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.orchestration.runs.resources import settings_resource
from fairvalue_assets.population.schemas import PlayerTable
from fairvalue_tests.commands import as_json, fairvalue
from fairvalue_tests.reference import ROOT

DAY = "2026-06-12"


@dg.asset(partitions_def=snapshots)
def dearest(population: pd.DataFrame) -> pd.DataFrame:
    return population.nlargest(3, "market_value_eur")


def materialise(home, asset, **config):
    job = dg.Definitions.merge(defs, dg.Definitions(assets=[dearest])).resolve_job_def("build_snapshot")
    return job.execute_in_process(
        run_config={"resources": {name: {"config": values} for name, values in config.items()}},
        instance=home.instance,
        partition_key=DAY if job.asset_layer.get(dg.AssetKey(asset)).is_partitioned else None,
        asset_selection=[dg.AssetKey(asset)],
    )


def test_a_plain_asset_reads_the_version_that_has_its_runs_settings(audited):
    usual = pl.DataFrame(as_json(audited, "show", "population"))
    fairvalue(audited, "run", "--select", "population", "--set", "min_minutes=4000")
    assert defs.load_asset_value("population", partition_key=DAY).height == usual.height

    materialise(audited, "dearest")
    assert [row["market_value_eur"] for row in as_json(audited, "show", "dearest")] == [
        *usual["market_value_eur"].top_k(3).sort(descending=True)
    ]
    materialise(audited, "dearest", settings={"min_minutes": 4000})
    assert Ledger(audited).latest("dearest").choices["min_minutes"] == 4000


def test_a_source_in_the_launchpad_holds_for_one_run(audited, small_release, tmp_path):
    before = audited.read_json("inputs")
    materialise(
        audited, "release", inputs={"source": str(shutil.copytree(small_release, tmp_path / "other"))}
    )
    assert audited.read_json("inputs") == before


def test_our_decorators_pass_dagsters_options_through_and_stay_plain_functions(monkeypatch):
    monkeypatch.setattr("fairvalue_assets.orchestration.decorators.CALCULATIONS", dict(CALCULATIONS))
    eager, retries = dg.AutomationCondition.eager(), dg.RetryPolicy(2)

    @snapshot_table(
        PlayerTable,
        owners=["team:data"],
        tags={"cost": "low"},
        automation_condition=eager,
        retry_policy=retries,
    )
    def ids(population: pl.DataFrame) -> pl.DataFrame:
        return population.select("player_id")

    spec = ids.get_asset_spec()
    assert isinstance(ids, dg.AssetsDefinition)
    assert (spec.owners, spec.tags["cost"], spec.automation_condition) == (["team:data"], "low", eager)
    assert ids.op.retry_policy == retries
    assert ids(pl.DataFrame({"player_id": [7], "age": [30]})).rows() == [(7,)]


@pytest.mark.skipif(not Path(sys.executable).with_name("dg").exists(), reason="dg is not installed")
def test_dg_launches_an_asset_in_a_checkout(audited, monkeypatch):
    monkeypatch.setenv("DAGSTER_HOME", str(audited.dagster_folder))
    command = [
        Path(sys.executable).with_name("dg"),
        "launch",
        "--assets",
        "population_funnel",
        "--partition",
        DAY,
    ]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    assert as_json(audited, "show", "population_funnel")


def test_the_launchpad_opens_filled_in_and_a_bad_value_never_becomes_a_run(audited):
    filled = with_settings(settings_resource(audited.settings().model_dump())).resolve_job_def(
        "build_snapshot"
    )
    shown = (
        filled.run_config_schema.config_type.fields["resources"].config_type.fields["settings"].default_value
    )
    assert shown["config"]["bootstrap_replicates"] == 50
    runs = audited.instance.get_runs_count()
    with pytest.raises(dg.DagsterInvalidConfigError, match=r"^Setting min_minutes=-5"):
        materialise(audited, "population", settings={"min_minutes": -5})
    assert audited.instance.get_runs_count() == runs


def test_a_preview_names_leagues_and_rounds_no_number_to_zero():
    table = pl.DataFrame({"league": "L1", "p_value": 1.234e-9, "share": 0.123456, "error_eur": 1335133.3333})
    assert OutputPreview.of(table, version="").preview == [
        {"league": "Bundesliga", "p_value": "1.2e-09", "share": "0.1235", "error_eur": "1335133.0"}
    ]
