import polars as pl
import pytest
from fastapi.testclient import TestClient

from fairvalue_assets.store.records import Ledger
from fairvalue_assets.studio.app import create_app
from fairvalue_assets.studio.desk import Desk
from fairvalue_assets.studio.results import Results

MARKUP = '=1+1<img src="x" onerror="document.title=1">'
FORGED = "Forger\nMarket value €999M\r\x1b[2K\x85\u2028\u202e"


NAMES = ("Þórður Ødegaard-Çelik", "Zé Twin", "Ze Twin", MARKUP, "Heung-min De Sonn", FORGED)


def renamed(results, name, archived=Results.archived):
    """Awkward names for the first modelled players, and for one who is not modelled."""
    table = archived(results, name)
    if name != "players":
        return table
    names = dict(zip(results.table("population")["player_id"], NAMES, strict=False))
    names[results.table("eligibility").drop_nulls("excluded_at")["player_id"][0]] = "Sonn"
    return table.with_columns(name=pl.col("player_id").replace_strict(names, default=pl.col("name")))


class Renamed(Results):
    archived = renamed


@pytest.fixture(scope="session")
def desk(built):
    return Desk(Renamed.open(Ledger(built)))


@pytest.fixture(scope="session")
def client(desk):
    with TestClient(create_app(desk), base_url="http://127.0.0.1") as client:
        yield client


@pytest.fixture(scope="session")
def ids(table):
    return table("population")["player_id"].to_list()


@pytest.fixture(scope="session")
def climber(desk, table):
    """A forward who has a route to the next tier."""
    forwards = table("player_features").filter(position="Attack")["player_id"][5:]
    return next(player for id_ in forwards if (player := desk.player(id_, None)).served.route.found)
