"""A file of profiles gives what the API does."""

import polars as pl
import pytest

from fairvalue_assets import notebook
from fairvalue_assets.league_names import LEAGUE_NAMES
from fairvalue_tests.commands import as_json, fairvalue

NINE = {"age": 23.5, "position": "Attack", "league": "GB1", "minutes": 4200, "goals": 21}
KEEPER = {"age": 30, "position": "Goalkeeper", "minutes": 3000}
TYPED = """Summer targets

Name;Age;Position;League;Minutes;Goals;Appearances
=Nine;23,5;attack;gb1;4 200;21;
Old;old;Attack;GB1;4200;;
Tired;23;Attack;GB1;4200;;3
Nowhere;23;;GB1;4200;;
Child;7;Attack;GB1;4200;;
Keeper;30;Goalkeeper;;3000;;
Keeper;30;Goalkeeper;;3000;;
"""


@pytest.mark.parametrize("model", ["context", "enriched"])
def test_bad_rows_are_reported_and_the_rest_get_the_apis_estimates(model, built, client, tmp_path):
    (path := tmp_path / "targets.csv").write_text(TYPED)
    rows = as_json(built, "predict", path, "--model", model)
    assert [row["row"] for row in rows] == list(range(4, 11))
    causes = [
        "age: 'old' is not a number",
        "do not fit",
        "position: the value is missing",
        "age: Input should",
    ]
    for row, cause in zip(rows[1:5], causes, strict=True):
        assert cause in row["problem"]
        assert row["value_eur"] is None
    for row, profile in [(rows[0], NINE), (rows[5], KEEPER), (rows[6], KEEPER)]:
        alone = client.post("/predict", params={"model": model}, json=profile).json()
        assert (row["value_eur"], row["problem"]) == (alone["value_eur"], None)
        assert {"level": 0.9, "low_eur": row["low_eur_90"], "high_eur": row["high_eur_90"]} in alone[
            "intervals"
        ]
        assert "not for scouting" in row["use"]


def test_the_table_has_the_limits_beside_it_and_csv_holds_no_formula(built, tmp_path):
    (path := tmp_path / "targets.csv").write_text(TYPED)
    said = fairvalue(built, "predict", path).stderr
    assert all(words in said for words in ("targets.csv, row 5: age", "4 of 7 rows", "not for scouting"))
    assert "4,'=Nine,context," in fairvalue(built, "predict", path, "--format", "csv").stdout


def test_a_position_may_be_a_role_or_an_everyday_word(built, tmp_path):
    pairs = [("centre-back,", "Defender,Centre-Back"), ("Striker,", "Attack,"), ("GK,", "Goalkeeper,")]
    lines = [f"25,3000,{typed}" for pair in pairs for typed in pair]
    (path := tmp_path / "targets.csv").write_text("\n".join(["age,minutes,position,sub_position", *lines]))
    values = [row["value_eur"] for row in as_json(built, "predict", path)]
    assert all(values) and values[::2] == values[1::2]


def test_a_column_of_remarks_is_passed_over(built, tmp_path):
    (path := tmp_path / "targets.csv").write_text(
        "Player name,age,position,minutes,remarks\nZé,23,Attack,900,quick"
    )
    result = fairvalue(built, "predict", path, "--format", "csv")
    assert "2,Zé,context," in result.stdout
    assert "are not read: remarks" in result.stderr


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("age,position,minutes,citizenship\n23,Attack,900,Ghana", "demographic"),
        ("age,position,minutes,gaols\n23,Attack,900,3", "Try: goals"),
        ("age,position\n23,Attack", "no column minutes"),
        ("age,position,minutes\n", "no profiles"),
        ("age,position,minutes\n7,Attack,900", "No row"),
    ],
)
def test_a_file_that_cannot_be_scored_fails(text, why, built, tmp_path):
    (path := tmp_path / "targets.csv").write_text(text)
    assert why in fairvalue(built, "predict", path, fails=True).stderr


@pytest.mark.filterwarnings("ignore:served_models was built on simulated data")
def test_a_frame_of_more_rows_than_go_at_once_keeps_its_order(built):
    frame = pl.DataFrame([NINE, KEEPER, KEEPER | {"age": 7}] * 400)
    with pytest.warns(UserWarning, match="400 of 1200 rows"):
        values = notebook.predict(frame.to_pandas(), home=built.folder)["value_eur"].to_list()
    assert values == values[:3] * 400
    assert len(set(values)) == 3


def predicted(home, tmp_path, text, *options):
    (path := tmp_path / "targets.csv").write_text(text)
    return as_json(home, "predict", path, *options)


def test_one_seasons_totals_are_scored_as_two_such_seasons(built, tmp_path):
    header = "age,position,league,minutes,goals,appearances,minutes_last_365,seasons\n"
    one, two = "25,MF,GB1,2400,4,30,,", "25,MF,GB1,4800,8,60,2400,"
    by_column = predicted(built, tmp_path, f"{header}{one}1\n{two}\n{one}\n{one}3")
    by_option = predicted(built, tmp_path, f"{header}{one}\n{two}2", "--seasons", "1")
    assert len({row["value_eur"] for row in [*by_column[:2], *by_option]}) == 1
    assert by_column[2]["value_eur"] < by_column[0]["value_eur"]
    assert [row["seasons"] for row in by_column] == [1, 2, 2, 3]
    assert "may cover 1 or 2" in by_column[3]["problem"]


def test_the_output_names_the_period_and_the_league_that_were_assumed(built, tmp_path):
    unnamed, named = predicted(built, tmp_path, "age,position,minutes,league\n25,MF,2400,\n25,MF,2400,es1")
    said = fairvalue(built, "predict", tmp_path / "targets.csv").stderr
    assert "read as two seasons'" in said
    assert f"(1) are taken to be in a middling one: {LEAGUE_NAMES[unnamed['league']]}" in said
    assert (unnamed["league_assumed"], named["league_assumed"], named["league"]) == (True, False, "ES1")
    [there] = predicted(built, tmp_path, f"age,position,minutes,league\n25,MF,2400,{unnamed['league']}")
    assert there["value_eur"] == unnamed["value_eur"]
    assert there["high_eur_90"] < unnamed["high_eur_90"]


def test_an_fbref_export_gives_what_its_clean_copy_does(built, tmp_path):
    export = 'Rk,Player,Pos,Comp,Age,MP,Min,Goals per 90,CrdY,Position group\n1,A,"FW,MF",eng Premier League,'
    [theirs] = predicted(built, tmp_path, export + '23-000,40,"2,700",0.5,6,Forward')
    clean = "age,position,league,appearances,minutes,goals,yellow_cards_per90\n23,Attack,GB1,40,2700,15,0.2"
    assert theirs["value_eur"] == predicted(built, tmp_path, clean)[0]["value_eur"] > 0


def test_fbrefs_repeated_headings_and_header_rows_are_passed_over(built, tmp_path):
    header, row = "Pos,Age,MP,Min,Gls,Ast,Gls,Ast,Matches\n", 'FW,23,40,"2,700",15,3,0.50,0.10,Matches\n'
    rows = predicted(built, tmp_path, ",,Playing Time,,Performance,,Per 90,,\n" + (header + row) * 2)
    [clean] = predicted(built, tmp_path, "position,age,appearances,minutes,goals,assists\nFW,23,40,2700,15,3")
    assert [(row["row"], row["value_eur"]) for row in rows] == [(at, clean["value_eur"]) for at in (3, 5)]


def test_transfermarkts_dashes_minutes_and_heights_give_what_plain_numbers_do(built, tmp_path):
    lines = [f'FW,"Jul 21, 2000 (24)",{height},-,2.000\'' for height in ('"1,95 m"', "195 cm", "1.95", "-")]
    theirs = "\n".join(["Position,Date of birth/Age,Height,Goals,Minutes played", *lines])
    clean = "position,age,height_cm,goals,minutes\n" + "FW,24,195,0,2000\n" * 3 + "FW,24,,0,2000"
    rows = predicted(built, tmp_path, theirs)
    assert rows == predicted(built, tmp_path, clean)
    assert all(row["value_eur"] for row in rows)


def test_one_message_lists_every_column_that_must_change(built, tmp_path):
    (path := tmp_path / "targets.csv").write_text("position,min,minutes,nationality,market_value,asists\n")
    said = fairvalue(built, "predict", path, fails=True).stderr
    faults = ["out nationality", "out market_value", "Try: assists", "min and minutes", "no column age"]
    assert [fault for fault in faults if fault not in said] == []
