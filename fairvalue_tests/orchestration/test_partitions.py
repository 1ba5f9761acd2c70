"""Users' assets that read other dates, all dates, or have partitions of their own."""

from datetime import date

import dagster as dg
import pandas as pd
import polars as pl
import pytest

from fairvalue_assets import notebook
from fairvalue_assets.definitions import defs, snapshots
from fairvalue_assets.errors import UserError
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.commands import as_json, fairvalue

pytestmark = pytest.mark.filterwarnings("ignore:.*(simulated data|newest snapshot)")
DAY, EARLIER = "2026-06-12", "2025-06-30"
ALL = dg.AllPartitionMapping()


def reading(mapping):
    return {"population": dg.AssetIn(partition_mapping=mapping)}


@dg.asset(
    partitions_def=snapshots,
    ins={
        "then": dg.AssetIn("population", partition_mapping=dg.SpecificPartitionsPartitionMapping([EARLIER]))
    },
)
def year_before(then: pl.DataFrame) -> pl.DataFrame:
    return then


@dg.asset(partitions_def=snapshots, ins=reading(ALL))
def all_dates(population: pl.DataFrame) -> pl.DataFrame:
    return population.group_by("snapshot").len().sort("snapshot")


@dg.asset
def undated(population: dict[str, pd.DataFrame]) -> pl.DataFrame:
    return pl.DataFrame(
        {"key": list(population), "players": [len(table.index) for table in population.values()]}
    )


@dg.asset(ins=reading(dg.SpecificPartitionsPartitionMapping([EARLIER])))
def one_date(population: pl.DataFrame) -> pl.DataFrame:
    return population


@dg.asset(partitions_def=dg.StaticPartitionsDefinition(["Attack", "Defender"]))
def by_position(context: dg.AssetExecutionContext, player_profiles: pl.DataFrame) -> pl.DataFrame:
    return player_profiles.filter(position=context.partition_key)


@dg.asset
def positions(by_position: pl.DataFrame) -> pl.DataFrame:
    return by_position.select("partition", "position").unique()


DAYS = dg.DailyPartitionsDefinition("2024-01-01")


@dg.asset(partitions_def=DAYS)
def daily(context: dg.AssetExecutionContext) -> pl.DataFrame:
    return pl.DataFrame({"day": [context.partition_key]})


@dg.asset(
    partitions_def=DAYS,
    ins={
        "daily": dg.AssetIn(partition_mapping=dg.TimeWindowPartitionMapping(start_offset=-1, end_offset=-1))
    },
)
def yesterday(daily: pl.DataFrame) -> pl.DataFrame:
    return daily


THEIRS = [year_before, all_dates, undated, one_date, by_position, positions, daily, yesterday]
MERGED = dg.Definitions.merge(defs, dg.Definitions(assets=THEIRS))


def materialise(home, asset, partition=None):
    MERGED.resolve_implicit_global_asset_job_def().execute_in_process(
        instance=home.instance, partition_key=partition, asset_selection=[dg.AssetKey(asset)]
    )
    return Ledger(home).table(Ledger(home).latest(asset, partition))


@pytest.fixture
def two_dates(audited_after):
    return audited_after("--snapshot", EARLIER)


@pytest.mark.parametrize(("asset", "partition"), [("year_before", DAY), ("one_date", None)])
def test_a_mapped_input_is_the_date_that_it_is_mapped_to(two_dates, asset, partition):
    assert materialise(two_dates, asset, partition).equals(notebook.load("population", EARLIER))
    assert [str(link.snapshot) for link in Ledger(two_dates).latest(asset).inputs] == [EARLIER]
    assert "STALE" not in fairvalue(two_dates, "show", asset).stderr


def test_stacked_snapshots_say_which_is_which(two_dates):
    sizes = [(day, notebook.load("population", day).height) for day in (EARLIER, DAY)]
    assert [(str(day), size) for day, size in materialise(two_dates, "all_dates", DAY).rows()] == sizes
    assert materialise(two_dates, "undated").rows() == sizes


def test_all_dates_may_be_one_and_a_new_one_makes_the_stack_stale(audited):
    assert materialise(audited, "all_dates", DAY)["snapshot"].to_list() == [date.fromisoformat(DAY)]
    audited.instance.add_dynamic_partitions("snapshot", [EARLIER])
    with pytest.raises(UserError, match=f"population has not been built for {EARLIER}"):
        materialise(audited, "year_before", DAY)
    fairvalue(audited, "run", "--select", "population", "--snapshot", EARLIER)
    assert f"snapshot {EARLIER} has been built since" in fairvalue(audited, "show", "all_dates").stderr


def test_a_users_own_partitions_work_and_are_no_snapshots(audited):
    for position in ("Attack", "Defender"):
        assert set(materialise(audited, "by_position", position)["position"]) == {position}
    assert sorted(materialise(audited, "positions").rows()) == [
        ("Attack", "Attack"),
        ("Defender", "Defender"),
    ]
    for day in ("2024-03-01", "2024-03-02"):
        materialise(audited, "daily", day)
    assert materialise(audited, "yesterday", "2024-03-02").item() == "2024-03-01"

    assert [str(day) for day in Ledger(audited).snapshots()] == [DAY]
    assert "partition Defender" in fairvalue(audited, "show", "by_position").stderr
    fairvalue(audited, "prune", "--keep", "1")
    assert MERGED.load_asset_value("daily", partition_key="2024-03-01").item() == "2024-03-01"
    assert len(as_json(audited, "history", "by_position")) == 1
    in_the_job = MERGED.resolve_job_def("build_snapshot").asset_layer.executable_asset_keys
    assert {asset.key.path[0] for asset in THEIRS if asset.key in in_the_job} == {
        "year_before",
        "all_dates",
        "undated",
        "one_date",
    }
