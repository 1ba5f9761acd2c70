import os
import subprocess
import sys

import pytest

from fairvalue_assets.start_up import hide_from


def test_a_companion_is_hidden_from_one_library_alone(tmp_path, monkeypatch):
    asks = "try:\n import companion\nexcept ImportError:\n companion = None\n"
    for name, code in {"companion": "", "shunning": asks, "welcoming": asks}.items():
        (tmp_path / f"{name}.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path])
    hide_from("shunning", "companion")
    assert __import__("shunning").companion is None
    assert __import__("welcoming").companion is sys.modules["companion"]


@pytest.mark.parametrize(("command", "needed"), [("player", "xgboost"), ("audit", "pandera")])
def test_a_question_loads_no_library_that_only_fitting_needs(built, table, command, needed):
    arguments = [str(table("population")["player_id"][0])] * (command == "player")
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "fairvalue_assets", command, *arguments],
        env=os.environ | {"FAIRVALUE_HOME": str(built.folder)},
        capture_output=True,
        text=True,
        check=True,
    )
    modules = [line.rpartition("|")[2].strip() for line in done.stderr.splitlines()]
    loaded = {module.partition(".")[0] for module in modules if module.count(".") > 1}
    assert needed in loaded | set(modules)
    assert not loaded & {"pandas", "sklearn", "matplotlib"}
