import base64
import re
from datetime import date
from functools import partial

import numpy as np
import polars as pl
import pytest
from matplotlib import style
from matplotlib.figure import Figure

from fairvalue_assets.explanations.shap_objects import beeswarm
from fairvalue_assets.fairness.headline import finding
from fairvalue_assets.formatting import signed_percent, with_interval
from fairvalue_assets.lineage.timeline import across_snapshots
from fairvalue_assets.lineage.why import explain
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.plots import render
from fairvalue_assets.report.conclusions import changes, newcomers


def page(home, name):
    ledger = Ledger(home)
    return ledger.path(ledger.latest(name)).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["report", "model_card", "tracker_card", "data_card"])
def test_a_page_is_self_contained_and_marked_as_simulated(built, name):
    html = page(built, name)
    assert '<div class="simulated">' in html
    assert all(address.startswith(("data:", "#")) for address in re.findall(r'(?:src|href)="([^"]*)', html))
    assert Ledger(built).latest("raw_games").version in html


def test_the_report_quotes_the_tables_and_draws_every_chart(built, table):
    html = page(built, "report")
    gap = table("fairness_metrics").filter("selected", model="context", metric="signed_gap", stratum="all")
    assert signed_percent(gap["estimate"].item()) in html
    assert f"<h1>{finding(table('group_gaps'))}</h1>" in html
    assert f"{table('model_metrics').filter('selected', model='enriched')['log_rmse'].item():.3f}" in html
    assert html.count("<img") == 14 + bool(table("fee_test")["estimate"].count())


def test_the_newcomers_sentence_quotes_pooled_rows_and_says_so():
    gaps = pl.DataFrame(
        {
            "scope": ["snapshot", "snapshot", "pooled", "pooled"],
            "stratum": ["years_covered=0-1.5", "years_covered=4+"] * 2,
            "estimate": [0.12, 0.12, 0.14, 0.04],
        }
    ).with_columns(
        ci_low=pl.col("estimate") - 0.03,
        ci_high=pl.col("estimate") + 0.03,
        model=pl.lit("enriched"),
        within=pl.lit("league"),
        grouping=pl.lit("origin"),
        group=pl.lit("non-UEFA"),
        measure=pl.lit("adjusted_premium"),
    )
    new, settled = map(with_interval, gaps.filter(scope="pooled").to_dicts())
    assert newcomers(gaps) == (
        f"Pooled over the years, for players from outside Europe it is {new} in their first 18 months here, "
        f"and {settled} after four years."
    )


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


def test_the_first_screen_and_the_model_card_say_what_they_rest_on(built, table):
    first = page(built, "report").partition("<h2>")[0]
    assert all(
        words in first
        for words in ("Transfermarkt", "Bundesliga", "trials = 3", "no evidence of discrimination")
    )
    card = page(built, "model_card")
    assert f"{table('earlier_populations').height:,} earlier valuations" in card
    assert "<strong>Enriched</strong> answers" in card


def test_every_table_can_be_downloaded_and_every_chart_draws_a_conclusion(built, table):
    html = page(built, "report")
    files = [
        pl.read_csv(base64.b64decode(found))
        for found in re.findall(r'href="data:text/csv;base64,([^"]*)', html)
    ]
    assert len(files) == html.count("<table")
    assert any(
        file.columns[:2] == ["step", "players"]
        and file["players"].equals(table("population_funnel")["players"])
        for file in files
    )
    assert len(re.findall(r"<strong>\w[^<]*</strong></figcaption>", html)) == html.count("<img")


def test_what_changed_is_told_in_sentences(audited_after):
    ledger = Ledger(audited_after("--set", "min_minutes=900"))
    now = ledger.latest("model_metrics")
    moved, cause = changes([explain(ledger, ledger.previous(now), now)])
    assert re.fullmatch(r"Model A's error went from [\d.]+% to [\d.]+%: .* than chance would give.", moved)
    assert cause == "The setting min_minutes changed: 450 → 900."


def test_the_model_card_has_each_models_beeswarm_whatever_the_global_seed_and_style(built, table):
    images = re.findall(r'<img src="data:image/svg\+xml;base64,([^"]*)', page(built, "model_card"))
    assert len(images) == table("served_models").height
    plot = partial(beeswarm, features=table("player_features"))
    np.random.seed(7)
    with style.context("ggplot"):
        drawn = render(plot, table("shap_values").filter(model="context"), "svg", simulated=True)
    assert base64.b64encode(drawn).decode() in images
    assert np.random.random() == np.random.RandomState(7).random()
