"""`fairvalue audit`, `notebook.audit` and `run --groups`."""

import shutil

import polars as pl
import pytest

from fairvalue_assets import notebook
from fairvalue_assets.errors import UserError
from fairvalue_assets.fairness.groups_file import read_groups
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.commands import as_json, fairvalue

pytestmark = pytest.mark.filterwarnings("ignore:.*simulated data")
SIDE = pl.when(pl.col("player_id") % 3 == 0).then(pl.lit("=cmd")).otherwise(pl.lit("rest"))


def estimates(gaps):
    return gaps.select("group", "measure", "stratum", pl.col("estimate", "ci_low").round(9))


@pytest.fixture
def theirs(table):
    return (
        table("oof_predictions")
        .filter("selected", model="enriched")
        .select("player_id", "predicted_log_value")
    )


@pytest.mark.parametrize(
    "question", [{}, {"pooled": True, "within": "club"}, {"model": "context", "by": "uefa"}]
)
def test_a_question_gets_the_stored_rows_and_leaves_the_home_alone(built, table, question):
    runs = built.instance.get_runs_count()
    asked = notebook.audit(**question, home=built.folder)
    same = table("group_gaps").join(
        asked, on=["grouping", "reference", "model", "scope", "within"], how="semi"
    )
    assert asked["estimate"].count()
    assert estimates(asked).equals(estimates(same))
    assert built.instance.get_runs_count() == runs


@pytest.mark.parametrize("measure", ["signed_gap", "adjusted_premium"])
def test_the_published_audit_is_one_case_of_the_general_one(table, measure):
    published = table("fairness_metrics").filter("selected", metric=measure, stratum="all").sort("model")
    general = table("group_gaps").filter(
        grouping="uefa", measure=measure, scope="snapshot", within="league", stratum="all"
    )
    assert general["estimate"].to_list() == pytest.approx(published["estimate"].to_list())
    assert general["players"].to_list() == published["non_uefa_players"].to_list()


def test_another_reference_turns_the_gap_round(built):
    (usual,), (turned,) = (
        [row for row in as_json(built, "audit", "--by", "uefa", *more) if row["stratum"] == "all"][:1]
        for more in ([], ["--reference", "Non-uefa"])
    )
    assert (turned["group"], turned["estimate"]) == ("UEFA", pytest.approx(-usual["estimate"]))


def test_someone_elses_bias_is_found_in_euros_or_logs(built, theirs, tmp_path):
    groups = theirs.select("player_id", side=SIDE)
    ours = notebook.audit(groups=groups, home=built.folder)
    assert estimates(notebook.audit(groups=groups.to_pandas(), predictions=theirs, home=built.folder)).equals(
        estimates(ours)
    )

    low = pl.col("predicted_log_value") - 0.3 * (SIDE == "=cmd")
    theirs.slice(5).select("player_id", predicted_value_eur=low.exp()).write_csv(tmp_path / "rival.csv")
    groups.write_csv(tmp_path / "groups.csv")
    files = ["--predictions", tmp_path / "rival.csv", "--groups", tmp_path / "groups.csv"]
    result = fairvalue(built, "audit", *files, "--format", "csv")
    assert (
        f"{theirs.height - 5} of its {theirs.height - 5} players are among the {theirs.height}"
        in result.stderr
    )
    row = pl.read_csv(result.stdout.encode()).filter(measure="signed_gap", stratum="all").row(0, named=True)
    assert (row["model"], row["group"], row["reference"]) == ("rival", "'=cmd", "rest")
    assert row["estimate"] == pytest.approx(
        ours.filter(measure="signed_gap", stratum="all")["estimate"].item() + 0.3, abs=0.03
    )


LOGS = pl.col("predicted_log_value")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["player_id", (LOGS.exp() / 1e6).alias("predicted_value_eur")], "units"),
        (["player_id", LOGS.alias("predicted_value_eur")], "units"),
        (["player_id", LOGS.exp()], "units"),
        (["player_id", LOGS.exp().log10()], "units"),
        (["player_id", pl.when(SIDE == "rest").then(LOGS).otherwise(LOGS - 13.8)], "units"),
        (["player_id", LOGS, pl.lit("1998-99").alias("season")], "it is for 1998-99"),
        (["player_id", LOGS.shuffle(seed=1)], "ids cannot be right"),
        ([pl.col("player_id") + 10**8, LOGS], "Transfermarkt's id"),
        (["player_id", LOGS.alias("prediction")], "predicted_value_eur or"),
        (["player_id", LOGS, (2 * LOGS.exp()).alias("predicted_value_eur")], "disagree"),
    ],
)
def test_predictions_that_cannot_be_right_are_refused(built, theirs, columns, message):
    with pytest.raises(UserError, match=message):
        notebook.audit(predictions=theirs.select(columns), home=built.folder)


def test_the_values_themselves_are_refused_beside_our_best_model_whichever_lends_proxies(built, table):
    scaled = table("population").select("player_id", predicted_value_eur=1.5 * pl.col("market_value_eur"))
    with pytest.raises(UserError, match=r"RMSE is 0\.405, and our enriched model's .* blind to the values"):
        notebook.audit(predictions=scaled, model="performance", home=built.folder)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--by orign", "Try: origin"),
        ("--reference Mars", "origin has:"),
        ("--model context --pooled", "over the years here: enriched"),
    ],
)
def test_a_mistaken_question_gets_one_message(built, arguments, message):
    assert message in fairvalue(built, "audit", *arguments.split(), fails=True).stderr


def test_a_file_of_groups_as_people_save_it(tmp_path):
    path = tmp_path / "groups.csv"
    path.write_text(
        "\ufeff;Player ID;Big Agency;tier\r\n0;1;Yes;1,0\r\n1;2;yes ;\r\n2;3;Yes;2\r\n3;3;Yes;2\r\n", "utf-8"
    )
    assert read_groups(path).drop("observed_on").rows() == [
        *((player, "big_agency", "Yes") for player in (1, 2, 3)),
        (1, "tier", "1"),
        (3, "tier", "2"),
    ]
    for text, message in [
        ("player_id,origin\n1,a", "built-in"),
        ("player_id\n1", "it has 0"),
        ("player_id,a\n1,x\n1,y", "conflict"),
    ]:
        path.write_text(text)
        with pytest.raises(UserError, match=message):
            read_groups(path)


def test_groups_given_to_a_run_are_archived_and_traced_and_refit_nothing(built, theirs, tmp_path):
    home, path = Home.open(shutil.copytree(built.folder, tmp_path / "home")), tmp_path / "groups.csv"
    ledger, run = Ledger(home), ["run", "--select", "group_gaps,outcome_tests"]
    theirs.select("player_id", side=SIDE).write_csv(path)
    fairvalue(home, *run, "--groups", path)
    assert "side" in ledger.table(ledger.latest("outcome_tests"))["grouping"]

    theirs.select(
        "player_id", side=pl.when(pl.int_range(pl.len()) < 9).then(pl.lit("=cmd")).otherwise(SIDE)
    ).write_csv(path)
    assert "STALE: the groupings have changed" in fairvalue(home, "show", "group_gaps").stderr
    fairvalue(home, *run)
    assert ledger.latest("oof_predictions").run_id == Ledger(built).latest("oof_predictions").run_id
    why = as_json(
        home, "why", "group_gaps", "--where", "grouping=side", "--where", "measure=adjusted_premium"
    )
    assert [cause["name"] for cause in why["causes"]] == ["own_groups"]
    for split in why["attribution"]:
        row = {name: split[name] for name in ("grouping", "model", "scope", "within", "stratum")}
        stored = ledger.table(ledger.latest("group_gaps")).filter(measure="adjusted_premium", **row)
        assert split["after"] == pytest.approx(stored["estimate"].item())
        assert sum(split["parts"].values()) == pytest.approx(split["change"])
    assert why["attribution"][0]["stratum"] == "all"

    path.unlink()
    fairvalue(home, "prune", "--keep", "1")
    assert {row["grouping"] for row in as_json(home, "audit", "--by", "side")} == {"side"}
