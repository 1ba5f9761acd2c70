import math
import re
import shutil
from pathlib import Path

import dagster as dg
import numpy as np
import polars as pl
import pytest

import fairvalue_assets
from fairvalue_assets.lineage.attribution import gap_measure, split_move
from fairvalue_assets.lineage.causes import root_causes
from fairvalue_assets.lineage.explanation import Explanation, Gap
from fairvalue_assets.lineage.wording import as_text
from fairvalue_assets.orchestration import code
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.settings import MODEL_NAMES
from fairvalue_tests.commands import as_json, fairvalue
from fairvalue_tests.processes import fairvalue_process
from fairvalue_tests.tables import edited_release

BOTH = ["--select", "fairness_metrics,model_metrics"]


def causes(explanation):
    return [(cause["kind"], cause["name"]) for cause in explanation["causes"]]


def test_one_changed_valuation_is_traced_to_that_row(audited, small_release, tmp_path):
    ledger = Ledger(audited)
    player = ledger.table(ledger.latest("population")).filter(tier="World Class").row(0, named=True)
    his = (pl.col("player_id") == str(player["player_id"])) & (
        pl.col("date") == str(player["valuation_date"])
    )
    value = pl.col("market_value_in_eur")
    source = edited_release(
        small_release,
        tmp_path / "revalued",
        player_valuations=lambda table: table.with_columns(pl.when(his).then(value + "0").otherwise(value)),
        # Neither of these can move the metrics, so neither is a cause.
        players=lambda table: table.with_columns(pl.col("name").str.to_uppercase()),
        transfers=lambda table: table.filter(pl.col("transfer_date") <= "2026-06-12"),
    )
    fairvalue(audited, "run", "--source", source, "--select", "model_metrics")

    why = as_json(audited, "why", "model_metrics")
    assert causes(why) == [("data", "raw_player_valuations")]
    cause, split = why["causes"][0], why["attribution"][0]
    assert (cause["added"], cause["removed"], cause["changed"]) == (0, 0, 1)
    assert f"{player['market_value_eur']} → {player['market_value_eur']}0" in cause["examples"][0]
    assert cause["path"][:3] == ["raw_player_valuations", "eligibility", "population"]
    assert split["players"][0]["player_id"] == player["player_id"]
    assert split["players_in_parts"]["changed_values"] == 1
    assert split["parts"]["left"] == split["parts"]["entered"] == split["changed_fold"] == 0
    assert not split["beyond_noise"]
    assert "STALE" in fairvalue(audited, "show", "fairness_metrics").stderr


def test_one_changed_setting_is_traced_to_it_and_shown_in_the_ui(audited_after):
    audited = audited_after("--set", "min_minutes=900")
    for asset, number in [("model_metrics", "log_rmse_context"), ("fairness_metrics", "signed_gap_context")]:
        why = as_json(audited, "why", asset)
        assert [(one["kind"], one["name"], one["before"], one["after"]) for one in why["causes"]] == [
            ("setting", "min_minutes", 450, 900)
        ]
        moved, split = (
            next(change for change in why["changes"] if change["name"] == number),
            why["attribution"][0],
        )
        assert why["causes"][0]["path"][1:] == [
            "eligibility",
            "population",
            "training_rows_context",
            "oof_predictions",
            asset,
        ]
        assert sum(split["parts"].values()) == pytest.approx(moved["change"], abs=1e-12)
        assert split["players_in_parts"]["left"] > split["players_in_parts"]["entered"] == 0

    def in_the_ui():
        event = audited.instance.get_latest_materialization_event(dg.AssetKey("model_metrics"))
        return event.asset_materialization.metadata["why it changed"].value

    assert "min_minutes changed: 450 → 900" in in_the_ui()
    fairvalue(audited, "run", *BOTH, "--set", "min_minutes=900", "--set", "league_rule=fixtures")
    assert in_the_ui().startswith("Nothing moved")


def test_one_changed_feature_function_is_traced_to_its_module(audited, tmp_path):
    package = shutil.copytree(
        Path(fairvalue_assets.__file__).parent, tmp_path / "edited" / "fairvalue_assets"
    )
    module = package / "features" / "playing.py"
    module.write_text(module.read_text().replace("90 * count.sum()", "90 * count.sum().sqrt()"))
    bystander = package / "models" / "algorithms" / "ridge.py"
    bystander.write_text(bystander.read_text() + "\n# A comment is no cause.\n")
    with fairvalue_process(audited, "run", "--select", "model_metrics", cwd=package.parent) as run:
        assert run.wait() == 0

    why = as_json(audited, "why", "model_metrics")
    assert causes(why) == [("code", "fairvalue_assets.features.playing")]
    assert why["causes"][0]["path"][0] == "player_features"
    assert Ledger(audited).latest("population").run_id != Ledger(audited).latest("player_features").run_id
    assert "the code of player_features has changed" in fairvalue(audited, "show", "model_metrics").stderr


def test_a_new_library_version_makes_its_users_stale_and_no_others(audited, monkeypatch):
    installed = code.installed_version
    monkeypatch.setattr(
        code, "installed_version", lambda name: "99" if name == "xgboost" else installed(name)
    )
    states = {row["asset"]: row for row in as_json(audited, "show")}
    assert states["player_features"]["state"] == "current"
    assert "xgboost has changed" in states["model_metrics"]["reason"]


def test_two_snapshots_are_told_apart_by_their_date(audited_after):
    audited = audited_after("--snapshot", "2025-06-30")
    arguments = ["why", "fairness_metrics", "--snapshot", "2026-06-12", "--against", "2025-06-30"]
    why = as_json(audited, *arguments)
    assert causes(why) == [("snapshot", "snapshot")]
    split = why["attribution"][0]
    assert all(split["players_in_parts"].values())
    assert sum(league["change"] for league in split["leagues"]) == pytest.approx(split["change"])
    assert "The snapshot date changed: 2025-06-30 → 2026-06-12." in fairvalue(audited, *arguments).stdout


def test_the_first_models_change_is_not_traced_through_anothers_assets(audited_after):
    both = ["--set", "models=context,performance"]
    audited = audited_after(*both)
    fairvalue(audited, "run", "--select", "model_metrics", *both, "--set", "seed=1")
    (cause,) = as_json(audited, "why", "model_metrics")["causes"]
    assert not [asset for asset in cause["path"] if "performance" in asset]


def test_a_new_snapshot_is_set_against_the_one_before(audited_after):
    audited = audited_after("--snapshot", "2025-06-30")
    monthly = as_json(audited, "why", "model_metrics", "--snapshot", "2026-06-12")
    assert "snapshot 2025-06-30" in monthly["before"]
    assert causes(monthly) == [("snapshot", "snapshot")]
    the_first = fairvalue(audited, "why", "model_metrics", "--snapshot", "2025-06-30").stdout
    assert "nothing to compare it with" in the_first
    assert "Nothing moved" not in the_first


@pytest.fixture(scope="module")
def two_models(audited_once, made_once):
    """Models A and B with two algorithms, and their audit, before and after a change of `min_minutes`."""

    def make(folder):
        home = Home.open(shutil.copytree(audited_once.folder, folder))
        run = ["run", "--select", "model_metrics,fairness_metrics,group_gaps"]
        run += ["--set", "models=context,performance", "--set", "algorithms=ridge,xgboost"]
        fairvalue(home, *run)
        fairvalue(home, *run, "--set", "min_minutes=900")

    return Home.open(made_once("two-models", make))


def where(*pairs):
    return [word for pair in pairs for word in ("--where", pair)]


@pytest.mark.parametrize("model", ["context", "performance"])
@pytest.mark.parametrize(
    ("asset", "column", "row"),
    [
        ("model_metrics", "log_rmse", {"algorithm": "ridge"}),
        ("model_metrics", "log_rmse", {"algorithm": "xgboost"}),
        ("fairness_metrics", "estimate", {"algorithm": "ridge", "metric": "signed_gap", "stratum": "all"}),
        ("fairness_metrics", "estimate", {"algorithm": "xgboost", "metric": "signed_gap", "stratum": "all"}),
    ],
)
def test_the_split_is_of_the_very_row_that_was_picked(two_models, asset, column, row, model):
    why = as_json(two_models, "why", asset, *where(f"model={model}", *map("=".join, row.items())))
    (split,), cell = why["attribution"], why["changes"][0]
    assert (split["model"], cell["name"]) == (model, column)
    assert (split["before"], split["after"]) == pytest.approx((cell["before"], cell["after"]))
    assert f"training_rows_{model}" in why["causes"][0]["path"]


def test_every_models_error_is_split_and_counts_say_which_rows_they_are_of(two_models):
    text = fairvalue(two_models, "why", "model_metrics").stdout
    assert re.findall(r"^(.*)'s log RMSE", text, re.MULTILINE) == ["Model A", "Model B"]
    assert "In the whole table: rows added 0, removed 0, changed 4." in text
    text = fairvalue(two_models, "why", "model_metrics", *where("model=performance")).stdout
    assert re.findall(r"^(.*)'s log RMSE", text, re.MULTILINE) == ["Model B"]
    assert "Among the rows with model=performance: rows added 0, removed 0, changed 2." in text


def test_gaps_lead_with_the_headline_in_percent_and_their_parts_add_up(two_models):
    asked = ["why", "group_gaps", *where("model=performance")]
    why, text = as_json(two_models, *asked), fairvalue(two_models, *asked).stdout
    headline = {"grouping": "origin", "reference": "domestic", "stratum": "all", "within": "league"}
    assert headline.items() <= why["changes"][0]["row"].items()
    assert [headline.items() <= split.items() for split in why["attribution"]] == [True, True]

    split, block = why["attribution"][0], text.split("\n\n")[-2]
    before, after, points = map(float, re.search(r": (\S+)% → (\S+)% \((\S+) points", block).groups())
    expected = 100 * math.expm1(split["before"]), 100 * math.expm1(split["after"])
    assert (before, after) == pytest.approx(expected, abs=0.05)
    parts = map(float, re.findall(r"(\S+) points from", block))
    assert sum(parts) == pytest.approx(points, abs=0.15)


def test_a_gaps_shares_are_in_points_too(two_models):
    text = fairvalue(two_models, "why", "group_gaps", "--isolate").stdout
    move = re.search(r"premium_non_uefa: .* \((\S+) points\)", text)[1]
    assert f"  premium_non_uefa, in points: {move} from min_minutes" in text


def test_a_row_is_picked_by_a_number_that_it_has_in_either_version(two_models):
    why = as_json(two_models, "why", "model_metrics", *where("selected=True"))
    players = next(cell for cell in why["changes"] if cell["name"] == "players")
    for count in (players["before"], players["after"]):
        why = as_json(two_models, "why", "model_metrics", *where(f"players={count}"))
        assert why["rows"] == {"added": 0, "removed": 0, "changed": 4}
    ledger = Ledger(two_models)
    count = ledger.table(ledger.latest("group_gaps")).drop_nulls("estimate")["players"].max()
    assert as_json(two_models, "why", "group_gaps", *where(f"players={count}"))["attribution"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (where("players=many"), "holds whole numbers, and 'many' is not one"),
        (where(f"players={10**40}"), "holds whole numbers"),
        (where("players=1"), "no row whose players is '1'"),
        (where("model=perfomance"), "Try: performance."),
        (where("modle=context"), "no column 'modle'. Try: model."),
        (where("model=context", "model=performance"), "one value for each column"),
        (where("algorithm=ridge", "selected=maybe"), "Try: false, true."),
        (["--player", "1"], "has no row for a player"),
    ],
)
def test_a_filter_that_picks_nothing_says_what_would(two_models, arguments, message):
    assert message in fairvalue(two_models, "why", "model_metrics", *arguments, fails=True).stderr


def test_rows_that_did_not_move_are_given_no_cause(audited_after):
    audited = audited_after("--set", "models=context,performance")
    text = fairvalue(audited, "why", "model_metrics", *where("model=context")).stdout
    assert text.endswith("No row with model=context moved; others did.\n")


@pytest.mark.parametrize(("added", "is_blamed"), [("tracker", False), ("performance", True)])
def test_after_an_upgrade_a_new_model_is_a_cause_only_where_it_is_read(audited_after, added, is_blamed):
    ledger = Ledger(audited_after("--set", "models=context,performance"))
    new = ledger.latest("oof_predictions")
    old = ledger.previous(new)
    upgraded = {
        "code": new.code.model_copy(update={"fairvalue": "99"}),
        "choices": new.choices | {"models": ["context", added]},
    }
    names = {cause.name for cause in root_causes(ledger, old, new.model_copy(update=upgraded), MODEL_NAMES)}
    assert names == ({"FairValue", "models"} if is_blamed else {"FairValue"})


@pytest.mark.parametrize("metric", ["signed_gap", "adjusted_premium"])
def test_steps_between_which_a_gap_cannot_be_estimated_are_given_together(metric):
    def rows(first_foreigner, premium):
        """The same 40 domestic players, and 40 foreigners."""
        predicted = np.tile(np.linspace(13, 17, 40), 2)
        return pl.DataFrame(
            {
                "player_id": [*range(1, 41), *range(first_foreigner, first_foreigner + 40)],
                "club_id": list(range(8)) * 10,
                "group": ["domestic"] * 40 + ["foreign"] * 40,
                "predicted_log_value": predicted,
                "log_value": predicted + np.repeat([0, premium], 40),
            }
        ).with_columns(name=pl.lit("A"), league=pl.lit("GB1"), algorithm=pl.lit("ridge"), fold=0)

    measure = gap_measure(metric, "context", Gap("foreign", "domestic", "snapshot", "league"))
    split = split_move(measure, rows(100, math.log(1.1)), rows(200, math.log(1.3)))
    assert {part.change for part in split.parts.values()} == {None}
    explanation = Explanation("group_gaps", "May", "June", False, {}, None, [], [], [], attribution=[split])
    together = "+20.0 points from 40 players who left the population and 40 players who entered it, together"
    assert together in as_text(explanation)
