import base64
import codecs
import gc
import re
import weakref
from datetime import date
from functools import partial

import numpy as np
import polars as pl
import pytest
from matplotlib import style
from matplotlib.figure import Figure

from fairvalue_assets.explanations.shap_objects import beeswarm
from fairvalue_assets.fairness.headline import finding
from fairvalue_assets.formatting import signed_percent
from fairvalue_assets.lineage.timeline import across_snapshots
from fairvalue_assets.lineage.why import explain
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.plots import render
from fairvalue_assets.report.charts import CHARTS
from fairvalue_assets.report.conclusions import changes
from fairvalue_tests.commands import fairvalue
from fairvalue_tests.graph import ancestors
from fairvalue_tests.report.reading import PAGES, charts, downloads, page, words


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_self_contained_and_marked_as_simulated(built, name):
    html = page(built, name)
    assert '<div class="simulated">' in html
    assert all(address.startswith(("data:", "#")) for address in re.findall(r'(?:src|href)="([^"]*)', html))
    assert Ledger(built).latest("raw_games").version in html


@pytest.mark.parametrize("name", PAGES)
def test_a_page_goes_by_the_settings_behind_it_and_no_others(built, name):
    ledger = Ledger(built)
    behind = {choice for asset in ancestors(name) for choice in ledger.latest(asset).choices}
    assert set(ledger.latest(name).choices) == behind
    assert ("bootstrap_replicates" in behind) == (name in ("report", "model_card"))


def test_a_written_page_keeps_no_table_in_memory(audited, monkeypatch, request):
    read, opened = Ledger.table, []

    def watched(ledger, output):
        opened.append(weakref.ref(table := read(ledger, output)))
        return table

    monkeypatch.setattr(Ledger, "table", watched)
    request.addfinalizer(gc.enable)
    gc.disable()  # a command collects so seldom that a run may end first
    fairvalue(audited, "run", "--select", "data_card")
    assert {table() is None for table in opened} == {True}


def test_the_report_quotes_the_tables_and_draws_every_chart(built, table):
    html = page(built, "report")
    gap = table("fairness_metrics").filter("selected", model="context", metric="signed_gap", stratum="all")
    assert signed_percent(gap["estimate"].item()) in html
    assert f"<h1>{finding(table('group_gaps'))}</h1>" in html
    assert f"{table('model_metrics').filter('selected', model='enriched')['log_rmse'].item():.3f}" in html
    assert charts(html).keys() == CHARTS.keys()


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


def test_every_table_and_chart_has_a_download_of_its_own_that_is_dated_and_marked(built, table):
    html = "".join(page(built, name) for name in PAGES)
    files = dict(downloads(html))
    assert len(files) == html.count("<table") + html.count("<img")
    assert len(charts(html)) == html.count("<img")
    for name, content in files.items():
        assert name.endswith("-2026-06-12-simulated.csv")
        assert content.startswith(codecs.BOM_UTF8)
        assert pl.read_csv(content)["snapshot", "simulated"].unique().rows() == [("2026-06-12", True)]
    funnel = pl.read_csv(files["fairvalue-report-funnel-2026-06-12-simulated.csv"])
    assert funnel["players"].equals(table("population_funnel")["players"])


def test_the_tracker_card_and_the_data_card_say_what_they_rest_on(built, table):
    card, valued = words(page(built, "tracker_card")), table("tracker_features").filter("on_the_day")
    assert f"built on {valued.height:,} valuations" in card
    assert f"from {valued['valued_on'].min()} to {valued['valued_on'].max()}" in card
    assert f"{table('tracker_backtest')['waiting_coverage_90'].min():.0%} of values while waiting" in card
    assert "Bundesliga" in card

    files = dict(downloads(page(built, "data_card")))
    leagues = pl.read_csv(files["fairvalue-data-card-leagues-2026-06-12-simulated.csv"], try_parse_dates=True)
    assert leagues["players"].sum() == table("population").height
    days = table("raw_appearances").filter(pl.col("date") <= date(2026, 6, 12), competition_id="L1")["date"]
    assert leagues.filter(league="Bundesliga")["first_game", "last_game"].row(0) == (days.min(), days.max())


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
