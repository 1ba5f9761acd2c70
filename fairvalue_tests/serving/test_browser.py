import re
import socket
from urllib.parse import urlencode

import pytest

from fairvalue_tests.browser import chromium, expect, new_context
from fairvalue_tests.commands import fairvalue
from fairvalue_tests.processes import free_port
from fairvalue_tests.serving.conftest import MARKUP
from fairvalue_tests.serving.server import serving

PREFIX = "/team/studio"


@pytest.fixture(scope="module")
def visit(built):
    """Under a prefix, so that a link or a request that leaves it fails its test."""
    port = free_port()
    address = f"http://127.0.0.1:{port}{PREFIX}/"
    with chromium() as browser, serving(built, "--port", str(port), "--public-url", address):
        yield new_context(browser, base_url=address), address


@pytest.fixture
def page(visit):
    """Its test fails if the page throws, or asks for anything outside its address."""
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
    page.goto("./")
    expect(page.get_by_text("Simulated data")).to_be_visible()
    expect(page.get_by_text("not for scouting")).to_be_visible()
    page.get_by_label("Find a player").press_sequentially(str(climber.player_id))
    page.keyboard.press("Enter")
    expect(page.locator("#matches a")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#who")).to_be_focused()
    expect(page.locator("#who")).to_contain_text(climber.name)
    expect(page.locator("#route")).to_have_text(climber.blind.route.summary)
    estimate, waterfall = (page.locator(part).text_content() for part in ("#estimate", "#waterfall"))

    page.get_by_label("Age slider").press("End")
    expect(page.locator("#estimate")).not_to_have_text(estimate)
    expect(page.locator("#waterfall")).not_to_have_text(waterfall)
    page.get_by_role("button", name="Reset").press("Enter")
    expect(page.locator("#estimate")).to_have_text(estimate)
    page.get_by_role("button", name="Apply it").press("Enter")
    expect(page.locator("#tier")).to_contain_text(climber.blind.route.to_tier)


@pytest.mark.browser
def test_a_profile_is_typed_on_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("./")
    expect(page.locator("#estimate")).to_contain_text("€")
    page.get_by_label("Role").select_option("Centre-Back")
    expect(page.get_by_label("Position", exact=True)).to_have_value("Defender")
    page.get_by_label("Days since last match", exact=True).fill("900")
    expect(page.get_by_role("alert")).to_have_text("Days since last match should be less than 730.")
    page.get_by_label("Days since last match", exact=True).fill("9")
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator("#estimate")).to_be_in_viewport()
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 360


@pytest.mark.browser
def test_an_emptied_field_stays_empty_until_the_cursor_leaves(page, climber):
    page.goto(f"./#{climber.player_id}")
    expect(page.locator("#comparables")).to_contain_text(str(climber.comparables[0].valuation_date))
    goals, field = page.get_by_label("Goals", exact=True), page.locator("[data-name=goals]")
    for then_typed in ("1", ""):
        goals.fill("2")
        expect(field).to_contain_class("given")
        goals.press("ControlOrMeta+a")
        goals.press("Backspace")
        expect(field).not_to_contain_class("given")
        goals.press_sequentially(then_typed)
        expect(goals).to_have_value(then_typed)
    goals.press("Tab")
    expect(goals).to_have_value(str(climber.blind.totals["goals"]))


@pytest.mark.browser
def test_a_typed_goalkeeper_gets_model_a_and_no_goals(page):
    page.goto("./")
    expect(page.locator("#answered-by")).to_have_text("Model A")
    page.get_by_label("Role").select_option("Goalkeeper")
    expect(page.get_by_label("Position", exact=True)).to_have_value("Goalkeeper")
    expect(page.get_by_label("Goals", exact=True)).to_have_value("0")


@pytest.mark.browser
def test_a_name_stays_text(page, client, ids):
    def from_the_renamed_players(route):
        route.fulfill(json=client.get(route.request.url.replace(PREFIX, "")).json())

    for pattern in ("**/players?*", f"**/players/{ids[3]}?*", "**/history?*"):
        page.route(pattern, from_the_renamed_players)
    page.goto("./")
    page.get_by_label("Find a player").fill("onerror")
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator("#who")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)


@pytest.mark.browser
def test_the_address_holds_the_page_through_reload_back_and_pasting(page, climber):
    other, goals = climber.comparables[0], page.get_by_label("Goals", exact=True)
    page.goto(f"./#{climber.player_id}")
    page.get_by_label("Model").select_option("performance")
    expect(page.locator("#answered-by")).to_have_text("Model B")
    goals.fill("1")
    expect(page.locator("#moved")).to_contain_text("with your changes")
    estimate = page.locator("#estimate").text_content()

    def is_as_it_was():
        expect(page.locator("#who")).to_have_text(climber.name)
        expect(page.locator("#estimate")).to_have_text(estimate)
        expect(page.get_by_label("Model")).to_have_value("performance")
        expect(goals).to_have_value("1")

    page.reload()
    is_as_it_was()
    page.goto(f"./#player={other.player_id}")
    expect(page.locator("#who")).to_have_text(other.name)
    expect(page.locator("#answered-by")).to_have_text("Enriched")
    page.go_back()
    is_as_it_was()


@pytest.mark.browser
def test_a_profile_has_comparables_and_its_route_gives_way_to_the_next_edit(page, client):
    profiles = ({"age": age, "position": "Attack", "minutes": 2500} for age in range(20, 34))
    routes = ((one, client.post("/predict?route=true", json=one).json()["route"]) for one in profiles)
    profile, route = next(pair for pair in routes if pair[1]["found"])
    page.goto(f"./#{urlencode(profile)}")
    expect(page.locator("#comparables a")).to_have_count(5)
    page.get_by_role("button", name="Apply it").click()
    expect(page.locator("#tier")).to_have_text(route["to_tier"])
    page.reload()
    expect(page.locator("#tier")).to_have_text(route["to_tier"])

    page.goto(f"./#{urlencode(profile)}&starts=28&route=starts")
    expect(page.get_by_label("Starts", exact=True)).to_have_value("28")
    page.get_by_label("Minutes", exact=True).fill("600")
    expect(page.locator("#notes")).to_contain_text("route's changes do not fit")
    expect(page.get_by_role("alert")).to_be_hidden()


@pytest.mark.browser
def test_a_player_without_an_estimate_has_a_card_of_his_own(page, served, climber):
    absent = served.directory.players.row(-1, named=True)
    page.goto(f"./#player={climber.player_id}")
    expect(page.locator("#estimate")).to_contain_text("€")
    page.goto(f"./#player={absent['player_id']}")
    expect(page.locator("#detail")).to_contain_text(absent["no_estimate_because"])
    expect(page.locator("#estimate")).to_be_hidden()
    page.goto("./#player=0")
    expect(page.get_by_role("alert")).to_have_text("No player has the id 0.")
    expect(page.locator("#detail")).to_be_empty()


@pytest.mark.browser
def test_a_squad_a_chart_and_the_movers_on_a_phone(page, client):
    star = client.get("/estimates?limit=1").json()["players"][0]
    moments = client.get(f"/players/{star['player_id']}/history").json()["moments"]
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("./")
    page.get_by_label("Find a player").fill(star["club"])
    page.locator("#matches a").first.click()
    expect(page.locator("#who")).to_have_text(star["club"])
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 360
    page.locator("#rows a").first.click()
    expect(page.locator("#chart .blind circle")).to_have_count(len(moments))
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 360
    page.get_by_role("link", name="Movers").click()
    mover = client.get("/estimates?movers=true&limit=1").json()["players"][0]
    expect(page.locator("#rows a").first).to_have_attribute("href", f"#player={mover['player_id']}")


def shown(value_eur):
    """As the studio writes an amount."""
    size, unit = (1e6, "M") if value_eur >= 999_500 else (1e3, "K")
    return f"€{value_eur / size:.3g}{unit}"


@pytest.mark.browser
def test_a_player_s_three_figures_lead_and_a_model_changes_only_his_record_s(page, served, climber):
    today = climber.today
    page.set_viewport_size({"width": 360, "height": 800})
    page.goto(f"./#player={climber.player_id}")
    for model in served.models:
        page.get_by_label("Model").select_option(model)
        record = shown(served.overview(climber.player_id, model).blind.value_eur)
        figures = [
            f"{shown(climber.market_value_eur)}on {climber.valuation_date}",
            f"{shown(today.tracker_eur)}as of {today.as_of}",
            f"{record} as of {today.as_of}",
        ]
        expect(page.locator("#answer dd")).to_contain_text(figures)
        expect(page.locator("#waterfall tr").last).to_contain_text(record)
        expect(page.locator("#moments td").nth(3)).to_have_text(record)
    expect(page.locator("#answer")).to_be_in_viewport(ratio=1)
    page.locator("#squad a").click()
    expect(page.locator("#rows tr", has_text=climber.name).locator("td").last).to_contain_text(record)


@pytest.mark.browser
def test_a_transfer_names_its_club_and_a_refused_edit_leaves_no_estimate(page, served, climber):
    league = next(code for code in served.about().leagues if code != climber.today.league)
    moved = served.overview(climber.player_id, None, {"league": league}).blind_what_if
    page.goto(f"./#player={climber.player_id}")
    page.locator("#input-league").select_option(league)
    expect(page.locator("[data-name=league]")).to_contain_text(f"Assumes a transfer to {moved.joins}.")
    expect(page.locator("#estimate")).to_have_text(shown(moved.value_eur))

    page.get_by_label("Goals", exact=True).fill("900")
    expect(page.get_by_role("alert")).to_contain_text("outside what the model has seen")
    expect(page.locator("#answer dd").last).not_to_contain_text("€")
    for part in ("#waterfall", "#route", "#transfer", "#moved"):
        expect(page.locator(part)).to_be_hidden()
    expect(page.locator("#market")).to_contain_text(shown(climber.market_value_eur))
    page.get_by_role("button", name="Reset").click()
    expect(page.locator("#estimate")).to_have_text(shown(climber.blind.value_eur))


@pytest.mark.browser
def test_a_long_absence_shows_in_the_search_the_page_and_the_squad(page, served):
    absent = served.directory.players.drop_nulls("club_today").filter("is_long_absent").row(0, named=True)
    page.goto("./")
    page.get_by_label("Find a player").fill(str(absent["player_id"]))
    page.get_by_role("link", name=absent["whereabouts"]).click()
    expect(page.locator("#detail")).to_contain_text(absent["whereabouts"])
    expect(page.locator("#caveats")).to_contain_text(f"on record since {absent['last_played_on']}")
    page.locator("#squad a").click()
    expect(page.locator("#rows")).to_contain_text(absent["whereabouts"])


@pytest.mark.browser
def test_back_returns_to_the_place_in_a_list_and_a_link_to_its_top(page):
    page.goto("./#movers=")
    link = page.locator("#rows a").nth(45)
    link.scroll_into_view_if_needed()
    place = page.evaluate("() => scrollY")
    assert place > 1000
    link.click()
    expect(page.locator("#estimate")).to_contain_text("€")
    expect(page.get_by_role("heading", level=1)).to_be_in_viewport()
    page.go_back()
    expect(link).to_be_focused()
    assert page.evaluate("() => scrollY") == place

    link.click()
    expect(page.locator("#estimate")).to_be_visible()
    page.get_by_role("link", name="Movers").click()
    expect(page.locator("#rows a").first).to_be_in_viewport()


@pytest.mark.browser
def test_every_form_of_the_api_page_works_as_filled_in_and_says_if_it_fails(page, client):
    page.goto("./docs")
    forms = page.locator("details").all()
    assert len(forms) == len(client.get("/openapi.json").json()["paths"])
    for form in forms:
        form.get_by_text("Try it").click()
        form.get_by_role("button").click()
        expect(form.locator("pre")).to_have_text(re.compile(r'^200\s.*"origin"', re.DOTALL))
    page.route("**/health", lambda route: route.abort())
    forms[0].get_by_role("button").click()
    expect(forms[0].locator("pre")).to_contain_text("No answer")


def test_a_port_in_use_gets_a_message(built):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in fairvalue(built, "serve", "--port", taken.getsockname()[1], fails=True).stderr
