import os
import shutil
import sqlite3
from functools import cache
from pathlib import Path

import pytest
import sqlalchemy
from alembic.script import ScriptDirectory
from filelock import FileLock
from hypothesis import settings

import fairvalue_tests.environment  # noqa: F401
from fairvalue_assets.cli import execution
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.objects import digest
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.commands import LIGHT, QUICK, fairvalue
from fairvalue_tests.processes import fairvalue_process
from fairvalue_tests.tables import raw_tables

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")

AUDITED = ["--select", "fairness_metrics,model_metrics"]
SHARED_DATA = Path(os.environ.get("FAIRVALUE_SHARED_DATA", Path(__file__).parents[2] / "shared" / "data"))


def pytest_collection_modifyitems(items):
    """These take long and need no `built` home, so one worker has them while the other builds it."""
    items.sort(key=lambda item: item.path.name not in ("test_recipes.py", "test_faults.py"))


@pytest.fixture(scope="session", autouse=True)
def _many_commands_in_one_process():
    """What a command does once, and no test changes, is done once for all of them."""
    with pytest.MonkeyPatch.context() as patch:
        # Dagster imports all its database migrations whenever a home is opened, and again for each run.
        patch.setattr(ScriptDirectory, "from_config", cache(ScriptDirectory.from_config))
        patch.setattr(execution, "resolved_job", cache(execution.resolved_job))
        yield


@pytest.fixture(scope="session", autouse=True)
def _no_waiting_for_the_disk():
    """No test's home has to outlast a power cut."""

    @sqlalchemy.event.listens_for(sqlalchemy.Engine, "connect")
    def unsynchronised(connection, _):
        if isinstance(connection, sqlite3.Connection):
            connection.execute("PRAGMA synchronous=OFF")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: None)
        yield


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real tables, which are never committed."""
    if not (SHARED_DATA / "release-2024").is_dir():
        pytest.skip("the real tables are not here")
    return SHARED_DATA


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """A folder that `make` fills in only one of the test processes."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def folder(name, make):
        with FileLock(root / f"{name}.lock"):
            if not (root / f"{name}.made").exists():
                make(root / name)
                (root / f"{name}.made").touch()
        return root / name

    return folder


@pytest.fixture(scope="session")
def home_after(made_once, small_release, tmp_path_factory):
    """A new copy of a home with those settings, after that run, which is made once."""

    def home(name, settings, *arguments, source=small_release, command=fairvalue):
        def make(folder):
            made = Home.open(folder)
            (folder / "settings.toml").write_text(settings)
            command(made, "run", "--source", source, *arguments)

        return Home.open(
            shutil.copytree(made_once(f"shared-{name}", make), tmp_path_factory.mktemp(name) / "home")
        )

    return home


@pytest.fixture(scope="session")
def home_with(home_after):
    """A new home that has read the release in that folder, and built nothing from it."""
    return lambda source: home_after(f"read-{source.name}", "", "--select", "release", source=source)


@pytest.fixture(scope="session")
def small_release(made_once):
    """A folder holding a small simulated release. Copy it before changing it."""
    from fairvalue_assets.simulation.release import write_release

    return made_once("release", lambda folder: write_release(folder, scale=0.05))


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home, which commands use too."""
    monkeypatch.setenv("FAIRVALUE_HOME", str(tmp_path / "home"))
    return Home.open()


@pytest.fixture
def own_copy(tmp_path_factory, monkeypatch):
    """`own_copy(folder)` is this test's copy of the home there, which commands use too."""

    def copy(folder):
        copied = shutil.copytree(folder, tmp_path_factory.mktemp("copy") / "home")
        monkeypatch.setenv("FAIRVALUE_HOME", str(copied))
        return Home.open()

    return copy


@pytest.fixture(scope="session")
def built(home_after, small_release):
    """A home with everything built on the small release, with QUICK settings. Read it; never write to it."""

    def on_two_threads(home, *arguments):
        """So a test that computes a result again, on one, also shows that threads do not matter."""
        with fairvalue_process(home, *arguments, env={"POLARS_MAX_THREADS": "2"}) as run:
            assert run.wait() == 0

    return home_after("built", QUICK, "--big-five", small_release / "big-five", command=on_two_threads)


@pytest.fixture(scope="session")
def table(built):
    """`table("population")` is that asset of the built home."""
    ledger = Ledger(built)
    return lambda asset: ledger.table(ledger.latest(asset))


@pytest.fixture(scope="session")
def real_tables(shared_data, home_with):
    """The six-league release's raw tables and profiles, by asset name."""
    source = shared_data / "release-2024"
    return raw_tables(home_with(source), source)


@pytest.fixture(scope="session")
def real_tables_2025(shared_data, home_with):
    """The same for the 13-league release."""
    source = shared_data / "release-2025"
    return raw_tables(home_with(source), source)


@pytest.fixture(scope="session")
def small_tables(small_release, home_with):
    return raw_tables(home_with(small_release), small_release)


@pytest.fixture(scope="session")
def audited_once(home_after):
    return home_after("audited", LIGHT, *AUDITED)


@pytest.fixture
def audited(audited_once, own_copy):
    """A home of this test's own, with ridge's metrics and audit built."""
    return own_copy(audited_once.folder)


@pytest.fixture
def audited_after(audited_once, made_once, own_copy):
    """As `audited`, after a second run of the same assets with those options, which is made once."""

    def home(*options):
        def make(folder):
            again = Home.open(shutil.copytree(audited_once.folder, folder))
            fairvalue(again, "run", *AUDITED, *options)

        return own_copy(made_once(f"audited-{digest(options)}", make))

    return home
