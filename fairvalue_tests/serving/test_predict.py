"""A file of profiles gives what the API does."""

import polars as pl
import pytest

from fairvalue_assets import notebook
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
    assert "column remarks is no input" in result.stderr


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
