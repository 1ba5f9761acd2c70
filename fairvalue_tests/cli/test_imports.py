import os
import subprocess
import sys

import pytest

FOR_FITTING = {"matplotlib", "optuna", "shap", "dice_ml", "statsmodels"}


def loaded_by(home, *arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "fairvalue_assets", *arguments],
        env=os.environ | {"FAIRVALUE_HOME": str(home.folder)},
        capture_output=True,
        text=True,
        check=True,
    )
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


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
    loaded = loaded_by(built, command, *arguments.get(command, []))
    assert needed in loaded
    assert not loaded & unneeded


def test_why_loads_the_audit_only_to_split_a_move(audited_after):
    home = audited_after("--set", "min_minutes=900")
    assert "pandera" in loaded_by(home, "why", "model_metrics")
    assert "pandera" not in loaded_by(home, "why", "population")
