import subprocess
import sys
import zipfile
from datetime import date

import polars as pl
import pytest

from fairvalue_assets.errors import UserError
from fairvalue_assets.sources import unpacking
from fairvalue_assets.sources.archive import take_release
from fairvalue_assets.sources.releases import TABLES, Release, known_release, list_releases, load_release


def rewrite(path, change):
    change(pl.read_csv(path, infer_schema=False)).write_csv(path, compression="gzip")


def test_a_release_is_its_content_whatever_the_files(home, tiny, tmp_path):
    release = take_release(home, str(tiny))
    with zipfile.ZipFile(tmp_path / "saved.zip", "w", zipfile.ZIP_DEFLATED) as saved:
        for number, name in enumerate(TABLES):
            table = pl.read_csv(tiny / f"{name}.csv.gz", try_parse_dates=True, infer_schema_length=None)
            table = table.reverse().select(reversed(table.columns)).rename(str.upper)
            with saved.open(f"a/b/{name}.{'csv' if number % 2 else 'parquet'}", "w") as member:
                if number % 2:
                    member.write(table.write_csv(separator=";", decimal_comma=True).encode())
                else:
                    table.write_parquet(member)
    assert take_release(home, str(tmp_path / "saved.zip")).id == release.id
    assert [(found.id, found.archived_at) for found in list_releases(home)] == [
        (release.id, release.archived_at)
    ]
    assert release.simulated and not release.pinned


def test_a_changed_table_alone_gets_a_new_version_and_a_fall_is_told(home, tiny, caplog):
    before = take_release(home, str(tiny))
    assert known_release(home, f"{tiny}/") == before
    rewrite(tiny / "transfers.csv.gz", lambda table: table.head(40))
    assert known_release(home, str(tiny)) is None
    after = take_release(home, str(tiny))
    assert [name for name in TABLES if before.tables[name] != after.tables[name]] == ["transfers"]
    assert after.fell_from == {"transfers": 200}
    assert "transfers fell from 200 rows in the previous release to 40" in caplog.text
    assert load_release(home, before.id[:8]).is_kept(home)
    with pytest.raises(UserError, match=f"(?s)no archived release 'zz'.*{before.id}.*{after.id}"):
        load_release(home, "zz")


def test_an_unchanged_source_is_read_again_only_if_a_table_is_gone(home, tiny, monkeypatch):
    release = take_release(home, str(tiny))
    with monkeypatch.context() as patch:
        patch.delattr(unpacking, "read_raw")
        assert take_release(home, str(tiny)) == release
    home.objects.path(release.tables["games"]).unlink()
    assert take_release(home, str(tiny)).is_kept(home)


def test_a_source_that_changes_while_it_is_read_is_not_archived(home, tiny, monkeypatch):
    read_raw = unpacking.read_raw

    def read_during_a_sync(name, path):
        if name == "games":
            rewrite(tiny / "players.csv.gz", lambda table: table.head(5))
        return read_raw(name, path)

    monkeypatch.setattr(unpacking, "read_raw", read_during_a_sync)
    with pytest.raises(UserError, match="changed while it was being read"):
        take_release(home, str(tiny))
    assert list_releases(home) == []


@pytest.mark.parametrize(
    ("rows", "set_aside", "last_day", "pinned"),
    [
        ({}, {}, 12, True),
        ({"appearances": 1_892_500, "transfers": 175_300}, {}, 12, True),
        ({"games": 88_000, "players": 50_140}, {"games": 958, "players": 9}, 12, True),
        ({}, {}, 11, False),
        ({"players": 50_148}, {}, 12, False),
        ({"appearances": 1_892_400}, {}, 12, False),
        ({"player_valuations": 657_000}, {}, 12, False),
        ({"games": 88_800}, {}, 12, False),
        ({"transfers": 40_208}, {}, 12, False),
    ],
)
def test_the_pinned_release_is_known_by_its_counts_before_any_row_is_set_aside(
    rows, set_aside, last_day, pinned
):
    published = {"players": 50_149, "appearances": 1_894_350, "player_valuations": 656_301}
    published |= {"games": 88_958, "transfers": 175_165}
    release = Release.model_construct(
        rows=published | rows,
        set_aside=dict.fromkeys(published, 0) | set_aside,
        last_valuation=date(2026, 6, last_day),
    )
    assert release.pinned == pinned


def test_a_bad_source_is_named(home, tiny, tmp_path):
    (tiny / "games.csv.gz").unlink()
    (tmp_path / "cut.zip").write_bytes(b"PK\x03\x04" + bytes(100))
    for source, message in {"tiny": "no file for games", "cut.zip": "truncated", "gone": "not exist"}.items():
        with pytest.raises(UserError, match=f"{source} .*{message}"):
            take_release(home, str(tmp_path / source))


def test_a_zip_bomb_is_refused_before_any_table_is_read(home, tiny, tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb:
        for name in TABLES[:-1]:
            bomb.write(tiny / f"{name}.csv.gz", f"{name}.csv.gz")
        bomb.writestr("appearances.csv", b"," * 40_000_000)
    with pytest.raises(UserError, match=r"appearances\.csv is too large"):
        take_release(home, str(tmp_path / "bomb.zip"))
    assert not home.objects.folder.exists()


def test_manifests_load_without_the_heavy_libraries():
    code = "import sys, fairvalue_assets.sources.releases; print({'pandera', 'requests'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
