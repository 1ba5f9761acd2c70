"""docs/extending.md, applied to a copy of the package and run as written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.reference import ROOT

pytestmark = pytest.mark.slow
BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/extending.md").read_text(encoding="utf-8"), re.S)


def apply(language, block, folder):
    """The first line names a file. Python is added to its end; a diff adds lines after one that is there."""
    heading, text = block.split("\n", 1)
    file = folder / heading.split()[1]
    before = file.read_text(encoding="utf-8") if file.exists() else ""
    if language == "python":
        after = before + text
    else:
        anchor, *added = (line[1:] for line in text.splitlines(keepends=True))
        assert before.count(anchor) == 1, f"{file.name} no longer has {anchor!r}"
        after = before.replace(anchor, anchor + "".join(added))
    file.write_text(after, encoding="utf-8")


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    """The ledger of the home that the page's commands leave."""
    folder = tmp_path_factory.mktemp("recipes")
    shutil.copytree(ROOT / "fairvalue_assets", folder / "fairvalue_assets")
    for language, block in BLOCKS:
        if language != "sh":
            apply(language, block, folder)
    script = "".join(block for language, block in BLOCKS if language == "sh") + 'echo; echo "$FAIRVALUE_HOME"'
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(folder), "TMPDIR": str(folder)}
    done = subprocess.run(
        ["bash", "-exo", "pipefail", "-c", script],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return Ledger(Home.open(Path(done.stdout.splitlines()[-1])))


def stored(ledger, asset):
    return ledger.table(ledger.latest(asset))


def test_the_feature_reaches_the_models_that_the_page_names(followed):
    used = stored(followed, "shap_importance").filter(feature="scoring_game_share")
    assert set(used["model"]) == {"context", "performance", "enriched"}


@pytest.mark.parametrize("algorithm", ["lasso", "stumps"])
def test_the_algorithm_competes_and_learns(followed, algorithm):
    errors = stored(followed, "model_metrics").filter(algorithm=algorithm)
    assert set(errors["model"]) == {"context", "performance", "lean"}
    assert errors["log_r2"].min() > 0.2


def test_the_model_sees_its_allow_list_and_is_in_every_result(followed):
    seen = stored(followed, "shap_importance").filter(model="lean")["feature"]
    assert set(seen) == {"age", "appearances", "league", "club_points_per_game"}
    for asset in ("interval_coverage", "tier_metrics", "fairness_metrics", "model_decay", "served_models"):
        assert "lean" in stored(followed, asset)["model"], asset


@pytest.mark.parametrize(
    ("asset", "rule"), [("teenagers", pl.col("age") < 20), ("veterans", pl.col("age") > 32)]
)
def test_plain_dagster_assets_read_and_store_tables(followed, asset, rule):
    expected = stored(followed, "player_features").filter(rule)["player_id"]
    assert set(stored(followed, asset)["player_id"]) == set(expected) != set()


def test_assets_with_a_pandas_contract_store_its_columns_and_no_index(followed):
    minutes = stored(followed, "player_features").select("player_id", "minutes")
    assert stored(followed, "regulars").equals(minutes.filter(pl.col("minutes") >= 3000))
    busiest = stored(followed, "busiest")
    assert busiest.columns == minutes.columns
    assert busiest["minutes"].equals(minutes["minutes"].sort(descending=True).head(10))
