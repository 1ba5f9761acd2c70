import asyncio
import json

import dagster as dg
import httpx
import polars as pl
import pytest

from fairvalue_assets.orchestration.gateway import Gateway
from fairvalue_assets.orchestration.links import link_to, with_links_under
from fairvalue_assets.orchestration.objects import TABLE
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.processes import free_port

PUBLIC = "https://example.org/fairvalue/ui"


@pytest.fixture
def get(built):
    """Follows a stored link, as the UI under PUBLIC shows it."""
    transport = httpx.ASGITransport(Gateway(built.objects, free_port(), PUBLIC).app())

    async def follow(link, **options):
        async with httpx.AsyncClient(transport=transport, base_url="https://example.org") as client:
            return await client.get(
                json.loads(with_links_under("/fairvalue/ui", json.dumps(link))), **options
            )

    return lambda link, **options: asyncio.run(follow(link, **options))


def test_every_table_comes_through_its_link(built, get):
    ledger = Ledger(built)
    records = [record for record in ledger.newest().values() if record.suffix == TABLE]
    assert any(pl.Binary in ledger.table(record).dtypes for record in records)
    for record in records:
        answer = get(link_to(record.asset, record.version, TABLE, "csv"))
        expected = ledger.table(record).drop(pl.selectors.binary())
        found = pl.read_csv(answer.content, infer_schema=False)
        assert (found.columns, found.height) == (expected.columns, expected.height), record.asset


def test_a_link_that_an_earlier_fairvalue_stored_leads_to_the_same_page(built, get):
    report = Ledger(built).latest("report")
    event = built.instance.get_latest_materialization_event(dg.AssetKey("report"))
    earlier = f"http://127.0.0.1:3917/{report.version}{report.suffix}/report.html"
    for link in (event.asset_materialization.metadata["open"].value, earlier):
        assert get(link).content == Ledger(built).path(report).read_bytes()


def test_no_other_address_is_rewritten():
    answer = json.dumps(["http://127.0.0.1:3917/notes.html", "/stored-files", "see /stored-files/0"])
    assert with_links_under("/ui", answer) == answer


def test_another_host_a_pruned_version_and_a_stopped_dagster_are_each_told_apart(built, get):
    link = link_to("population", Ledger(built).latest("population").version, TABLE, "parquet")
    assert get(link, headers={"Host": "localhost:3000"}).status_code == 200
    assert get(link, headers={"Host": "example.com"}).status_code == 400
    assert get(link_to("population", "0" * 16, TABLE, "csv")).status_code == 404
    assert get("/fairvalue/ui/stored-files/inputs.json").status_code == 404
    assert get("/fairvalue/ui/assets").status_code == 502
