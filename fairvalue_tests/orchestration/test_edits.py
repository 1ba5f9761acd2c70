"""Code that is edited, or a library that is replaced, while a process has it imported."""

import os
import shutil
import subprocess
import sys

import pytest

from fairvalue_assets import installation
from fairvalue_assets.installation import PACKAGE_FOLDER, CodeChanged, require_unchanged
from fairvalue_tests.commands import fairvalue
from fairvalue_tests.processes import fairvalue_process

NOTEBOOK = """
import pathlib, warnings
from fairvalue_assets import notebook
from fairvalue_assets.errors import UserError

def is_stale():
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        notebook.load("model_metrics")
    return any("the code of" in str(one.message) for one in warned)

print(is_stale())
ridge = pathlib.Path("fairvalue_assets/models/algorithms/ridge.py")
ridge.write_text(ridge.read_text().replace("logspace(-2, 3, 16)", "logspace(6, 7, 2)"))
print(is_stale())
try:
    notebook.sweep({"seed": [0]})
except UserError as error:
    print(error)
"""


def test_an_open_notebook_notices_an_edit_and_stores_nothing_under_its_version(audited, tmp_path):
    shutil.copytree(PACKAGE_FOLDER, tmp_path / "fairvalue_assets")
    before = fairvalue(audited, "show", "model_metrics", "--format", "csv").stdout
    printed = subprocess.run([sys.executable, "-c", NOTEBOOK], cwd=tmp_path, capture_output=True, text=True)
    fresh, edited, refusal = printed.stdout.splitlines()
    assert (fresh, edited) == ("False", "True")
    assert "ridge.py has changed since this process imported it" in refusal

    with fairvalue_process(audited, "run", "--select", "model_metrics", cwd=tmp_path) as run:
        assert run.wait() == 0
    assert fairvalue(audited, "show", "model_metrics", "--format", "csv").stdout != before


def test_an_edit_that_was_undone_still_counts(tmp_path):
    (file := tmp_path / "mine.py").write_text("x = 1")
    os.utime(file, (0, 0))
    require_unchanged([file])
    file.write_text("x = 2")  # it may have been imported now
    file.write_text("x = 1")
    with pytest.raises(CodeChanged, match=r"mine\.py"):
        require_unchanged([file])


def test_no_step_runs_once_a_library_has_been_replaced(audited, tmp_path, monkeypatch):
    monkeypatch.setattr(installation, "_LIBRARIES", [tmp_path / "xgboost-3.1.dist-info"])
    result = fairvalue(audited, "run", "--select", "population", "--set", "min_minutes=900", fails=True)
    assert "xgboost-3.1 has changed since this process imported it" in result.stderr
