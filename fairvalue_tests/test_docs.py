import re

import pytest

from fairvalue_assets.settings import Settings, parse_settings, read_settings_file
from fairvalue_tests.reference import PAGES, ROOT


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_generated_pages_match_the_code(path):
    assert path.read_text(encoding="utf-8").splitlines() == PAGES[path](), "run `make docs`"


def test_every_link_leads_to_a_file():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_example_settings_are_the_defaults():
    assert parse_settings(read_settings_file(ROOT / "data" / "settings.example.toml")) == Settings()


def test_the_benchmarks_have_every_part_that_the_manual_names():
    from fairvalue_tests.benchmarks.__main__ import PARTS

    page = (ROOT / "docs" / "performance.md").read_text(encoding="utf-8")
    headings = re.findall(r"^\| (`.*?) \|.*\n\|---", page, re.MULTILINE)
    named = {name for heading in headings for name in re.findall(r"`([a-z]+)`", heading)}
    assert named and named <= set(PARTS)
