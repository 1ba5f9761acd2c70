import base64
import re

import numpy as np
import polars as pl
import pytest

from fairvalue_assets.fairness.headline import finding, headline_rows
from fairvalue_assets.league_names import LEAGUE_NAMES
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.browser import chromium, expect, new_context
from fairvalue_tests.report.reading import PAGES

pytestmark = pytest.mark.browser
PHONE = {"width": 375, "height": 740}


@pytest.fixture(scope="module")
def visit(built):
    ledger = Ledger(built)
    with chromium() as browser:
        page = new_context(browser, viewport=PHONE).new_page()

        def opened(name):
            page.goto(ledger.path(ledger.latest(name)).as_uri())
            return page

        yield opened


def test_a_phones_first_screen_has_the_finding_its_uncertainty_and_its_limits(visit, table):
    page = visit("report")
    for words in (
        "Simulated data",
        "not the default settings",
        "Transfermarkt",
        finding(table("group_gaps")),
    ):
        expect(page.get_by_text(words).first).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("listitem").filter(has_text="95% interval").nth(1)).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("no evidence of discrimination").first).to_be_in_viewport(ratio=0.5)
    assert not re.findall(
        "UEFA", page.inner_text("main").partition("Checks that")[0].partition("The words used")[0]
    )


@pytest.mark.parametrize("name", PAGES)
def test_a_page_fits_a_phone_and_reads_as_prose(visit, name):
    page = visit(name)
    assert page.evaluate("() => document.documentElement.scrollWidth") <= PHONE["width"]
    prose = re.split(r"\n(?:Columns|Inputs|Provenance)\n", page.inner_text("main"))[0]
    signed_zero, zero_p = r"[-+]0(?:\.0+)?(?![.\d])", r"p ?= ?0\.000|\t0\.000\n"
    assert not re.findall(rf"{signed_zero}|{zero_p}|\b(?:{'|'.join(LEAGUE_NAMES)})\b(?!\))", prose)
    assert "`" not in page.inner_text("main")


def test_chart_text_is_legible_on_a_phone(visit):
    images = visit("report").evaluate(
        "() => [...document.images].map((one) => [one.src, one.naturalWidth && one.width])"
    )
    assert images
    for address, width in images:
        svg = base64.b64decode(address.partition(",")[2]).decode()
        scale = width / float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
        assert min(map(float, re.findall(r"font(?:-size)?: ([\d.]+)px", svg))) * scale >= 10


def test_a_downloaded_table_holds_what_is_shown_unrounded(visit, table):
    page = visit("report")
    with page.expect_download() as download:
        page.locator(".scroll + .download").first.click()
    assert download.value.suggested_filename == "fairvalue-report-premiums-2026-06-12-simulated.csv"
    saved, leading = pl.read_csv(download.value.path()), headline_rows(table("group_gaps"))["estimate"]
    assert saved.height == page.locator("table").first.locator("tr").count() - 1
    assert saved["estimate"].head(2).to_list() == pytest.approx(leading.to_list())
    assert saved["estimate_percent"].head(2).to_list() == pytest.approx([*100 * np.expm1(leading)])
