import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from fairvalue_assets.store.home import Home
from fairvalue_assets.store.records import Ledger
from fairvalue_tests.commands import LIGHT, QUICK, fairvalue
from fairvalue_tests.tables import raw_tables

os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")

SHARED_DATA = Path(os.environ.get("FAIRVALUE_SHARED_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real tables, which are never committed."""
    if not (SHARED_DATA / "release-2024").is_dir():
        pytest.skip("the real tables are not here")
    return SHARED_DATA


@pytest.fixture(scope="session")
def small_release(tmp_path_factory):
    """A folder holding a small simulated release. Copy it before changing it."""
    from fairvalue_assets.simulation.release import write_release

    folder = tmp_path_factory.mktemp("release")
    write_release(folder, scale=0.05)
    return folder


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home, which commands use too."""
    monkeypatch.setenv("FAIRVALUE_HOME", str(tmp_path / "home"))
    return Home.open()


@pytest.fixture(scope="session")
def built(small_release, tmp_path_factory):
    """A home with everything built on the small release, with QUICK settings. Read it; never write to it."""
    home = Home.open(tmp_path_factory.mktemp("built"))
    (home.folder / "settings.toml").write_text(QUICK)
    fairvalue(home, "run", "--source", small_release, "--big-five", small_release / "big-five")
    return home


@pytest.fixture(scope="session")
def table(built):
    """`table("population")` is that asset of the built home."""
    ledger = Ledger(built)
    return lambda asset: ledger.table(ledger.latest(asset))


@pytest.fixture(scope="session")
def real_tables(shared_data, tmp_path_factory):
    """The six-league release's raw tables and profiles, by asset name."""
    return raw_tables(Home.open(tmp_path_factory.mktemp("real")), shared_data / "release-2024")


@pytest.fixture(scope="session")
def real_tables_2025(shared_data, tmp_path_factory):
    """The same for the 13-league release."""
    return raw_tables(Home.open(tmp_path_factory.mktemp("real")), shared_data / "release-2025")


@pytest.fixture(scope="session")
def small_tables(small_release, tmp_path_factory):
    return raw_tables(Home.open(tmp_path_factory.mktemp("small")), small_release)


@pytest.fixture(scope="session")
def audited_once(small_release, tmp_path_factory):
    home = Home.open(tmp_path_factory.mktemp("audited"))
    (home.folder / "settings.toml").write_text(LIGHT)
    fairvalue(home, "run", "--source", small_release, "--select", "fairness_metrics,model_metrics")
    return home


@pytest.fixture
def audited(audited_once, tmp_path, monkeypatch):
    """A home of this test's own, with ridge's metrics and audit built."""
    monkeypatch.setenv("FAIRVALUE_HOME", str(shutil.copytree(audited_once.folder, tmp_path / "audited")))
    return Home.open()
