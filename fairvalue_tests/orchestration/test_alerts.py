"""`--fail-on`, and a webhook on loopback."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import dagster as dg
import polars as pl
import pytest

from fairvalue_assets.definitions import defs
from fairvalue_assets.drift.assets import no_retraining_is_called_for
from fairvalue_assets.runs.webhook import WEBHOOK, alerts_posted
from fairvalue_assets.store.records import Ledger
from fairvalue_tests.commands import fairvalue
from fairvalue_tests.processes import free_port
from fairvalue_tests.tables import edited_release

SECRET = "T000-not-for-logs"


@pytest.fixture
def hook():
    posts = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{SECRET}", posts
        server.shutdown()


def test_alerts_set_the_exit_status_and_are_posted_once_without_the_address(
    audited, hook, small_release, tmp_path, monkeypatch
):
    (address, posts), cursor, said = hook, None, []

    def tick(to):
        nonlocal cursor
        monkeypatch.setenv(WEBHOOK, to)
        result = alerts_posted.evaluate_tick(
            dg.build_sensor_context(audited.instance, cursor, definitions=defs)
        )
        cursor = result.cursor
        said.append(result.skip_message)

    tick(address)
    watch = ["run", "--select", "release", "--fail-on"]
    fairvalue(audited, *watch, "headline,damage")
    dearer = pl.col("player_id").is_in(
        Ledger(audited)
        .table(Ledger(audited).latest("audit_groups"))
        .filter(group="non-UEFA")["player_id"]
        .cast(str)
        .implode()
    )
    value = pl.col("market_value_in_eur")
    source = edited_release(
        small_release,
        tmp_path / "dearer",
        player_valuations=lambda table: table.with_columns(
            pl.when(dearer)
            .then((value.cast(int) * 2).cast(str))
            .otherwise(value)
            .alias("market_value_in_eur")
        ),
    )
    alarmed = fairvalue(audited, *watch, "any", "--source", source, fails=True)
    assert alarmed.exit_code == 3
    assert "non-UEFA premium has moved" in alarmed.stderr
    assert (
        fairvalue(audited, "run", "--snapshot", "2031-01-01", "--select", "population", fails=True).exit_code
        == 1
    )

    tick(f"http://127.0.0.1:{free_port()}/{SECRET}")
    assert "could not be reached" in said[-1]
    tick(address)
    tick(address)
    kinds = [{alert["kind"] for alert in post["alerts"]} for post in posts]
    assert ["headline" in kinds[-2], kinds[-1]] == [True, {"failure"}]
    assert len({post["run_id"] for post in posts}) == len(posts)
    assert "2026-06-12" in posts[-1]["text"]  # the last usable date
    stored = (path.read_bytes() for path in audited.folder.rglob("*") if path.is_file())
    assert SECRET not in " ".join(said)
    assert not any(SECRET.encode() in content for content in stored)


@pytest.mark.parametrize(("decision", "passed"), [("RETRAIN", False), ("WARN", True), ("NOT ASSESSED", None)])
def test_only_retrain_fails_its_check_and_no_assessment_passes_none(decision, passed):
    verdict = no_retraining_is_called_for(pl.DataFrame({"decision": [decision], "reason": "As it is."}))
    assert (verdict and verdict.passed) == passed
