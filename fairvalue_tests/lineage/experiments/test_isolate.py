import math

import joblib
import polars as pl
import pytest

from fairvalue_assets.lineage.experiments.isolate import shapley
from fairvalue_assets.lineage.figures import move
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.commands import as_json, fairvalue
from fairvalue_tests.tables import edited_release


def test_shapley_values_of_the_glove_game():
    """One left glove and two right ones; only a pair is worth anything."""
    subsets = [frozenset(at for at in range(3) if mask >> at & 1) for mask in range(8)]
    assert shapley({some: float(0 in some and len(some) > 1) for some in subsets}) == pytest.approx(
        [2 / 3, 1 / 6, 1 / 6]
    )


@pytest.fixture
def _in_this_process():
    """Workers would take longer to start than to build. The sweep's test has real ones."""
    with joblib.parallel_config("sequential"):
        yield


@pytest.mark.usefixtures("_in_this_process")
def test_two_tables_and_a_setting_each_get_their_share_and_a_player_his_own_story(
    audited, small_release, tmp_path
):
    ledger = Ledger(audited)
    star = ledger.table(ledger.latest("population")).sort("market_value_eur").row(-1, named=True)
    his, value = pl.col("player_id") == str(star["player_id"]), pl.col("market_value_in_eur")
    source = edited_release(
        small_release,
        tmp_path / "edited",
        player_valuations=lambda table: table.with_columns(pl.when(his).then(value + "0").otherwise(value)),
        appearances=lambda table: table.with_columns(
            assists=pl.when(his).then(pl.lit("1")).otherwise("assists")
        ),
    )
    fairvalue(audited, "run", "--source", source, "--select", "model_metrics", "--set", "min_minutes=900")
    runs = audited.instance.get_runs_count()

    why = as_json(audited, "why", "model_metrics", "--isolate")
    shares = {share["name"]: share["share"] for share in why["shares"]}
    assert shares.keys() == {"min_minutes", "raw_player_valuations", "raw_appearances"}
    assert sum(shares.values()) == pytest.approx(why["changes"][0]["change"], abs=1e-12)
    assert shares["raw_player_valuations"] > 0  # a tenfold value is a large miss
    assert audited.instance.get_runs_count() == runs
    of_population = as_json(audited, "why", "population", "--isolate")
    players, counted = of_population["changes"][0], of_population["shares"]
    assert {share["name"]: share["share"] for share in counted if share["share"]} == {
        "min_minutes": players["change"]
    }

    asked = ["why", "oof_predictions", "--player", star["player_id"]]
    story = as_json(audited, *asked)["player"]
    assert {one["name"] for one in story["inputs"]} == {"assists_per90", "goal_contributions_per90"}
    move = math.log(story["after_eur"] / story["before_eur"])
    assert story["from_inputs"] + story["from_refit"] == pytest.approx(move, abs=1e-5)
    name = ledger.table(ledger.latest("raw_players")).filter(player_id=star["player_id"])["name"].item()
    assert name in fairvalue(audited, *asked).stdout


@pytest.mark.parametrize(
    ("ends", "text"),
    [
        ((0.54931, 0.549337), "0.549310 → 0.549337 (+0.000027)"),
        ((0.5, 0.25), "0.5000 → 0.2500 (-0.2500)"),
        ((1_000_000, 1_250_000, "estimate_eur"), "€1,000,000 → €1,250,000 (+25%)"),
        ((1_000_000, 997_000, "estimate_eur"), "€1,000,000 → €997,000 (-0.30%)"),
        ((1_000_000, 1_000_020, "estimate_eur"), "€1,000,000 → €1,000,020 (+0.0020%)"),
        ((None, 3), "missing → 3"),
    ],
)
def test_a_move_has_digits_enough_to_show(ends, text):
    assert move(*ends) == text
