"""Files of groups, controls and predictions, as people keep them."""

import logging
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from fairvalue_assets.errors import UserError
from fairvalue_assets.fairness.attachment import GROUPS, archived_groups
from fairvalue_assets.fairness.controls_file import read_controls
from fairvalue_assets.fairness.groups_file import read_groups
from fairvalue_assets.fairness.own_files import count_matches
from fairvalue_assets.fairness.prediction_checks import compare_with_ours, refuse_impossible
from fairvalue_assets.fairness.predictions_file import read_predictions
from fairvalue_assets.fairness.schemas import OwnGroupsSchema
from fairvalue_assets.features.own_file import read_features
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.sources import cells

SNAPSHOT = date(2024, 6, 12)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="mine.csv"):
        if isinstance(content, str):
            (tmp_path / name).write_text(content, "utf-8")
        else:
            pl.DataFrame(content).write_csv(tmp_path / name)
        return tmp_path / name

    return save


@pytest.fixture
def said(caplog, monkeypatch):
    """What a notebook shows. The command line, once called, keeps the log to itself."""
    monkeypatch.setattr(logging.getLogger("fairvalue"), "propagate", True)
    monkeypatch.setattr(logging.getLogger("fairvalue"), "handlers", [])
    caplog.set_level(logging.WARNING)
    return caplog


CLEAN = "player_id,observed_on,capped,rating\n1,2024-06-13,1,7.5\n2,2023-02-01,0,\n100000,2023-02-01,,6\n"
EXPORTS = {
    "R": '"","player_id","observed_on","capped","rating"\n'
    '"1",1,2024-06-13,TRUE,7.5\n"2",2,2023-02-01,FALSE,"NA"\n"3",1e+05,2023-02-01,<NA>,6\n',
    "R, twice": "X,player_id,observed_on,capped,rating\n"
    "1,1,2024-06-13,T,7.5\n2,2,2023-02-01,F,NA\n3,100000,2023-02-01,NA,6\n",
    "Stata": "player_id,observed_on,capped,rating\n"
    "1,13jun2024,1,7.5\n2,01feb2023,0,.a\n100000,1feb2023,.,6\n",
    "SAS": "Obs,PLAYER_ID,OBSERVED_ON,CAPPED,RATING\n"
    "1,1,13JUN2024:00:00:00,Y,7.5\n2,2,01FEB2023:10:30:00,N,.\n3,100000,01FEB2023,.Z,6\n",
    "Excel": "Player ID;Player Name;Observed on;Capped;Rating\n"
    "1,0;Al;13.06.2024;Yes;7,5\n2,0;Bo;01.02.2023;no;#DIV/0!\n100000,0;Cy;01.02.2023;#N/A;6\n",
}


@pytest.mark.parametrize("read", [read_controls, read_features])
@pytest.mark.parametrize("program", EXPORTS)
def test_each_programs_csv_gives_the_same_table(saved, read, program):
    assert read(saved(EXPORTS[program])).equals(read(saved(CLEAN)))


def test_a_workbook_gives_the_same_table_and_names_its_own_rows(saved, tmp_path):
    def workbook(rating):
        with xlsxwriter.Workbook(tmp_path / "mine.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
            sheet = book.add_worksheet()
            sheet.write("A2", "Our scouts")
            sheet.write_row("B4", ["Player ID", "observed_on", "capped", "rating"])
            sheet.write_row("B5", [1, date(2024, 6, 13), True, rating])
            sheet.write_row("B6", [2, date(2023, 2, 1), False])
            sheet.write_formula("E6", "=NA()", None, "#N/A")
            sheet.write_row("B7", [100_000, "2023-02-01", None, 6])
        return tmp_path / "mine.xlsx"

    assert read_controls(workbook(7.5)).equals(read_controls(saved(CLEAN)))
    with pytest.raises(UserError, match="column rating, row 5: 'good' is not a number"):
        read_features(workbook("good"))


def test_a_stata_file_gives_its_value_labels_and_dates(tmp_path, monkeypatch):
    days = pd.to_datetime(["2024-06-13"] * 3)
    table = pd.DataFrame(
        {"player_id": np.float32([1, 2, 1234567]), "observed_on": days, "foot": [1, None, 2]}
    )
    path = tmp_path / "feet.dta"
    table.to_stata(path, value_labels={"foot": {1: "left", 2: "right"}}, convert_dates={"observed_on": "td"})
    assert read_groups(path).rows() == [
        (1, "foot", "left", date(2024, 6, 13)),
        (1234567, "foot", "right", date(2024, 6, 13)),
    ]
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(UserError, match=r"Cannot read feet\.dta"):
        read_groups(path)
    monkeypatch.setattr(cells, "MAX_LOADED_BYTES", 100)
    with pytest.raises(UserError, match="too large"):
        read_groups(path)


@pytest.mark.parametrize("name", ["mine.xlsx", "mine.dta", "mine.sas7bdat"])
@pytest.mark.parametrize("content", ["", CLEAN])
def test_a_file_that_is_not_what_its_name_says_gets_one_message(saved, name, content):
    with pytest.raises(UserError, match=name):
        read_groups(saved(content, name))


@pytest.mark.parametrize(
    ("written", "groups"),
    [
        ("yes yes Y TRUE 1.0 t no no N 0 false", "yes yes yes yes yes yes no no no no no"),
        ("Yes Yes y No unsure", "Yes Yes Yes No unsure"),
        ("F N F", "F N F"),
        ("N S T Y", "N S T Y"),
        ("0 1 2 yes", "0 1 2 yes"),
    ],
)
def test_spellings_of_yes_and_no_are_one_group_and_other_letters_are_not(saved, written, groups):
    labels = written.split()
    path = saved({"player_id": range(len(labels)), "side": labels})
    assert read_groups(path)["group"].to_list() == groups.split()


def test_every_dropped_player_is_counted_against_the_files_true_total(saved, said):
    path = saved("player_id,region\n1,EU\n2,SA\n3,NA\n4,NA\n5,\n9,EU\nNA,EU\n")
    count_matches(path.name, read_groups(path), pl.DataFrame({"player_id": range(1, 8)}), 2, path=path)
    assert "row 8: the value is missing. Rows set aside: 1" in said.text
    assert "3 of the file's 6 players are in no group (2 NA, 1 blank)" in said.text
    assert "5 of its 6 players are among the 7 audited. Players not audited: 1." in said.text
    assert "not in the file: 2. Players in both, but with no entry to use: 3." in said.text


def test_a_column_that_only_flags_some_players_gets_a_hint(saved, said):
    read_groups(saved("player_id,passport\n1,yes\n2,\n3,Y\n"))
    assert "give them a label" in said.text


def test_only_the_columns_asked_for_are_judged(saved):
    path = saved("player_id,academy,club,origin,empty\n1,no,North,a,\n1,No,South,a,\n2,no,North,b,\n")
    assert read_groups(path, only=["academy", "uefa"])["player_id"].to_list() == [1, 2]
    assert read_groups(path, only=["uefa"]).is_empty()
    with pytest.raises(UserError, match=r"(?s)3 faults.*built-in.*nobody.*column club, rows 2 and 3"):
        read_groups(path)


def test_one_message_names_all_that_is_wrong_with_features(saved):
    path = saved("player_id,observed_on,nationality,a,b\n1,soon,4,good,1\nAl,2024-01-01,4,bad,x\n")
    with pytest.raises(UserError) as refusal:
        read_features(path)
    for fault in ["'Al'", "'soon'", "demographic", "a, row 2 and 1 more: 'good' or 'bad'", "b, row 3"]:
        assert fault in str(refusal.value)


@pytest.mark.parametrize(
    "values", [range(165, 205), range(64, 80), np.linspace(0, 1, 40), [f"{cm} cm" for cm in range(165, 205)]]
)
def test_a_measurement_is_no_grouping(saved, values):
    with pytest.raises(UserError, match=r"continuous.*bands.*--controls"):
        read_groups(saved({"player_id": range(len(values)), "height": values}))


def test_ranks_and_codes_are_groupings(saved):
    ids = np.arange(60)
    groups = read_groups(saved({"player_id": ids, "twentieth": ids % 20 + 1, "agency_id": ids + 500}))
    assert dict(groups.group_by("grouping").n_unique().select("grouping", "group").rows()) == {
        "twentieth": 20,
        "agency_id": 60,
    }


def test_groups_that_were_archived_without_dates_still_open(tmp_path):
    home = Home.open(tmp_path)
    undated = pl.DataFrame({"player_id": [1], "grouping": "side", "group": "a"})
    home.write_json(f"{GROUPS.option}/old", {"groups": home.objects.put_table(undated)})
    assert OwnGroupsSchema.conform(archived_groups(home, "old")).rows() == [(1, "side", "a", None)]


def test_controls_are_numbers_flags_or_categories_under_any_name(saved):
    text = "player_id,name,Caps,Fee %,loan,nationality,club_id\n1,Al,3,1.5,Y,Peru,7\n2,Bo,NA,,N,,\n"
    assert read_controls(saved(text, "My Careers.v2.csv")).rows() == [
        ("my_careers", "caps", 1, None, 3, None),
        ("my_careers", "club_id", 1, None, None, "7"),
        ("my_careers", "fee_percent", 1, None, 1.5, None),
        ("my_careers", "loan", 1, None, 1, None),
        ("my_careers", "loan", 2, None, 0, None),
        ("my_careers", "nationality", 1, None, None, "Peru"),
    ]


@pytest.mark.parametrize("fee", ["1 500 000", "1'500'000", "1.500.000 €", "1.5e6"])
def test_a_number_is_no_category_however_it_is_written(saved, fee):
    assert read_controls(saved({"player_id": [1], "fee": fee}))["number"].to_list() == [1_500_000]


TOWNS = [f"town {number}" for number in range(101)]


@pytest.mark.parametrize(
    ("name", "columns", "message"),
    [
        ("mine.csv", {"caps": [*map(str, range(100)), "many"]}, "row 102: 'many' is not a number"),
        ("mine.csv", {"town": TOWNS}, "101 categories"),
        ("mine.csv", dict.fromkeys("abcdef", (*TOWNS[:100], None)), "600 columns"),
        ("Record.csv", {"caps": 1}, "cannot be called `record`"),
        ("mine.csv", {"name": TOWNS}, "a column of numbers"),
    ],
)
def test_controls_that_cannot_be_held_equal_are_refused(saved, name, columns, message):
    with pytest.raises(UserError, match=message):
        read_controls(saved({"player_id": range(101), **columns}, name))


VALUES = np.exp(np.random.default_rng(0).normal(15, 1.4, 400)).round()
POPULATION = pl.DataFrame(
    {"player_id": range(400), "valuation_date": date(2024, 6, 3), "market_value_eur": VALUES}
)


def predictions(logs, **columns):
    return pl.DataFrame({"player_id": range(400), "predicted_log_value": logs, **columns})


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"season": "2024-25"}, "for 2024-25, and the snapshot's values are of the season 2023-24"),
        ({"season": 2022}, "for 2022"),
        ({"valuation_date": date(2023, 12, 20)}, "for 2023-12-20"),
        ({"snapshot": date(2025, 6, 12)}, "for 2025-06-12"),
        ({"market_value_eur": VALUES * np.tile([1, 1.25], 200)}, "only 200 of 400 market values"),
        ({"season": "22/23", "log_value": np.log(VALUES) - 0.2}, "(?s)22/23.*only 0 of 400"),
    ],
)
def test_predictions_for_another_date_are_refused(saved, columns, message):
    with pytest.raises(UserError, match=message):
        read_predictions(saved(predictions(15, **columns)), POPULATION, SNAPSHOT)


@pytest.mark.parametrize(
    ("now", "other"),
    [
        ({"season": "2023/2024"}, {"season": "2024/2025"}),
        ({"season": 2324}, {"season": 2223}),
        ({"season": 2023}, {"season": 2022}),
        ({"season": 2024, "market_value": VALUES / 1e6}, {"season": 2023, "market_value": VALUES / 2e6}),
        ({"date": date(2024, 6, 30)}, {"date": date(2023, 6, 30)}),
        ({"date": date(2024, 6, 3)}, {"date": date(2024, 5, 20)}),
    ],
)
def test_a_file_of_several_dates_gives_the_snapshots_rows(saved, now, other):
    path = saved(pl.concat([predictions(14, **other), predictions(15, **now)]))
    assert read_predictions(path, POPULATION, SNAPSHOT)["predicted_log_value"].to_list() == [15] * 400


def test_two_years_that_could_each_be_the_season_are_not_guessed_between(saved):
    path = saved(pl.concat([predictions(14, season=2023), predictions(15, season=2024)]))
    with pytest.raises(UserError, match="Write it as 2023-24"):
        read_predictions(path, POPULATION, SNAPSHOT)


def erring_by(error, seed, shift=0.0):
    noise = np.random.default_rng(seed).normal(size=400)
    return predictions(np.log(VALUES) + shift + error * noise / noise.std(), log_value=np.log(VALUES))


def ours(*errors):
    return pl.concat(
        erring_by(error, 1).with_columns(model=pl.lit(f"ours_{error}"), selected=True) for error in errors
    )


@pytest.mark.parametrize("our_errors", [(0.38, 0.8), (0.8,)])
def test_predictions_that_have_seen_the_values_are_refused_and_a_better_model_is_not(our_errors, said):
    for error, shift in [(0, 0), (0, np.log(1.5)), (0.2, 0), (0.2, 0.5)]:
        with pytest.raises(UserError, match="blind to the values"):
            compare_with_ours("theirs", erring_by(error, 2, shift), ours(*our_errors))
    compare_with_ours("theirs", erring_by(0.33, 2), ours(*our_errors))
    assert "RMSE is 0.33" in said.text
    assert f"our ours_{our_errors[0]} model's is {our_errors[0]}" in said.text


def test_one_prediction_for_everyone_is_refused():
    with pytest.raises(UserError, match="nothing to do with"):
        refuse_impossible("theirs", predictions(15.0, log_value=np.log(VALUES)), 60)
