import gzip
from datetime import date

import polars as pl
import pytest

from fairvalue_assets.contract import Table, column
from fairvalue_assets.errors import UserError
from fairvalue_assets.sources import cells
from fairvalue_assets.sources.columns import AmbiguousCell, parse_dates, parse_integers, parse_numbers
from fairvalue_assets.sources.reader import find_table, read_cells, read_table
from fairvalue_assets.sources.unpacking import read_raw


class Fees(Table):
    player_id: int = column("Who.")
    name: str = column("His name.", nullable=True)
    day: date = column("When.")
    fee: float = column("How much.", ge=0, nullable=True)

    class Config:
        unique = ("player_id",)


HEADER = "player_id,name,day,fee\n"
CLEAN = HEADER + "1,Zoë Ash,2024-06-13,1.5\n2,Bo,2023-02-01,\n"
ROWS = [(1, "Zoë Ash", date(2024, 6, 13), 1.5), (2, "Bo", date(2023, 2, 1), None)]
MANY = HEADER + "".join(f"{number},Al,2024-06-13,2\n" for number in range(2000))


@pytest.fixture
def read(tmp_path):
    def read(content, name="fees.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, Fees, **options)

    return read


SAME = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "title": "Fees, by player, as saved, on, Monday\n\n" + CLEAN,
    "reordered": 'Fee,Note,DAY, Player ID ,Name\n,"a\nb",2023-02-01,2,Bo\n1.5,,2024-06-13,1,Zoë Ash',
    "semicolons": "player_id;name;day;fee\n1,0;Zoë Ash;13.06.2024;1,5\n2,0;Bo;01.02.2023;\n",
    "pandas": HEADER + "1.0,Zoë Ash,2024-06-13 00:00:00,1.5\n2.0,Bo,2023-02-01 00:00:00,NaN\n",
    "month first": CLEAN.replace("2024-06-13", "6/13/2024").replace("2023-02-01", "2/1/2023"),
    "day first": CLEAN.replace("2024-06-13", "13/06/2024").replace("2023-02-01", "01/02/2023"),
    "other accents and spaces": CLEAN.replace("ë ", "e\u0308\u00a0"),
    "a row twice": CLEAN + "2,Bo,2023-02-01\n",
}


@pytest.mark.parametrize("form", SAME)
def test_a_file_saved_another_way_gives_the_same_table(read, form):
    table, set_aside = read(SAME[form])
    assert (table.rows(), set_aside) == (ROWS, 0)


def test_parquet_with_other_types_gives_the_same_table(tmp_path):
    table = pl.DataFrame(ROWS, schema=["Player_ID", "name", "day", "fee"], orient="row")
    table.cast({"Player_ID": pl.Float64, "day": pl.Datetime}).write_parquet(tmp_path / "fees.parquet")
    assert read_table(tmp_path / "fees.parquet", Fees).table.rows() == ROWS


REFUSED = {
    "column day, row 3: '01/02/2023' is ambiguous": CLEAN.replace("2023-02-01", "01/02/2023"),
    "column day, row 3: '13-02-01' is ambiguous": CLEAN.replace("2023-02-01", "13-02-01"),
    "column fee, row 2: '1.500' is ambiguous": CLEAN.replace(",", ";").replace("1.5", "1.500"),
    "column 2, row 2: the encoding is not UTF-8": CLEAN.encode("cp1252"),
    "row 1: the encoding is not UTF-8": CLEAN.encode("utf-16"),
    "row 1: the header has no column day": CLEAN.replace("day", "when"),
    "column fee twice": CLEAN.replace("fee", "fee,Fee"),
    "column fee, rows 2 and 5: duplicate rows for player_id 1": CLEAN + "\n1,Zoë Ash,2024-06-13,7\n",
    "column fee, row 2: 'lots' is not a number": CLEAN.replace("1.5", "lots"),
    "row 2: more cells": CLEAN.replace("1.5", "1,5"),
    "column 2, row 3: a stray or unclosed quote": CLEAN.replace("Bo", '"Bo'),
    "column fee, row 2: -2.0 breaks the rule": MANY.replace(",2\n", ",-2\n", 100),
    "row 2001: the file is cut short": MANY[:-8],
    "is truncated": gzip.compress(MANY.encode())[:-20],
    "is empty": "\n",
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_file_is_refused_with_its_name_and_the_place(read, message):
    with pytest.raises(UserError, match=f"^fees.csv.*{message}"):
        read(REFUSED[message])


def test_a_few_dirty_rows_are_set_aside_unless_strict(read, caplog):
    dirty = MANY + "3000,Al,2024-06-13,-1\n,Al,2024-06-13,1\n3001,Al,soon,1\n"
    table, set_aside = read(dirty)
    assert (table.height, set_aside) == (2000, 3)
    assert "fees.csv, column day, row 2004: 'soon' is not a date" in caplog.text
    with pytest.raises(UserError, match="row 2004"):
        read(dirty, strict=True)


def test_pieces_of_a_long_file_share_their_row_numbers_and_date_spelling(read, monkeypatch):
    monkeypatch.setattr(cells, "_BLOCK", 2000)
    text = MANY.replace("2024-06-13", "01/06/2024").replace("Al", '"A\nl"') + "\n5000,Al,13/06/2024,1\n"
    table = read(text).table
    assert table.height == 2001
    assert set(table["day"]) == {date(2024, 6, 1), date(2024, 6, 13)}
    with pytest.raises(UserError, match="rows 2003 and 2004"):
        read(text + "5000,Al,13/06/2024,9\n")


def test_files_past_the_limits_are_refused(read, tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(cells.MAX_BYTES + 1)
    with pytest.raises(UserError, match="too large"):
        read_table(tmp_path / "huge.csv", Fees)
    monkeypatch.setattr(cells, "_BLOCK", 2**14)
    with pytest.raises(UserError, match="100 times its packed size"):
        read(gzip.compress((HEADER + "1,Al,2024-06-13,2\n" * 200_000).encode()))
    monkeypatch.setattr(cells, "MAX_BYTES", len(MANY) - 1)
    with pytest.raises(UserError, match="too large"):
        read(gzip.compress(MANY.encode()))


def test_cells_keep_every_row_in_its_place(tmp_path):
    (tmp_path / "two.csv").write_text(',Time\n\nPlayer,Min,Age\nAl,"1,234",25-026\n')
    assert read_cells(tmp_path / "two.csv").rows() == [
        (None, "Time", None),
        (None, None, None),
        ("Player", "Min", "Age"),
        ("Al", "1,234", "25-026"),
    ]


def test_a_table_is_found_in_any_case_but_never_chosen_from_two(tmp_path):
    assert find_table(tmp_path, "fees") is None
    (tmp_path / "Fees.CSV").write_bytes(CLEAN.encode())
    (tmp_path / "fees.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert find_table(tmp_path, "fees").name == "Fees.CSV"
    (tmp_path / "Fees.CSV").write_text(MANY)
    with pytest.raises(UserError, match="Keep only"):
        find_table(tmp_path, "fees")


@pytest.mark.parametrize(
    "text",
    ["2024/6/3", "20240603", "3 June 2024", "Jun 3rd, 2024", "03-Jun-2024", "3.6.2024", "2024-06-03T23:00Z"],
)
def test_date_spellings(text):
    assert parse_dates(pl.Series([text, None])).to_list() == [date(2024, 6, 3), None]


def test_a_column_with_both_orders_of_day_and_month_is_ambiguous():
    with pytest.raises(AmbiguousCell, match="01/02/2024"):
        parse_dates(pl.Series(["13/01/2024", "01/13/2024", "01/02/2024"]))


def test_the_column_settles_what_a_separator_means():
    assert parse_numbers(pl.Series(["1,234", "0.5", "x"])).to_list() == [1234, 0.5, None]
    assert parse_numbers(pl.Series(["1,234", "0,5", "1.000,5"])).to_list() == [1.234, 0.5, 1000.5]
    assert parse_numbers(pl.Series(["1,234"]), decimal_comma=True).to_list() == [1.234]
    assert parse_integers(pl.Series(["150.000", "1.500.000"])).to_list() == [150_000, 1_500_000]
    assert parse_integers(pl.Series(["7.0", "7.5", "1e3"])).to_list() == [7, None, 1000]


def test_only_substitutes_are_kept_from_events_and_each_once(tmp_path):
    path = tmp_path / "game_events.csv"
    path.write_text(
        "game_id,type,player_in_id\n1,Goals,\n1,Cards,4\n1,Substitutions,\n" + "1,Substitutions,5\n" * 2
    )
    table, set_aside = read_raw("game_events", path)
    assert (table.rows(), set_aside) == ([(1, 5)], 0)


def test_a_valuation_of_zero_stays_and_recorded_columns_are_optional(tmp_path):
    path = tmp_path / "player_valuations.csv"
    path.write_text("player_id,date,market_value_in_eur,current_club_id\n1,2024-06-12,0,-1\n")
    assert read_raw("player_valuations", path).table.rows() == [(1, date(2024, 6, 12), 0, None, None)]


@pytest.mark.real_data
def test_the_2026_layout_is_read_whole(shared_data):
    for name, rows in {"players": 50_149, "transfers": 40_208, "clubs": 796, "competitions": 67}.items():
        table, set_aside = read_raw(name, shared_data / "release-2026-partial" / f"{name}.csv.gz")
        assert (table.height, set_aside) == (rows, 0)
