"""Chromium, for the tests that use a page as its readers do."""

import shutil
from contextlib import contextmanager

import pytest

from fairvalue_tests.processes import PATIENCE_SECONDS

_playwright = pytest.importorskip("playwright.sync_api")
expect = _playwright.expect
expect.set_options(timeout=1000 * PATIENCE_SECONDS)


@contextmanager
def chromium(also_known_as="localhost"):
    """It can reach loopback alone, by its address or by that name."""
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with _playwright.sync_playwright() as driver:
        offline = f"--host-resolver-rules=MAP {also_known_as} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = driver.chromium.launch(executable_path=program, args=[offline, "--no-proxy-server"])
        yield browser
        browser.close()


def new_context(browser, **options):
    context = browser.new_context(**options)
    context.set_default_timeout(1000 * PATIENCE_SECONDS)
    return context
