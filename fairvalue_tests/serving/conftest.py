import polars as pl
import pytest
from fastapi.testclient import TestClient

from fairvalue_assets.lineage.results import Results
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.serving.app import create_app
from fairvalue_assets.serving.served_snapshot import ServedSnapshot

MARKUP = '=1+1<img src="x" onerror="document.title=1">'
FORGED = "Forger\nMarket value €999M\r\x1b[2K\x85\u2028\u202e"


NAMES = ("Þórður Ødegaard-Çelik", "Zé Twin", "Ze Twin", MARKUP, "Heung-min De Sonn", FORGED)


def renamed(tables, name, archived=Results.archived):
    """Awkward names for the first modelled players, and for two who are not."""
    table = archived(tables, name)
    if name != "players":
        return table
    names = dict(zip(tables.table("population")["player_id"], NAMES, strict=False))
    unplaced = tables.table("eligibility").filter(excluded_at="valued")["player_id"]
    names |= dict(zip(unplaced, ["Sonn", "Nils Ødegård"], strict=False))
    return table.with_columns(name=pl.col("player_id").replace_strict(names, default=pl.col("name")))


class Renamed(Results):
    archived = renamed


@pytest.fixture(scope="session")
def served(built):
    return ServedSnapshot(Renamed(Ledger(built), Ledger(built).latest("served_models")))


@pytest.fixture(scope="session")
def client(served):
    with TestClient(create_app(served), base_url="http://127.0.0.1") as client:
        yield client


@pytest.fixture(scope="session")
def ids(table):
    return table("population")["player_id"].to_list()


@pytest.fixture(scope="session")
def climber(served, table):
    """A forward who is playing, and has a route to the next tier."""
    forwards = table("player_features").filter(position="Attack")["player_id"][5:]
    players = (served.player(id_, None) for id_ in forwards)
    return next(one for one in players if one.today and one.served.route.found and one.blind.route.found)
