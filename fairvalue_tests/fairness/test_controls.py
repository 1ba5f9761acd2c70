"""`--controls`, `--decompose`, `--split`, `--rows` and LaTeX, through the commands and the notebook."""

import shutil
import subprocess

import polars as pl
import pytest

from fairvalue_assets import notebook
from fairvalue_assets.errors import UserError
from fairvalue_assets.fairness.groupings import DOMESTIC, UEFA_FOREIGN
from fairvalue_assets.fairness.stored_audit import StoredAudit
from fairvalue_assets.fairness.verdict import outcome_verdict
from fairvalue_assets.lineage.experiments.latex import document
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.population.people import NON_UEFA
from fairvalue_tests.commands import as_json, fairvalue
from fairvalue_tests.graph import NODES, ancestors

pytestmark = pytest.mark.filterwarnings("ignore:.*simulated data")
ID = pl.col("player_id")


@pytest.fixture(scope="module")
def files(table, tmp_path_factory):
    """The options for a dated file and an undated one."""
    folder, ids = tmp_path_factory.mktemp("controls"), table("raw_players").select("player_id")
    capped = pl.when(ID % 3 == 0).then(pl.lit("yes")).otherwise(pl.lit("no"))
    ids.with_columns(observed_on=pl.lit("2020-01-01"), senior_cap=capped).write_csv(folder / "caps.csv")
    ids.with_columns(fee=ID % 50).write_csv(folder / "fees.csv")
    return ["--controls", folder / "caps.csv", "--controls", folder / "fees.csv"]


def test_a_run_archives_and_traces_controls_and_refits_nothing(built, files, tmp_path):
    home = Home.open(shutil.copytree(built.folder, tmp_path / "home"))
    asked = as_json(home, "audit", "--decompose", "--pooled", *files)
    result = fairvalue(home, "run", "--select", "gap_decomposition", *files)

    assert "2 assets computed" in result.stderr
    assert "looks ahead in the earlier years: fees." in result.stderr
    stored = notebook.load("gap_decomposition", home=home.folder).filter(
        grouping="origin", scope="pooled", within="league"
    )
    assert stored["part"].to_list() == ["raw", "record", "caps", "fees", "unexplained"] * 2
    assert stored["estimate"].to_list() == pytest.approx([row["estimate"] for row in asked])
    assert as_json(home, "audit", "--decompose", "--pooled") == asked
    assert [cause["name"] for cause in as_json(home, "why", "gap_decomposition")["causes"]] == [
        "own_controls"
    ]
    assert Ledger(home).latest("own_controls").choices["controls"] == home.read_json("inputs")["controls"]


def test_controls_are_no_ancestor_of_anything_but_the_audit():
    readers = {name for name in NODES if "own_controls" in ancestors(name)}
    assert readers == {"gap_decomposition", "report"}


def test_only_an_undated_file_over_the_years_is_said_to_look_ahead(built, files, table, tmp_path):
    def notes(*arguments):
        return fairvalue(built, "audit", *arguments).stderr

    table("population").select("player_id", agency=ID % 2).write_csv(groups := tmp_path / "agencies.csv")
    assert "looks ahead in the earlier years: agency." in notes("--groups", groups, "--pooled")
    assert "looks ahead" not in notes("--groups", groups, *files) + notes("--pooled", *files[:2])


@pytest.mark.parametrize("name", ["rows.csv", "rows.parquet"])
def test_pyfixest_repeats_the_estimate_from_the_rows(built, files, tmp_path, name):
    pyfixest = pytest.importorskip("pyfixest")
    result = fairvalue(built, "audit", "--pooled", *files, "--rows", tmp_path / name, "--format", "csv")
    ours = pl.read_csv(result.stdout.encode()).filter(stratum="all")
    rows = (pl.read_csv if name.endswith(".csv") else pl.read_parquet)(tmp_path / name).to_pandas()
    formula = result.stderr.split("The regression: ")[1].splitlines()[0]
    fit = pyfixest.feols(formula, rows, vcov={"CRV1": "player_id + club_id"})
    assert set(ours["measure"]) == {"adjusted_premium"}
    for row in ours.to_dicts():
        assert fit.coef().filter(like=row["group"]).item() == pytest.approx(row["estimate"], abs=1e-8)
        assert fit.se().filter(like=row["group"]).item() == pytest.approx(row["standard_error"], rel=0.15)


def test_the_rows_never_replace_another_file(built, files, tmp_path):
    assert "would be lost" in fairvalue(built, "audit", *files, "--rows", files[1], fails=True).stderr
    for _ in range(2):
        fairvalue(built, "audit", "--rows", tmp_path / "rows.csv")


def test_a_split_is_the_answer_within_each_part(built, files, table):
    split = notebook.audit(pooled=True, split="debut_age", home=built.folder)
    stored = table("group_gaps").join(
        split, on=["grouping", "group", "reference", "model", "measure", "scope", "within", "stratum"]
    )
    assert "debut_age=under 20" in split["stratum"]
    assert stored["estimate"].to_list() == pytest.approx(stored["estimate_right"].to_list())
    by_cap = as_json(built, "audit", *files, "--split", "senior_cap", "--decompose")
    assert {row["stratum"] for row in by_cap} == {"all", "senior_cap=0", "senior_cap=1"}
    assert "birth_half=July to December" in fairvalue(built, "audit", "--split", "birth_half").stdout
    assert "Cut it into bands" in fairvalue(built, "audit", *files, "--split", "fee", fails=True).stderr
    assert "senior_cap" in fairvalue(built, "audit", *files, "--split", "senior_caps", fails=True).stderr


def test_a_debut_age_is_known_only_if_young_or_well_inside_the_record(built, table):
    rows = StoredAudit(Results.open(Ledger(built), "oof_predictions")).valuations.filter("may_be_earlier")
    age = (pl.col("debut") - pl.col("date_of_birth")).dt.total_days() / 365.25
    assert rows.filter(age >= 20)["debut_age"].count() == 0 < rows.filter(age < 20)["debut_age"].count()


def test_frames_are_blocks_under_their_names_and_a_misleading_grouping_is_refused(built, table):
    players = table("population")
    blocks = {"agents": players.select("player_id", size=ID % 9).to_pandas()}
    assert "agents" in notebook.audit(controls=blocks, decompose=True, home=built.folder)["part"]
    dear = players.select("player_id", dear=pl.col("market_value_eur") > pl.median("market_value_eur"))
    with pytest.raises(UserError, match="dear: The groups are cut from the market value"):
        notebook.audit(groups=dear, home=built.folder)
    both = notebook.audit(groups=dear.with_columns(odd=ID % 2), home=built.folder)
    assert set(both.drop_nulls("estimate")["grouping"]) == {"odd"} < set(both["grouping"])


def test_estimates_are_printed_before_empty_rows(built, table, tmp_path):
    agency = pl.when(ID % 3 == 0).then(pl.format("Agency {}", ID)).otherwise(pl.format("Zenith {}", ID % 3))
    table("population").select("player_id", agency=agency).write_csv(tmp_path / "agencies.csv")
    assert (
        "null" not in fairvalue(built, "audit", "--groups", tmp_path / "agencies.csv").stdout.splitlines()[1]
    )


def test_latex_has_its_label_caption_errors_and_sizes_and_notes_what_is_withheld(
    built, files, table, tmp_path
):
    groups = table("population").select("player_id", odd_id=ID % 2, rare=ID.min() == ID)
    groups.write_csv(tmp_path / "groups.csv")
    latex = fairvalue(built, "audit", "--groups", tmp_path / "groups.csv", *files, "--format", "latex").stdout
    (row,) = (
        notebook.audit("odd_id", groups=groups, controls=files[1::2], home=built.folder)
        .filter(stratum="all")
        .to_dicts()
    )
    assert f"& {row['standard_error']:.3f} &" in latex
    assert f"& {row['players']} & {row['reference_players']} \\\\" in latex
    for words in (
        r"\label{tab:audit-measure-odd-id-rare-caps-fees",
        "the record, caps and fees",
        "Withheld, rare",
        "Simulated",
    ):
        assert words in latex
    if shutil.which("pdflatex"):
        (tmp_path / "own.tex").write_text(latex)
        (tmp_path / "all.tex").write_text(document(["own"]))
        subprocess.run(
            ["pdflatex", "-halt-on-error", "-draftmode", "all"], cwd=tmp_path, capture_output=True, check=True
        )


def test_a_sweep_reports_the_users_own_question(audited, files, tmp_path):
    notebook.load("population").select("player_id", agency=ID % 2).write_csv(
        groups := tmp_path / "agencies.csv"
    )
    question = ["--groups", groups, "--reference", "0", *files]
    (cell,) = as_json(audited, "sweep", "--vary", "min_minutes=450", *question)
    (row,) = (row for row in as_json(audited, "audit", *question) if row["stratum"] == "all")
    assert (cell["premium_agency_1_v_0"], cell["premium_agency_1_v_0_ci_low"]) == (
        row["estimate"],
        row["ci_low"],
    )


@pytest.mark.parametrize(
    ("estimates", "words"),
    [
        ((0, 0, 0.6), "fare no differently, as far as can be told, which is what a right premium predicts"),
        ((-1, -1, 0), "fall back in value and play less, as if their values were too high"),
        ((0, 0, 1), "sell for more, as if their values were too low"),
        ((-1, 1, 0), "fall back in value and play more, which points both ways"),
    ],
)
def test_the_verdict_follows_the_outcomes(estimates, words):
    tests = pl.DataFrame(
        {"outcome": ["next_value", "next_minutes", "next_fee"], "estimate": estimates}, strict=False
    )
    tests = tests.with_columns(
        grouping=pl.lit("origin"),
        group=pl.lit(NON_UEFA),
        reference=pl.lit(DOMESTIC),
        ci_low=pl.col("estimate") - 0.5,
        ci_high=pl.col("estimate") + 0.5,
        p_adjusted=pl.when(pl.col("estimate").abs() == 1).then(0.01).otherwise(0.4),
    )
    assert f"players from outside Europe {words}" in outcome_verdict(tests)


@pytest.mark.real_data
@pytest.mark.slow
def test_the_known_decomposition_on_six_leagues(home, shared_data):
    careers = [shared_data / "careers" / f"{name}.csv.gz" for name in ("caps", "arrivals")]
    run = [
        "run",
        "--source",
        shared_data / "release-2024",
        "--snapshot",
        "2024-06-12",
        "--set",
        "models=enriched",
    ]
    fairvalue(home, *run, "--select", "gap_decomposition", "--controls", careers[0], "--controls", careers[1])
    parts = pl.DataFrame(as_json(home, "show", "gap_decomposition"), infer_schema_length=None)
    known = {
        ("snapshot", NON_UEFA): [0.159, 0.064, 0.019, 0.016, 0.060],
        ("snapshot", UEFA_FOREIGN): [0.389, 0.326, 0.018, 0.031, 0.014],
        ("pooled", NON_UEFA): [0.197, 0.137, 0.020, 0.018, 0.022],
        ("pooled", UEFA_FOREIGN): [0.338, 0.289, 0.019, 0.041, -0.011],
    }
    for (scope, group), figures in known.items():
        ours = parts.filter(grouping="origin", within="league", scope=scope, group=group)
        assert ours["estimate"].to_list() == pytest.approx(figures, abs=0.02)
