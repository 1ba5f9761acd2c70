import errno
from datetime import date
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairvalue_assets.errors import UserError
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.objects import content_hash
from fairvalue_assets.spreadsheets import as_csv

TABLE = pl.DataFrame(
    {
        "id": [1, 2],
        "name": ["é", None],
        "day": [date(2024, 6, 12), None],
        "size": [0.5, 2.0],
        "on": [True, None],
        "blob": [b"a", b""],
    }
)
cells = st.lists(st.one_of(st.none(), st.text("ab", max_size=2)), max_size=3)


@given(cells, cells)
def test_only_equal_tables_share_a_hash(one, other):
    hashes = [
        content_hash(pl.DataFrame({"text": column}, schema={"text": pl.String})) for column in (one, other)
    ]
    assert (hashes[0] == hashes[1]) == (one == other)


def test_the_hash_is_of_content_however_it_is_laid_out(home):
    version = home.objects.put_table(TABLE)
    assert version == "d7e47436ef2b958c"  # stored homes rely on it
    assert content_hash(pl.concat([TABLE[:1], TABLE[1:]], rechunk=False)) == version
    assert content_hash(home.objects.table(version)) == version
    assert content_hash(TABLE.rename({"id": "other"})) != version


def test_a_full_disk_leaves_no_part_of_a_table(home, monkeypatch):
    def fill_up(path, content):
        path.write_text("PAR1")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "write_bytes", fill_up)
        home.objects.put_table(TABLE)
    assert list(home.objects.folder.iterdir()) == []
    assert home.objects.table(home.objects.put_table(TABLE)).equals(TABLE)


def test_a_home_from_a_newer_release_is_refused(home):
    assert home.read_json("format") == 1
    home.write_json("format", 2)
    with pytest.raises(UserError, match="format version 2"):
        Home.open()


def test_exported_names_stay_text_and_numbers_stay_numbers():
    exported = as_csv(pl.DataFrame({"name": ["=1+1", "@x", "A-B"], "gap": [-1, 2, 3]}))
    assert exported.splitlines()[1:] == ["'=1+1,-1", "'@x,2", "A-B,3"]
