import polars as pl
import pytest

from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.sources.archive import take_release
from fairvalue_assets.sources.releases import TABLES


@pytest.fixture
def tiny(small_release, tmp_path):
    """A folder with the first rows of each table: enough to archive, and free to change."""
    folder = tmp_path / "tiny"
    folder.mkdir()
    for name in TABLES:
        table = pl.read_csv(small_release / f"{name}.csv.gz", infer_schema=False, n_rows=200)
        table.write_csv(folder / f"{name}.csv.gz", compression="gzip")
    return folder


@pytest.fixture(scope="session")
def raw_tables_of(tmp_path_factory):
    def read(folder):
        home = Home.open(tmp_path_factory.mktemp("home"))
        versions = take_release(home, str(folder)).tables
        return {name: home.objects.table(version) for name, version in versions.items()}

    return read
