import os
import subprocess
import sys

import pytest

FOR_FITTING = {"matplotlib", "optuna", "shap", "dice_ml", "statsmodels"}


@pytest.mark.parametrize(
    ("command", "needed", "unneeded"),
    [
        ("player", "xgboost", FOR_FITTING),
        ("audit", "pandera", FOR_FITTING | {"xgboost", "sklearn"}),
        ("players", "dagster", FOR_FITTING | {"xgboost", "sklearn", "pandera", "pandas"}),
        ("show", "dagster", FOR_FITTING | {"xgboost", "sklearn", "pandera", "pandas"}),
    ],
)
def test_a_question_loads_no_library_that_it_does_not_need(built, table, command, needed, unneeded):
    arguments = {"player": [str(table("population")["player_id"][0])], "show": ["population"]}
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "fairvalue_assets", command, *arguments.get(command, [])],
        env=os.environ | {"FAIRVALUE_HOME": str(built.folder)},
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert needed in loaded
    assert not loaded & unneeded
