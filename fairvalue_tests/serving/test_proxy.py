"""`serve --public-url`. The browser tests run under a prefix too."""

import re

import pytest
from fastapi.testclient import TestClient

from fairvalue_assets.cli.options import PublicUrl
from fairvalue_assets.serving.app import create_app
from fairvalue_tests.commands import fairvalue

PUBLIC = "https://www.example.org:8443/team/studio"


@pytest.fixture(scope="module")
def proxied(served):
    """Asks as a proxy does: in plain HTTP, with the public host and the whole path."""
    app = create_app(served, public_url=PUBLIC)
    with TestClient(app, base_url="http://www.example.org", follow_redirects=False) as client:
        yield client


@pytest.mark.parametrize("page", ["/", "/docs"])
def test_every_link_of_a_page_lies_under_the_prefix_and_answers(proxied, page):
    links = re.findall(r'(?:href|src)="(/[^"]*)"', proxied.get(f"/team/studio{page}").text)
    assert links
    for link in links:
        assert link.startswith("/team/studio/")
        assert proxied.get(link).status_code == 200


def test_redirects_and_the_openapi_document_name_the_public_address(proxied):
    assert proxied.get("/team/studio").headers["location"] == f"{PUBLIC}/"
    assert proxied.get("/team/studio/about/").headers["location"] == f"{PUBLIC}/about"
    assert proxied.get("/team/studio/openapi.json").json()["servers"] == [{"url": "/team/studio"}]


def test_other_hosts_are_still_refused(proxied):
    for host in ("elsewhere.invalid", "example.org", "www.example.org.invalid"):
        assert proxied.get("/team/studio/health", headers={"Host": host}).status_code == 400


def test_health_says_what_is_served_through_the_proxy_and_on_loopback(proxied, client, served):
    healthy = {"status": "ok", "origin": served.origin.model_dump(mode="json")}
    assert client.get("/health").json() == healthy
    assert proxied.get("/team/studio/health").json() == healthy
    assert proxied.get("/health", headers={"Host": "127.0.0.1:8000"}).json() == healthy


def test_a_url_loses_its_closing_slash_and_keeps_the_case_of_its_path():
    assert PublicUrl()("HTTPS://Example.org/FairValue/") == "https://example.org/FairValue"
    assert PublicUrl()("http://10.0.0.5:8080/") == "http://10.0.0.5:8080"


@pytest.mark.parametrize(
    "url",
    [
        "",
        "example.org/studio",
        "ftp://example.org",
        "https://*.example.org",
        "https://me:secret@example.org",
        "https://example.org:99999",
        "https://example.org//studio",
        "https://example.org/a/../b",
        "https://example.org/a?b",
        'https://example.org/"a b"',
    ],
)
def test_a_bad_url_gets_a_message(home, url):
    assert "is not a URL like" in fairvalue(home, "serve", "--public-url", url, fails=True).stderr
