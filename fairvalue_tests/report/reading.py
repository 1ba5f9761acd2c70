"""A stored page, as its reader has it."""

import base64
import html
import re

import polars as pl

from fairvalue_assets.orchestration.records import Ledger

PAGES = ["report", "model_card", "tracker_card", "data_card"]


def page(home, name, snapshot=None):
    ledger = Ledger(home)
    return ledger.path(ledger.latest(name, snapshot)).read_text(encoding="utf-8")


def words(source):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", source)).split())


def downloads(source):
    """Each file's name and bytes."""
    found = re.findall(r'download="([^"]*)" href="data:text/csv;base64,([^"]*)', source)
    return [(name, base64.b64decode(content)) for name, content in found]


def charts(source):
    """By name, each chart's conclusion and the rows of the download under it."""
    found = re.findall(
        r'<figure id="([^"]*)">.*<strong>(.*)</strong></figcaption></figure>\s*(<a .*</a>)', source
    )
    return {name: (words(said), pl.read_csv(downloads(link)[0][1])) for name, said, link in found}
