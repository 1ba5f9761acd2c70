"""`fairvalue ui`, clicked through in a copied home."""

import re
import shutil
import subprocess

import pytest

from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.links import FILES_PORT
from fairvalue_assets.orchestration.records import SNAPSHOTS
from fairvalue_tests.browser import chromium, expect
from fairvalue_tests.commands import fairvalue
from fairvalue_tests.processes import fairvalue_process, free_port, is_listening, wait_for

pytestmark = pytest.mark.browser
DAY, PATIENCE_MS = "2026-06-12", 90_000


@pytest.fixture(scope="module")
def copied(built, tmp_path_factory):
    return Home.open(shutil.copytree(built.folder, tmp_path_factory.mktemp("ui") / "home"))


@pytest.fixture(scope="module")
def page(copied):
    if is_listening(FILES_PORT):
        pytest.skip("another home's UI has the port for files")
    port, quiet = free_port(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with chromium() as browser, fairvalue_process(copied, "ui", "--port", port, **quiet):
        wait_for(lambda: is_listening(port))
        context = browser.new_context(
            base_url=f"http://127.0.0.1:{port}", viewport={"width": 1400, "height": 1000}
        )
        context.set_default_timeout(PATIENCE_MS)
        yield context.new_page()


def test_the_reports_link_opens_it(page):
    page.goto("/assets/report")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="report.html/report.html").click()
    expect(opened.value.get_by_role("heading", level=1)).to_contain_text("Against domestic players")


def test_a_table_downloads(page, copied):
    page.goto("/assets/model_metrics")
    with page.expect_download() as download:
        page.get_by_role("link", name="model_metrics.csv").click()
    shown = fairvalue(copied, "show", "model_metrics", "--format", "csv").stdout
    assert download.value.path().read_text(encoding="utf-8-sig") == shown


def test_the_launchpad_opens_filled_in_and_leads_a_refusal_with_its_reason(page, copied):
    runs = copied.instance.get_runs_count()
    page.goto("/locations/fairvalue/jobs/build_snapshot/playground")
    page.get_by_text("bootstrap_replicates: 200").wait_for()
    page.get_by_placeholder("Partition").click()
    page.get_by_role("menuitem", name=DAY).click()
    page.get_by_text(f"partition: {DAY}").wait_for()
    page.get_by_text("min_minutes: 450").click()
    for key in ("End", *["Backspace"] * 3, "-", "5"):
        page.keyboard.press(key)
    page.get_by_role("button", name="Launch Run").click()
    expect(page.get_by_role("dialog").get_by_text("Setting min_minutes=-5").first).to_be_in_viewport(
        timeout=PATIENCE_MS
    )
    assert copied.instance.get_runs_count() == runs


@pytest.mark.slow
def test_a_mistyped_date_is_refused_and_leaves_no_red_count(page, copied):
    page.goto("/assets/population")
    page.get_by_role("button", name="Materialize").first.click()
    page.get_by_text("Add a partition").click()
    page.get_by_role("dialog").last.get_by_role("textbox").fill("30/06/2022")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Launch 1 run").click()
    (run,) = wait_for(lambda: [one for one in copied.instance.get_runs(limit=1) if one.is_failure])
    assert copied.instance.get_dynamic_partitions(SNAPSHOTS) == [DAY]
    page.goto(f"/runs/{run.run_id}")
    page.get_by_text(re.compile("'30/06/2022' is not a snapshot date")).first.wait_for()
    page.goto("/assets/population?view=partitions")
    page.get_by_text("Materialized (1)").wait_for()
    expect(page.get_by_text("Failed (0)")).to_be_visible()
