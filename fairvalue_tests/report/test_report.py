import re
from datetime import date

import polars as pl
import pytest
from matplotlib.figure import Figure

from fairvalue_assets.fairness.headline import finding, percent
from fairvalue_assets.lineage.timeline import across_snapshots
from fairvalue_assets.store.records import Ledger


def page(home, name):
    ledger = Ledger(home)
    return ledger.path(ledger.latest(name)).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["report", "model_card", "data_card"])
def test_a_page_is_self_contained_and_marked_as_simulated(built, name):
    html = page(built, name)
    assert '<div class="simulated">' in html
    assert all(address.startswith(("data:", "#")) for address in re.findall(r'(?:src|href)="([^"]*)', html))
    assert Ledger(built).latest("raw_games").version in html


def test_the_report_quotes_the_tables_and_draws_every_chart(built, table):
    html = page(built, "report")
    gap = table("fairness_metrics").filter("selected", model="context", metric="signed_gap", stratum="all")
    assert percent(gap["estimate"].item()) in html
    assert f"<h1>{finding(table('group_gaps'))}</h1>" in html
    assert f"{table('model_metrics').filter('selected', model='enriched')['log_rmse'].item():.3f}" in html
    assert html.count("<img") == 14


def test_the_history_holds_each_snapshots_headlines(table):
    (row,) = table("snapshot_history").to_dicts()
    assert (str(row["snapshot"]), row["model"], row["players"]) == (
        "2026-06-12",
        "context",
        table("population").height,
    )
    assert row["gap_ci_low"] < row["signed_gap"] < row["gap_ci_high"]


def test_no_trend_joins_snapshots_that_are_not_like_for_like(table):
    first = table("snapshot_history")
    later = first.with_columns(snapshot=date(2027, 1, 1))
    for algorithm, lines in [(first["algorithm"].item(), [2]), ("another", [1, 1])]:
        figure = Figure()
        across_snapshots(
            pl.concat([first, later.with_columns(algorithm=pl.lit(algorithm))]), figure.subplots()
        )
        assert [len(line.get_xdata()) for line in figure.axes[-1].lines] == lines
