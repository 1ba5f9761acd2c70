import csv
import io
from datetime import date, timedelta

import polars as pl

from fairvalue_assets.spreadsheets import as_csv


def test_every_type_of_column_is_written_or_if_binary_left_out():
    table = pl.DataFrame(
        {
            "model": [b"\xff", None],
            "clubs": [["Köln", "=1"], None],
            "pair": pl.Series([[1, 2], None], dtype=pl.Array(pl.Int64, 2)),
            "spell": [{"from": date(2024, 6, 12), "goals": [1]}, None],
            "absence": [timedelta(days=2), None],
            "category": pl.Series(["=1+1", None], dtype=pl.Categorical),
            "tier": pl.Series(["@top", None], dtype=pl.Enum(["@top"])),
            "nothing": [None, None],
        }
    )
    header, full, empty = csv.reader(io.StringIO(as_csv(table)))
    assert header == table.columns[1:]
    spell = '{"from": "2024-06-12", "goals": [1]}'
    assert full == ['["Köln", "=1"]', "[1, 2]", spell, "P2D", "'=1+1", "'@top", ""]
    assert set(empty) == {""}
    assert as_csv(table.clear()).splitlines() == [",".join(header)]
