"""A home that is damaged, read-only, oddly named or full."""

import errno
import os
import random
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import polars as pl
import pytest

from fairvalue_assets import notebook
from fairvalue_assets.errors import UserError, machine_fault
from fairvalue_assets.orchestration.files import write_bytes
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.instance import open_instance
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.commands import as_json, fairvalue
from fairvalue_tests.processes import fairvalue_process


def flipped(stored, bit):
    return stored[: bit // 8] + bytes([stored[bit // 8] ^ 1 << bit % 8]) + stored[bit // 8 + 1 :]


def test_no_flipped_bit_changes_what_is_read(home):
    table = pl.DataFrame(
        {"player_id": range(50), "name": "Aldo Neri", "value": [606_310.0 + at for at in range(50)]}
    )
    version = home.objects.put_table(table)
    stored, refused = home.objects.path(version).read_bytes(), 0
    for bit in random.Random(0).sample(range(8 * len(stored)), 300):
        home.objects.path(version).write_bytes(flipped(stored, bit))
        try:
            assert home.objects.table(version).equals(table)
        except UserError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize("asset", ["population", "raw_games"])
def test_a_damaged_table_is_refused_and_a_run_repairs_it(audited, asset):
    ledger = Ledger(audited)
    path, rows = ledger.path(ledger.latest(asset)), as_json(audited, "show", asset)
    write_bytes(path, flipped(path.read_bytes(), 8 * 200))
    assert "is damaged" in fairvalue(audited, "show", asset, fails=True).stderr
    assert {row["asset"]: row["state"] for row in as_json(audited, "show")}[asset] == "stale"
    fairvalue(audited, "run", "--select", "population")
    assert as_json(audited, "show", asset) == rows


def test_an_emptied_document_is_not_kept(home):
    version = home.objects.put_document("<p>A report</p>", ".html")
    home.objects.path(version, ".html").write_text("")
    assert not home.objects.intact(version, ".html")
    assert home.objects.read(home.objects.put_document("<p>A report</p>", ".html"), ".html")


def test_damaged_notes_cost_only_time_and_deleting_a_manifest_is_a_repair(audited):
    (manifest,) = audited.folder.glob("releases/*.json")
    manifest.write_text("{")
    assert "delete it" in fairvalue(audited, "run", "--select", "population", fails=True).stderr
    manifest.unlink()
    for note in audited.folder.glob("memo/*.json"):
        note.write_text(note.read_text().replace("1", "2"))
    before = Ledger(audited).latest("population")
    fairvalue(audited, "run", "--select", "population", "--set", "league_rule=fixtures")
    assert (Ledger(audited).latest("population").version, manifest.exists()) == (before.version, True)


def test_prune_waits_for_a_run_in_flight(audited):
    with ExitStack() as run:
        run.enter_context(audited.in_use())
        with fairvalue_process(audited, "prune", stderr=subprocess.PIPE, text=True) as prune:
            assert "Waiting for the runs" in prune.stderr.readline()
            assert prune.poll() is None
            run.close()
            assert prune.wait() == 0


def test_a_read_only_home_is_read_and_left_as_it_was(audited, monkeypatch):
    def state():
        return {path: path.stat().st_mtime_ns for path in audited.dagster_folder.rglob("*")}

    before, may = state(), os.access
    # Permissions would not stop root, whom CI runs as.
    monkeypatch.setattr(
        os, "access", lambda path, mode: audited.folder not in Path(path).parents and may(path, mode)
    )
    assert as_json(audited, "show", "model_metrics")
    assert state() == before


@pytest.mark.parametrize("name", ["my%20home", "why?"])
def test_a_home_may_have_any_name(audited_once, tmp_path, name):
    home = Home.open(shutil.copytree(audited_once.folder, tmp_path / name))
    fairvalue(home, "run", "--select", "population_settings", "--set", "min_minutes=900")
    assert len(as_json(home, "history", "population_settings")) == 2
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_full_disk_gets_one_message_and_loses_nothing(audited, monkeypatch):
    def fill_up(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    rows = as_json(audited, "show", "population")
    monkeypatch.setattr(Path, "write_bytes", fill_up)
    message = fairvalue(
        audited, "run", "--select", "population", "--set", "min_minutes=900", fails=True
    ).stderr
    assert "Free some space" in message
    assert "Traceback" not in message
    assert as_json(audited, "show", "population") == rows


def test_a_mac_without_openmp_is_told_what_to_install():
    assert "brew install libomp" in machine_fault("XGBoostError: Library not loaded: @rpath/libomp.dylib")


def test_redirected_output_keeps_its_accents_under_a_windows_code_page(audited_once):
    arguments, options = ["show", "raw_players", "--format", "csv"], {"stdout": subprocess.PIPE}
    with fairvalue_process(audited_once, *arguments, env={"PYTHONIOENCODING": "cp1252"}, **options) as show:
        written = show.stdout.read()
    assert not written.isascii()
    assert written.decode() == fairvalue(audited_once, *arguments).stdout


def stored_files(home):
    return sorted(home.objects.folder.iterdir())


@pytest.mark.parametrize("database", ["history/runs/index.db", "history/runs.db"])
@pytest.mark.parametrize("content", [None, b"", b"no database" * 500], ids=["lost", "empty", "garbled"])
def test_a_damaged_log_gets_one_message_and_costs_no_table(audited, database, content):
    path, before = audited.folder / "dagster" / database, stored_files(audited)
    for file in path.parent.glob(f"{path.name}*"):
        file.unlink()
    if content is not None:
        path.write_bytes(content)
    for command in (["prune"], ["show", "population"], ["run", "--select", "population"]):
        message = fairvalue(audited, *command, fails=True).stderr
        assert "from a backup" in message
        assert not any(word in message for word in ("SELECT", "Traceback"))
    with pytest.raises(UserError, match="from a backup"):
        notebook.load("population", home=audited.folder)
    assert stored_files(audited) == before


def test_prune_trusts_no_log_that_was_started_afresh_and_a_run_goes_on_from_the_tables(audited):
    folder, before = audited.folder / "dagster", stored_files(audited)
    for file in folder.glob("history/runs/index.db*"):
        file.unlink()
    with open_instance(folder) as instance:  # as `dagster dev` would
        instance.get_asset_keys()
    assert "lacks 1 of this home's runs" in fairvalue(audited, "prune", fails=True).stderr
    shutil.rmtree(folder)
    assert "names none" in fairvalue(audited, "prune", fails=True).stderr
    assert stored_files(audited) == before
    assert " 0 assets computed" in fairvalue(audited, "run", "--select", "model_metrics").stderr


@pytest.mark.parametrize("form", ["file://{}", "file://localhost{}", "file:{}"])
def test_a_file_url_is_its_path(tmp_path, monkeypatch, form):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FAIRVALUE_HOME", form.format(tmp_path / "my%20home"))
    assert [Home.open().folder] == [*tmp_path.iterdir()] == [tmp_path / "my home"]


@pytest.mark.parametrize("url", ["s3://bucket/home", "https://localhost/home", "file://elsewhere/home"])
def test_any_other_url_is_no_home(tmp_path, monkeypatch, url):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="is a URL"):
        Home.open(url)
    assert not [*tmp_path.iterdir()]
