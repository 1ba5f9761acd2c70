"""`fairvalue ui`, clicked through in a copied home."""

import math
import re
import shutil
import subprocess

import pytest

from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import SNAPSHOTS, Ledger
from fairvalue_tests.browser import chromium, expect, new_context
from fairvalue_tests.commands import fairvalue
from fairvalue_tests.processes import fairvalue_process, free_port, is_listening, wait_for

pytestmark = pytest.mark.browser
DAY = "2026-06-12"
AS_FIRST_RELEASED = "telemetry:\n  enabled: false\nnux:\n  enabled: false\n"  # with no level of logging


@pytest.fixture(scope="module")
def copied(built, tmp_path_factory):
    folder = shutil.copytree(built.folder, tmp_path_factory.mktemp("ui") / "home")
    (folder / "dagster" / "dagster.yaml").write_text(AS_FIRST_RELEASED)
    return Home.open(folder)


@pytest.fixture(scope="module")
def terminal(tmp_path_factory):
    return tmp_path_factory.mktemp("terminal") / "output"


@pytest.fixture(scope="module")
def page(copied, terminal):
    port = free_port()
    with (
        chromium() as browser,
        terminal.open("w") as output,
        fairvalue_process(copied, "ui", "--port", port, stdout=output, stderr=subprocess.STDOUT),
    ):
        wait_for(lambda: is_listening(port))
        # A laptop's width. Any narrower, and whether Dagster's metadata fit depends on their timestamp.
        window = {"width": 1440, "height": 1000}
        yield new_context(browser, base_url=f"http://127.0.0.1:{port}", viewport=window).new_page()


def test_the_reports_link_opens_it(page):
    page.goto("/assets/report")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="report.html-report.html").click()
    expect(opened.value.get_by_role("heading", level=1)).to_contain_text("Against domestic players")


def test_a_table_downloads(page, copied):
    page.goto("/assets/model_metrics")
    with page.expect_download() as download:
        page.get_by_role("link", name="model_metrics.csv").click()
    assert download.value.suggested_filename == "model_metrics.csv"
    shown = fairvalue(copied, "show", "model_metrics", "--format", "csv").stdout
    assert download.value.path().read_text(encoding="utf-8-sig") == shown


def needs_no_scrolling_sideways(element):
    # The page replaces elements as its answers arrive, and one that has gone has no box.
    script = """elements => elements.filter(one => one.getClientRects().length).map(element => {
        let frame = element.parentElement;
        while (getComputedStyle(frame).overflowX == "visible") frame = frame.parentElement;
        return element.getBoundingClientRect().right <= frame.getBoundingClientRect().right;
    })"""
    return all(wait_for(lambda: element.evaluate_all(script)))


@pytest.mark.parametrize(
    ("asset", "sentence"),
    [("group_gaps", "finding"), ("outcome_tests", "outcome_finding"), ("retraining_decision", "reason")],
)
def test_a_finding_is_read_without_scrolling_sideways(page, copied, asset, sentence):
    page.goto(f"/assets/{asset}")
    assert needs_no_scrolling_sideways(page.get_by_text(Ledger(copied).latest(asset).numbers[sentence]))


def test_the_history_leads_with_the_premiums_and_their_own_model(page, copied):
    page.goto("/assets/snapshot_history")
    premium = Ledger(copied).latest("group_gaps").numbers["premium_non_uefa"]
    for cell in (f"{math.expm1(premium):+.1%} (", "Enriched"):
        assert needs_no_scrolling_sideways(page.locator("td td", has_text=cell).first)


def open_launchpad(page, job, partition):
    page.goto(f"/locations/fairvalue/jobs/{job}/playground")
    # Until the partitions have come, and with them this button, the box is a stand-in that loses its text.
    page.get_by_label("sort_by_alpha").wait_for()
    page.get_by_placeholder("Partition").fill(partition)
    page.get_by_role("menuitem", name=partition).click()
    page.get_by_text(f"partition: {partition}").wait_for()


def test_the_launchpad_opens_filled_in_and_leads_a_refusal_with_its_reason(page, copied):
    runs = copied.instance.get_runs_count()
    open_launchpad(page, "build_snapshot", DAY)
    page.get_by_text("bootstrap_replicates: 200").wait_for()
    page.get_by_text("min_minutes: 450").click()
    for key in ("End", *["Backspace"] * 3, "-", "5"):
        page.keyboard.press(key)
    page.get_by_role("button", name="Launch Run").click()
    expect(page.get_by_role("dialog").get_by_text("Setting min_minutes=-5").first).to_be_in_viewport()
    assert copied.instance.get_runs_count() == runs


@pytest.mark.slow
@pytest.mark.parametrize(
    ("typed", "reason"), [("30/06/2022", "is not a snapshot date"), ("2031-01-01", f"from .* to {DAY}")]
)
def test_an_unusable_date_runs_no_step_and_leaves_no_red_mark(page, copied, terminal, typed, reason):
    copied.instance.add_dynamic_partitions(SNAPSHOTS, [typed])  # as "Add a partition" does
    open_launchpad(page, "main_road", typed)
    page.get_by_role("button", name="Launch Run").click()
    page.get_by_text(re.compile(f"No step was run.*{reason}")).first.wait_for()
    page.get_by_text("Canceled", exact=True).first.wait_for()
    assert not copied.instance.get_run_step_stats(copied.instance.get_runs(limit=1)[0].run_id)
    assert copied.instance.get_dynamic_partitions(SNAPSHOTS) == [DAY]

    for asset in ("population", "raw_players"):
        page.goto(f"/assets/{asset}")
        page.get_by_text("preview shows").wait_for()
        expect(page.get_by_text(re.compile(r"\bfailed\b", re.IGNORECASE))).to_have_count(0)
    assert "No step was run" in terminal.read_text()
    assert "DEBUG" not in terminal.read_text()


@pytest.mark.slow
def test_a_launchpad_run_tagged_as_an_experiment_replaces_nothing(page, copied):
    before = Ledger(copied).latest("release").run_id
    open_launchpad(page, "main_road", DAY)
    page.get_by_text("Edit tags").first.click()
    if page.get_by_placeholder("Tag Key").last.input_value():
        page.get_by_text("Add custom tag").click()
    page.get_by_placeholder("Tag Key").last.fill("fairvalue/experiment")
    page.get_by_placeholder("Tag Value").last.fill("regulars")
    page.get_by_role("button", name="Apply").click()
    page.get_by_role("button", name="Launch Run").click()
    page.get_by_text(f"fairvalue run --experiment regulars --snapshot {DAY}").first.wait_for()
    page.get_by_text("Canceled", exact=True).first.wait_for()
    assert Ledger(copied).latest("release").run_id == before
