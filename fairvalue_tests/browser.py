"""Chromium, for the tests that use a page as its readers do."""

import shutil
from contextlib import contextmanager

import pytest

_playwright = pytest.importorskip("playwright.sync_api")
expect = _playwright.expect


@contextmanager
def chromium():
    """It can reach loopback alone."""
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with _playwright.sync_playwright() as driver:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = driver.chromium.launch(executable_path=program, args=[offline])
        yield browser
        browser.close()
