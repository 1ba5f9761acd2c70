import csv
import io
from datetime import date, timedelta

import httpx
import polars as pl

from fairvalue_assets.orchestration.links import FILES_PORT, link_to, serve_files
from fairvalue_assets.orchestration.objects import TABLE
from fairvalue_assets.orchestration.records import Ledger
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


def test_every_table_comes_through_its_link(built):
    ledger = Ledger(built)
    records = [record for record in ledger.newest().values() if record.suffix == TABLE]
    assert any(pl.Binary in ledger.table(record).dtypes for record in records)
    with serve_files(built.objects, 0) as server, httpx.Client(trust_env=False) as client:
        for record in records:
            link = link_to(record.asset, record.version, TABLE, "csv")
            answer = client.get(link.replace(str(FILES_PORT), str(server.server_port), 1))
            expected = ledger.table(record).drop(pl.selectors.binary())
            found = pl.read_csv(answer.content, infer_schema=False)
            assert (found.columns, found.height) == (expected.columns, expected.height), record.asset
        server.shutdown()
