"""A code version follows what a function does, wherever that is written."""

import shutil
import subprocess
import sys
from importlib import import_module
from itertools import count
from pathlib import Path

import pytest

from fairvalue_assets.installation import PACKAGE_FOLDER
from fairvalue_assets.orchestration import source
from fairvalue_assets.orchestration.code import code_of

FILES = {
    "__init__.py": "",
    "step.py": (
        "from . import tables\nfrom .deep.inner import double\n\n"
        "@tables.checked_by(tables.is_sound)\n"
        'def step(x):\n    """Says what."""\n    import rapidfuzz\n'
        "    return double(x) + tables.FLOORS['low'] + rapidfuzz.fuzz.ratio('a', 'b')  # says why\n\n"
        "def bystander():\n    return 1\n\ndef x():\n    return 'hidden by a parameter'\n"
    ),
    "tables.py": "FLOORS = {'low': 450}\nOTHER = 7\nis_sound = bool\n"
    "checked_by = lambda check: lambda step: step\n",
    "deep/__init__.py": "",
    "deep/inner.py": "def double(x):\n    return 2 * x\n",
    "deep/inner.csv": "a,b\n",
}
_copies = count()


@pytest.fixture
def code_after(tmp_path, monkeypatch):
    def code(old="", new=""):
        folder = tmp_path / str(next(_copies))
        assert not old or any(old in text for text in FILES.values())
        for name, text in FILES.items():
            (path := folder / "users_code" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text.replace(old, new))
        with monkeypatch.context() as patch:
            patch.syspath_prepend(folder)
            found = code_of(import_module("users_code.step").step)
        for name in [name for name in sys.modules if name.startswith("users_code")]:
            del sys.modules[name]
        return found

    return code


@pytest.mark.parametrize(
    ("old", "new"), [("2 * x", "3 * x"), ("450", "900"), ("bool", "int"), ("a,b", "a,c"), ("(x) +", "(x) -")]
)
def test_a_change_in_a_subpackage_a_table_or_a_data_file_is_a_new_version(code_after, old, new):
    assert code_after(old, new).version != code_after().version


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Says what", "Says more"),
        ("says why", "no"),
        ("2 * x", "(2*x)"),
        ("return 1", "return 2"),
        ("= 7", "= 8"),
        ("hidden by", "behind"),
    ],
)
def test_words_layout_and_unused_names_are_no_new_version(code_after, old, new):
    assert code_after(old, new).version == code_after().version


def test_every_library_that_is_used_counts_and_no_other(code_after):
    assert [name.lower() for name in code_after().libraries] == ["rapidfuzz"]


SYNTAX = """
class Empty:
    pass
def step(x, *, y=None):
    return f'{x:{y}.2f} {x!r:>{y}}\\U0001fae8', [], None
"""
SPELL = """
import hashlib, pathlib, runpy, sys
Source = runpy.run_path(sys.argv[1])["Source"]
for file in sys.argv[2:]:
    source = Source("package.module", pathlib.Path(file))
    names = sorted(use.rpartition(".")[2] for use in source.definition("*").uses)
    print(hashlib.sha256(str([source.definition(name).text for name in names]).encode()).hexdigest()[:16])
"""


def spelt_by(python, *files):
    command = [python, "-P", "-c", SPELL, source.__file__, *files]
    return subprocess.run(command, capture_output=True, text=True).stdout.split()


def test_a_version_is_the_same_on_every_python(tmp_path):
    (sample := tmp_path / "sample.py").write_text(SYNTAX)
    assert spelt_by(sys.executable, sample) == ["b249590099bba0c3"]
    files = [sample, *sorted(PACKAGE_FOLDER.rglob("*.py"))]
    others = [*Path(sys.base_prefix).parent.glob("3.1[1-9]*/bin/python3")]  # as pyenv keeps them
    others += filter(None, (shutil.which(f"python3.{minor}") for minor in range(11, 15)))
    pythons = {Path(python).resolve() for python in [sys.executable, *others]}
    assert len({tuple(found) for python in pythons if (found := spelt_by(python, *files))}) == 1
