import json
import shutil
import subprocess
from importlib import metadata
from uuid import uuid4

import polars as pl
import pytest

from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.experiments.export import requirements
from fairvalue_assets.lineage.experiments.folder import write_export
from fairvalue_assets.lineage.experiments.latex import as_latex, document
from fairvalue_assets.lineage.experiments.manifest import checksum, read_manifest
from fairvalue_assets.lineage.experiments.reproduce import _nearly_equal, compare_tables
from fairvalue_assets.lineage.experiments.verify import file_states
from fairvalue_assets.orchestration.files import write_bytes
from fairvalue_assets.orchestration.objects import content_hash
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.commands import as_json, fairvalue
from fairvalue_tests.tables import edited_release


@pytest.fixture(scope="module")
def exported(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    fairvalue(built, "export", folder)
    return folder


@pytest.fixture(scope="module")
def small_once(audited_once, tmp_path_factory):
    folder = tmp_path_factory.mktemp("small-export")
    fairvalue(audited_once, "export", folder)
    return folder


@pytest.fixture
def small(small_once, tmp_path):
    """An export of `audited`, of this test's own."""
    return shutil.copytree(small_once, tmp_path / "small")


def faults(folder):
    states = file_states(folder, read_manifest(folder / "manifest.json"))
    return {name: state for name, state in states.items() if state != "intact"}


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}


def edit_manifest(folder, edit):
    fields = json.loads((folder / "manifest.json").read_bytes())
    edit(fields)
    (folder / "manifest.json").write_text(json.dumps(fields))


def as_version_0_2_wrote_it(fields):
    del fields["seal"], fields["sha256"]
    fields["files"].remove("requirements.txt")
    fields["fairvalue"] = "0.2.0"


def write(folder, manifest, files):
    checksums = {name: checksum(content) for name, content in files.items()}
    write_export(folder, manifest.model_copy(update={"files": sorted(files), "sha256": checksums}), files)


def test_an_export_has_the_results_and_no_raw_table_or_path(exported, built, table):
    names = {path.name for path in exported.rglob("*")}
    assert {
        "group_gaps.parquet",
        "group_gaps.csv",
        "group_gaps.svg",
        "group_gaps.tex",
        "report.html",
    } <= names
    assert not [
        name for name in names if name.startswith(("raw_", "fbref_", "player_profiles", "audit_groups"))
    ]
    assert pl.read_parquet(exported / "model_metrics.parquet").equals(table("model_metrics"))
    assert pl.read_csv(exported / "population.csv", try_parse_dates=True).equals(table("population"))
    assert str(built.folder.parent) not in (exported / "manifest.json").read_text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_the_latex_compiles_whatever_users_have_named_things(exported, table, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "copy")
    awkward = "[a] 50% & $x_1^2$ \\input{/etc/passwd} ~#\n孫 Ødegaard Łódź Çağlar ħ 😀" + "".join(
        map(chr, range(0x80, 0x250))
    )
    (folder / "own.tex").write_text(
        as_latex("group_gaps", table("group_gaps").with_columns(grouping=pl.lit(awkward)).head(300), ""),
        "utf-8",
    )
    (folder / "all.tex").write_text(document(["own"]))
    for name in ("tables", "all"):
        typeset = subprocess.run(
            ["pdflatex", "-halt-on-error", "-draftmode", name], cwd=folder, capture_output=True
        )
        assert typeset.returncode == 0, typeset.stdout[-600:]
        assert b"(/etc/passwd" not in typeset.stdout


def test_an_export_replaces_an_earlier_one_and_nobody_elses_files(audited_once, exported, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "again")
    (folder / "paper.tex").write_text("mine")
    fairvalue(audited_once, "export", folder)
    assert [(folder / name).exists() for name in ("paper.tex", "report.html", "model_metrics.csv")] == [
        True,
        False,
        True,
    ]
    assert "other files" in fairvalue(audited_once, "export", tmp_path, fails=True).stderr


def test_an_empty_home_reproduces_it_and_another_release_is_named(small, home, small_release, tmp_path):
    reproduce = ["reproduce", small / "manifest.json", "--source"]
    assert {row["result"] for row in as_json(home, *reproduce, small_release)} == {"identical"}

    main = as_json(home, "show")
    other = edited_release(
        small_release,
        tmp_path / "other",
        player_valuations=lambda table: table.gather_every(2).vstack(
            table.slice(1).gather_every(2).slice(40)
        ),
    )
    rows = json.loads(fairvalue(home, *reproduce, other, "--format", "json", fails=True).stdout)
    assert {row["reason"].partition(": ")[2] for row in rows if row["result"] == "differs"} <= {
        "raw_player_valuations",
        "release",
    }
    assert as_json(home, "show") == main


@pytest.mark.parametrize(
    ("nudge", "entry", "verdict"),
    [
        (1e-9, {}, "within rounding"),
        (1e-3, {}, "another processor"),
        (1e-3, {"code": "older"}, "different code: model_metrics"),
        (1e-3, {"libraries": {"polars": "0.1"}}, "different libraries: polars 0.1"),
        (1e-3, {"libraries": {"polars": "0.1"}}, "requirements.txt` installs"),
        (0, {"version": "edited"}, "differs"),
    ],
)
def test_rounding_code_and_libraries_are_told_apart(exported, built, table, tmp_path, nudge, entry, verdict):
    manifest, theirs = (
        read_manifest(exported / "manifest.json"),
        table("model_metrics").with_columns(pl.col("log_rmse") + nudge),
    )
    theirs.write_parquet(tmp_path / "model_metrics.parquet")
    manifest.assets["model_metrics"] = manifest.assets["model_metrics"].model_copy(
        update={"version": content_hash(theirs)} | entry
    )
    found = compare_tables(Ledger(built), manifest, tmp_path, Ledger(built).newest()).filter(
        pl.col("result") != "identical"
    )
    assert verdict in " ".join(found.row(0))
    assert found["asset"].to_list() == ["model_metrics"]


def test_another_version_is_named_in_place_of_its_code_and_of_how_it_read_the_release(exported, built):
    manifest = read_manifest(exported / "manifest.json")
    manifest.fairvalue = "0.0.1"
    for entry in manifest.assets.values():
        entry.version, entry.code = "other", "older"
    found = compare_tables(Ledger(built), manifest, exported, Ledger(built).newest())
    assert {reason.partition(",")[0] for reason in found["reason"]} == {"exported by FairValue 0.0.1"}


def test_the_requirements_pin_each_library_once(exported, built):
    _, *lines = (exported / "requirements.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines)
    assert {"numpy", "polars", "scikit-learn", "xgboost"} <= pins.keys()
    assert pins == {name: metadata.version(name) for name in pins}

    new = Ledger(built).latest("population")
    old_code = new.code.model_copy(update={"libraries": {"polars": "0.1"}})
    old = new.model_copy(update={"event": 0, "code": old_code})
    assert requirements([old, new]) == requirements([new, old]) == requirements([new])


def test_every_kind_of_file_is_held_to_the_manifest(exported, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "copy")
    (folder / "notes.csv").write_text("mine")
    (folder / "fee_test.csv").write_bytes((folder / "fee_test.csv").read_bytes().replace(b"\n", b"\r\n"))
    assert faults(folder) == {}
    edited = ["group_gaps.csv", "figures/group_gaps.svg", "tables/group_gaps.tex", "report.html"]
    for name in edited:
        (folder / name).write_bytes((folder / name).read_bytes().replace(b"1", b"2"))
    (folder / "group_gaps.parquet").replace(folder / "model_metrics.parquet")
    assert faults(folder) == dict.fromkeys([*edited, "model_metrics.parquet"], "edited") | {
        "group_gaps.parquet": "missing"
    }


@pytest.mark.parametrize(
    "edit",
    [
        lambda fields: fields["assets"].pop("model_metrics"),
        lambda fields: fields["files"].remove("figures/model_metrics.svg"),
        lambda fields: fields["assets"]["model_metrics"]["numbers"].clear(),
        lambda fields: fields.pop("sha256"),
        lambda fields: fields.pop("seal"),
    ],
)
def test_an_edited_manifest_shows(small, edit):
    edit_manifest(small, edit)
    assert faults(small)["manifest.json"] == "edited"


@pytest.mark.parametrize("fields", [{"assets": {}}, {"files": []}, {"archived": {}}, {"files": ["../x"]}])
def test_an_emptied_manifest_is_refused(small, home, small_release, fields):
    edit_manifest(small, lambda manifest: manifest.update(fields))
    assert "damaged" in fairvalue(home, "reproduce", small, "--source", small_release, fails=True).stderr


def test_reproduce_fails_on_a_changed_file_and_spares_the_users_experiment(audited, small, small_release):
    fairvalue(audited, "run", "--experiment", "reproduced", "--select", "window_settings", "--set", "seed=7")
    note = audited.folder / "experiments" / "reproduced.json"
    before = note.read_text(), Ledger(audited, "reproduced").newest()
    reproduce = ["reproduce", small, "--source", small_release, "--format", "json"]
    assert "tables match" in fairvalue(audited, *reproduce).stderr

    (small / "model_metrics.csv").write_text("better")
    (small / "tables.tex").unlink()
    result = fairvalue(audited, *reproduce, fails=True)
    assert {
        row["asset"]: row["result"] for row in json.loads(result.stdout) if row["result"] != "identical"
    } == {"model_metrics.csv": "edited", "tables.tex": "missing"}
    assert "tables match" not in result.stderr
    assert (note.read_text(), Ledger(audited, "reproduced").newest()) == before
    assert {path.stem for path in note.parent.iterdir()} == {"reproduced", "reproduced-2"}


@pytest.mark.parametrize("name", ["sweep.csv", "model_metrics.csv", "figures/model_metrics.svg"])
def test_a_file_of_the_users_or_one_that_he_edited_stops_an_export(small, name):
    (small / name).write_text("mine")
    before = contents(small)
    with pytest.raises(UserError, match=name):
        write(small, read_manifest(small / "manifest.json"), {"sweep.csv": b"", "model_metrics.csv": b""})
    assert contents(small) == before


@pytest.mark.parametrize("over_another", [False, True])
@pytest.mark.parametrize("writes", [0, 1, 5])
def test_a_killed_export_is_no_mixture_fails_its_check_and_can_be_retried(
    small, tmp_path, monkeypatch, writes, over_another
):
    manifest, folder = read_manifest(small / "manifest.json"), small if over_another else tmp_path / "new"
    files, written = dict.fromkeys(manifest.files, b"new"), []

    def write_until_killed(path, content):
        if len(written) == writes:
            write_bytes(path.with_name(f"{uuid4().hex}.partial"), content[:1])
            raise KeyboardInterrupt
        written.append(path)
        write_bytes(path, content)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("fairvalue_assets.lineage.experiments.folder.write_bytes", write_until_killed)
        write(folder, manifest, files)
    assert {content for name, content in contents(folder).items() if name in files} <= {b"new"}
    assert not (folder / "manifest.json").exists() or set(faults(folder).values()) == {"missing"}
    write(folder, manifest, files)
    assert faults(folder) == {}
    assert contents(folder).keys() == {*files, "manifest.json"}


def test_an_export_without_checksums_is_checked_by_its_tables_and_replaced_without_loss(small, audited_once):
    (small / "requirements.txt").unlink()
    edit_manifest(small, as_version_0_2_wrote_it)
    assert faults(small) == {}

    before = contents(small)
    edited = ["population.parquet", "model_metrics.csv"]
    for name in [*edited, "tables/model_metrics.tex", "figures/model_metrics.svg"]:
        (small / name).write_text("mine")
    edit_manifest(small, lambda fields: fields["assets"].pop("fairness_metrics"))
    assert {name for name, state in faults(small).items() if state == "edited"} == {*edited, "manifest.json"}

    for name in [*edited, "manifest.json"]:
        (small / name).write_bytes(before[name])
    moved = fairvalue(audited_once, "export", small).stderr
    assert all(name in moved for name in ("figures/model_metrics.svg", "tables/model_metrics.tex"))
    assert (small / "earlier-export" / "figures" / "model_metrics.svg").read_text() == "mine"
    assert faults(small) == {}


@pytest.mark.parametrize(
    ("other", "is_rounding"),
    [
        ('{"a": [0.10000000000000003, 1.1e-16], "b": 3}', True),
        ('{"a": [0.1001, 0.0], "b": 3}', False),
        ('{"a": [0.1, 0.0], "b": 4}', False),
        ('{"a": [0.1], "b": 3}', False),
    ],
)
def test_another_processors_rounding_is_forgiven_inside_json_too(other, is_rounding):
    tables = (pl.DataFrame({"margins": [text]}) for text in ('{"a": [0.1, 0.0], "b": 3}', other))
    assert _nearly_equal(*tables) == is_rounding


def test_a_selection_exports_those_files_alone_and_can_be_reproduced(audited, tmp_path):
    fairvalue(audited, "run", "--select", "population_changes")
    fairvalue(audited, "export", tmp_path, "--select", "model_metrics,population_changes")
    tables = {path.stem for path in tmp_path.glob("*.parquet")}
    assert tables == {path.stem for path in tmp_path.glob("*.csv")} == {"model_metrics", "population_changes"}
    assert "tables match" in fairvalue(audited, "reproduce", tmp_path).stderr
    for name, advice in [("raw_games", "Add --raw"), ("model_metric", "Try: model_metrics")]:
        assert advice in fairvalue(audited, "export", tmp_path, "--select", name, fails=True).stderr
