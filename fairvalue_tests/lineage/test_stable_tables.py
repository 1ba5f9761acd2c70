"""The home's tables/, read as a colleague with DuckDB would."""

import re
import shutil
from pathlib import Path

import dagster as dg
import duckdb
import numpy as np
import polars as pl
import pytest

from fairvalue_assets.definitions import defs
from fairvalue_assets.models import assets
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.orchestration.runs.automation import tables_published
from fairvalue_tests.commands import as_json, fairvalue
from fairvalue_tests.tables import as_if_real

DAY, EARLIER = "2026-06-12", "2025-06-30"
MANUAL = Path(__file__).parents[2] / "docs" / "analyst.md"


def contents(home):
    files = (path for path in (home.folder / "tables").rglob("*") if path.is_file())
    return {str(path.relative_to(home.folder / "tables")): path.read_bytes() for path in files}


def players_by_date(home):
    table = pl.read_parquet(home.folder / "tables" / "population", hive_partitioning=True)
    return {str(day): count for day, count in table.group_by("snapshot").len().rows()}


def test_the_manuals_queries_give_what_the_tables_hold(built, table, monkeypatch):
    monkeypatch.chdir(built.folder)
    queries = re.findall(r"```sql\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    # The small release's squads are smaller than real ones.
    clubs, premiums, ageing = (duckdb.sql(query.replace(">= 10", ">= 2")).pl() for query in queries[:3])

    by_club = table("player_estimates").filter(pl.len().over("club") >= 2).group_by("club")
    club, residual = by_club.agg(pl.col("residual").mean()).top_k(1, by="residual").row(0)
    assert clubs.select("club", "percent_above_record").row(0) == (club, round(100 * np.expm1(residual)))

    asked = {"group": "non-UEFA", "reference": "domestic", "measure": "adjusted_premium", "scope": "snapshot"}
    gap = table("group_gaps").filter(**asked, model="enriched", within="league", stratum="league=GB1")
    assert premiums["players"].to_list() == gap["players"].to_list()
    assert premiums["percent"].to_list() == (100 * (gap["estimate"].exp() - 1)).round().to_list()
    assert premiums.height == 1

    position, years_old, players, median = ageing.row(0)
    everyone = table("population").join(table("player_features"), on="player_id")
    theirs = everyone.filter(pl.col("age").floor() == years_old, position=position)
    assert (players, median) == (theirs.height, theirs["market_value_eur"].median())


def test_each_snapshot_is_there_once_read_only_and_with_no_input_table(audited_after):
    home = audited_after("--snapshot", EARLIER)
    fairvalue(home, "run", "--select", "population")  # a copied home's links are made again
    ledger = Ledger(home)
    assert players_by_date(home) == {
        day: ledger.table(ledger.latest("population", day)).height for day in (DAY, EARLIER)
    }
    path = home.folder / f"tables/model_metrics/snapshot={EARLIER}/data.parquet"
    assert path.samefile(ledger.path(ledger.latest("model_metrics", EARLIER)))
    assert not path.stat().st_mode & 0o222
    assert {"SIMULATED.txt", "player_profiles/data.parquet"} <= contents(home).keys()
    assert not [name for name in contents(home) if name.startswith("raw_")]


def test_an_experiment_a_failed_run_and_pruning_leave_it_alone(audited, monkeypatch):
    before = contents(audited)
    strict = ["run", "--select", "model_metrics", "--set", "min_minutes=2000"]
    fairvalue(audited, *strict, "--experiment", "strict")
    monkeypatch.setattr(assets, "regression_metrics", None)
    fairvalue(audited, *strict[:-1], "min_minutes=1500", fails=True)
    fairvalue(audited, "prune", "--keep", "1", "--experiment", "strict")
    tables_published(dg.build_sensor_context(instance=audited.instance))
    assert contents(audited) == before


def test_a_partial_run_with_other_settings_leaves_no_mixture(audited):
    before = players_by_date(audited)
    fairvalue(audited, "run", "--select", "population", "--set", "min_minutes=2000")
    assert players_by_date(audited)[DAY] < before[DAY]
    assert not (audited.folder / "tables" / "model_metrics").exists()


@pytest.mark.parametrize("harm", ["delete", "overwrite"])
def test_what_a_reader_does_is_put_right_by_the_next_run(audited, harm):
    run = ["run", "--select", "model_metrics"]
    fairvalue(audited, *run)
    before, metrics = contents(audited), as_json(audited, "show", "model_metrics")
    if harm == "delete":
        shutil.rmtree(audited.folder / "tables")
    else:  # as DuckDB's COPY does
        path = audited.folder / f"tables/model_metrics/snapshot={DAY}/data.parquet"
        duckdb.sql("SELECT 1").write_parquet(str(path))
    assert as_json(audited, "show", "model_metrics") == metrics
    assert "nothing to compute" in fairvalue(audited, *run).stderr
    assert contents(audited) == before


def test_a_run_from_the_ui_is_published_by_the_sensor(audited):
    config = {"resources": {"settings": {"config": {"min_minutes": 2000}}}}
    selection = [dg.AssetKey(name) for name in ("population_settings", "eligibility", "population")]
    defs.resolve_job_def("build_snapshot").execute_in_process(
        config, audited.instance, DAY, asset_selection=selection
    )
    before = players_by_date(audited)
    tables_published(dg.build_sensor_context(instance=audited.instance))
    assert players_by_date(audited)[DAY] == len(as_json(audited, "show", "population")) < before[DAY]


def test_real_results_replace_simulated_ones_and_never_the_reverse(audited, small_release, tmp_path):
    real = as_if_real(small_release, tmp_path / "as-real")
    fairvalue(audited, "run", "--source", real, "--select", "population", "--snapshot", EARLIER)
    after_real = contents(audited)
    assert (list(players_by_date(audited)), "SIMULATED.txt" in after_real) == ([EARLIER], False)
    fairvalue(audited, "run", "--source", small_release, "--select", "population", "--set", "min_minutes=900")
    assert contents(audited) == after_real
