import shutil

import pytest

from fairvalue_assets.pricing.archive import BIG_FIVE
from fairvalue_tests.pricing.study import Study


@pytest.fixture(scope="session")
def study(small_release, home_with):
    return Study.of(home_with(small_release), small_release, small_release / "big-five")


@pytest.fixture
def take(home, tmp_path):
    def take(**files):
        folder = tmp_path / "big-five"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for name, text in files.items():
            (folder / f"{name}.csv").write_text(text, encoding="utf-8")
        return BIG_FIVE.take(home, folder)

    return take
