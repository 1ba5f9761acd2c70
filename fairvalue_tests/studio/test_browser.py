import shutil
import socket

import pytest

from fairvalue_tests.commands import fairvalue
from fairvalue_tests.estimates.conftest import MARKUP
from fairvalue_tests.studio.server import serving

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect


@pytest.fixture(scope="module")
def visit(built):
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    with serving(built) as address, playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_context(base_url=address), address
        browser.close()


@pytest.fixture
def page(visit):
    """Its test fails if the page throws, or asks another host for anything."""
    context, address = visit
    page, errors, requests = context.new_page(), [], []
    page.on("pageerror", errors.append)
    page.on("request", lambda request: requests.append(request.url))
    yield page
    page.close()
    assert not errors
    assert all(url.startswith(address) for url in requests)


@pytest.mark.browser
def test_a_player_is_found_and_changed_by_keyboard(page, climber):
    page.goto("/")
    expect(page.get_by_text("Simulated data")).to_be_visible()
    expect(page.get_by_text("not for scouting")).to_be_visible()
    page.get_by_label("Find a player").press_sequentially(str(climber.player_id))
    page.keyboard.press("Enter")
    expect(page.locator("#matches button")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#who")).to_be_focused()
    expect(page.locator("#who")).to_contain_text(climber.name)
    expect(page.locator("#route")).to_have_text(climber.served.route.summary)
    estimate, waterfall = (page.locator(part).text_content() for part in ("#estimate", "#waterfall"))

    page.get_by_label("Age slider").press("End")
    expect(page.locator("#estimate")).not_to_have_text(estimate)
    expect(page.locator("#waterfall")).not_to_have_text(waterfall)
    page.get_by_role("button", name="Reset").press("Enter")
    expect(page.locator("#estimate")).to_have_text(estimate)
    page.get_by_role("button", name="Apply it").press("Enter")
    expect(page.locator("#tier")).to_contain_text(climber.served.route.to_tier)


@pytest.mark.browser
def test_a_profile_is_typed_on_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("/")
    expect(page.locator("#estimate")).to_contain_text("€")
    page.get_by_label("Sub position").select_option("Centre-Back")
    expect(page.get_by_label("Position", exact=True)).to_have_value("Defender")
    page.get_by_label("Days since last match", exact=True).fill("900")
    expect(page.get_by_role("alert")).to_contain_text("days_since_last_match")
    page.get_by_label("Days since last match", exact=True).fill("9")
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator("#estimate")).to_be_in_viewport()
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 360


@pytest.mark.browser
def test_an_emptied_field_stays_empty_until_the_cursor_leaves(page, climber):
    page.goto(f"/#{climber.player_id}")
    expect(page.locator("#comparables")).to_contain_text(str(climber.comparables[0].valuation_date))
    goals, field = page.get_by_label("Goals per 90", exact=True), page.locator("[data-name=goals_per90]")
    for then_typed in ("0.1", ""):
        goals.fill("0.2")
        expect(field).to_contain_class("given")
        goals.press("ControlOrMeta+a")
        goals.press("Backspace")
        expect(field).not_to_contain_class("given")
        goals.press_sequentially(then_typed)
        expect(goals).to_have_value(then_typed)
    goals.press("Tab")
    expect(goals).to_have_value(f"{round(climber.served.inputs['goals_per90'], 2):g}")


@pytest.mark.browser
def test_a_typed_goalkeeper_gets_model_a_and_no_goals(page):
    page.goto("/")
    expect(page.locator("#answered-by")).to_have_text("Model A")
    page.get_by_label("Sub position").select_option("Goalkeeper")
    expect(page.get_by_label("Position", exact=True)).to_have_value("Goalkeeper")
    expect(page.get_by_label("Goals per 90", exact=True)).to_have_value("0")


@pytest.mark.browser
def test_a_name_stays_text(page, client, ids):
    def from_the_renamed_players(route):
        route.fulfill(json=client.get(route.request.url).json())

    for pattern in ("**/players?*", f"**/players/{ids[3]}?*"):
        page.route(pattern, from_the_renamed_players)
    page.goto("/")
    page.get_by_label("Find a player").fill("onerror")
    page.get_by_role("button", name=MARKUP).click()
    expect(page.locator("#who")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)


@pytest.mark.browser
def test_the_api_page_sends_its_example(page):
    page.goto("/docs")
    predict = page.locator("section", has_text="POST /predict")
    predict.get_by_text("Try it").click()
    predict.get_by_role("button").click()
    expect(predict.locator("pre")).to_contain_text("value_eur")


def test_a_port_in_use_gets_a_message(built):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in fairvalue(built, "serve", "--port", taken.getsockname()[1], fails=True).stderr
