"""A code version follows what a function does, wherever that is written."""

import sys
from importlib import import_module
from itertools import count

import pytest

from fairvalue_assets.store.code import code_of

FILES = {
    "__init__.py": "",
    "step.py": (
        "from . import tables\nfrom .deep.inner import double\n\n"
        "@tables.checked_by(tables.is_sound)\n"
        'def step(x):\n    """Says what."""\n    import rapidfuzz\n'
        "    return double(x) + tables.FLOORS['low'] + rapidfuzz.fuzz.ratio('a', 'b')  # says why\n\n"
        "def bystander():\n    return 1\n"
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
    ],
)
def test_words_layout_and_unused_names_are_no_new_version(code_after, old, new):
    assert code_after(old, new).version == code_after().version


def test_every_library_that_is_used_counts_and_no_other(code_after):
    assert [name.lower() for name in code_after().libraries] == ["rapidfuzz"]
