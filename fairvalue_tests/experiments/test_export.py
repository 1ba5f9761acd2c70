import json
import shutil
import subprocess

import polars as pl
import pytest

from fairvalue_assets.experiments.export import read_manifest
from fairvalue_assets.experiments.latex import as_latex, document
from fairvalue_assets.experiments.reproduce import compare_tables
from fairvalue_assets.store.objects import content_hash
from fairvalue_assets.store.records import Ledger
from fairvalue_tests.commands import as_json, fairvalue
from fairvalue_tests.tables import edited_release


@pytest.fixture(scope="module")
def exported(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    fairvalue(built, "export", folder)
    return folder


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


def test_an_empty_home_reproduces_it_and_another_release_is_named(
    audited_once, home, small_release, tmp_path
):
    fairvalue(audited_once, "export", tmp_path / "out")
    reproduce = ["reproduce", tmp_path / "out" / "manifest.json", "--source"]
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
