"""Each of the report's sentences, read against the stored tables and its chart's marks."""

import math
import re

import polars as pl
import pytest
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure

from fairvalue_assets.fairness.groupings import ORIGIN_WORDS
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.report.charts import CHARTS
from fairvalue_tests.report.reading import charts, page, words

# What each real release shows, and must not be said to.
KNOWN = {
    "release-2024": (["no clear gap by birth half", "go with a value that is higher"], ["sell for more"]),
    "release-2025": (["before 20, over the same years, neither shows a clear gap"], ["has clearly risen"]),
}
REAL = [pytest.param(name, marks=[pytest.mark.real_data, pytest.mark.slow]) for name in KNOWN]


@pytest.fixture(scope="module", params=["simulated", *REAL])
def reported(request, home_after):
    """A home with a report."""
    if request.param == "simulated":
        return request.getfixturevalue("built")
    data = request.getfixturevalue("shared_data")
    settings = 'algorithms = ["xgboost"]\nbootstrap_replicates = 200\ncounterfactual_players = 4\n'
    options = ["--select", "report", "--big-five", data / "big-five"]
    return home_after(f"report-{request.param}", settings, *options, source=data / request.param)


def stored(home, asset):
    ledger = Ledger(home)
    return ledger.table(ledger.latest(asset))


def whole(log_points):
    return f"{math.expm1(log_points):+z.0%}".replace("+0%", "0%")


def test_the_real_findings_are_told(reported, request):
    said, unsaid = KNOWN.get(request.node.callspec.id, (["Simulated data"], ["Transfermarkt's, by way of"]))
    text = words(page(reported, "report"))
    assert [phrase for phrase in said if phrase not in text] == []
    assert [phrase for phrase in unsaid if phrase in text] == []


def test_a_download_holds_stored_rows_and_their_marks_follow_one_test(reported):
    for name, (conclusion, rows) in charts(page(reported, "report")).items():
        chart = CHARTS[name]
        table = stored(reported, chart.asset)
        key = Ledger(reported).latest(chart.asset).key_columns
        assert rows.join(table, on=key, how="anti").is_empty(), name
        if "model" in rows and rows["model"][0] in MODEL_LABELS:
            assert MODEL_LABELS[rows["model"].unique().item()] in conclusion
        if "clear" not in rows:
            continue
        expected = rows.get_column("level", default=0)
        leaves_out = (rows["ci_low"] > expected) | (rows["ci_high"] < expected)
        assert rows["clear"].equals((leaves_out & (rows["p_adjusted"] < 0.05)).fill_null(False)), name

        figure = Figure()
        chart.plot(table, figure.subplots())
        dots = [one for axes in figure.axes for one in axes.collections if isinstance(one, PathCollection)]
        fills = [tuple(fill) for one in dots for fill in one.get_facecolors()]
        fills += [bar.get_facecolor() for axes in figure.axes for bar in axes.patches]
        assert len(fills) == rows.height, name
        assert sum(fill != (1, 1, 1, 1) for fill in fills) == rows["clear"].sum(), name


def test_each_conclusion_quotes_its_own_download(reported):
    found = charts(page(reported, "report"))

    said, rows = found["premiums-by-group"]
    count = rows["clear"].sum()
    assert (f"{count} of these {rows.height} gaps" if count else "none of these gaps") in said

    said, rows = found["premiums-by-year"]
    for (group,), part in rows.sort("year").group_by("group"):
        first, last = (f"{whole(row['estimate'])} in {row['year']}" for row in part[[0, -1]].to_dicts())
        assert re.search(rf"{ORIGIN_WORDS[group]} has [a-z ]+, {re.escape(f'from {first} to {last}')}", said)

    said, rows = found["parts-of-the-gap"]
    for row in rows.filter(part="unexplained").to_dicts():
        assert f"{row['estimate']:+z.3f} unexplained, which is {'a' if row['clear'] else 'no'} clear" in said

    said, rows = found["outcomes"]
    for outcome, phrase in [("next_fee", "sell for"), ("next_minutes", "play "), ("leaves", "leave the")]:
        assert (phrase in said) == rows.filter(outcome=outcome)["clear"].any()

    said, rows = found["published-gap-by-league"]
    for row in rows.remove(stratum="all").to_dicts():
        assert (row["league"] in said) == row["clear"]

    said, rows = found["errors-by-segment"]
    assert re.findall("“(.*?)”", said) == rows.sort("log_rmse")["label"][[0, -1]].to_list()

    said, rows = found["coverage-by-segment"]
    assert f"lowest share is {rows['coverage'].min():.0%}" in said

    said, rows = found["leading-inputs"]
    assert "on " + rows.filter(group="all").sort("mean_abs_shap")["feature"][-1].replace("_", " ") in said

    said, rows = found["drift"]
    moved = (rows["psi"] > rows["noise_threshold"]).sum()
    assert said.startswith(f"{moved or 'None'} of these {rows.height} moved")

    said, rows = found["market-effects"]
    for injury in rows.filter(model="injuries").to_dicts():
        assert f"({injury['percent']:+z.0f}%)".replace("+0%", "0%") in said
        assert ("no clear difference" in said) != injury["clear"]


def test_the_opening_agrees_with_the_first_chart_and_the_accuracy_section_keeps_to_one_model(reported):
    source = page(reported, "report")
    opening, (_, rows) = words(source.partition("<h2>")[0]), charts(source)["premiums-by-group"]
    for row in rows.filter(grouping="origin").to_dicts():
        verdict = "are valued" if row["clear"] else "show no clear gap"
        assert f"{ORIGIN_WORDS[row['group']]} {verdict}" in opening.partition("Pooled")[0]
    verdict = "clear" if rows.filter(grouping="uefa")["clear"].item() else "not clear"
    assert re.search(rf"By ours, Enriched gives [^)]*\), which is {verdict}\.", opening)

    accuracy = source.partition("How good the estimates are")[2].partition("Has the market drifted")[0]
    assert {rows["model"][0] for _, rows in charts(accuracy).values()} == {"enriched"}


def test_no_disagreement_between_models_is_passed_over(reported):
    gaps = stored(reported, "group_gaps").filter(grouping="origin", measure="adjusted_premium", stratum="all")
    answer = pl.col("estimate").sign() * (pl.col("p_adjusted") < 0.05)
    ways = gaps.drop_nulls("estimate").group_by("group", "reference").agg(agree=answer.n_unique() == 1)
    text = words(page(reported, "report"))
    assert ("though not its size, is the same" in text) == ways.filter(reference="domestic")["agree"].all()
    assert ("On that, not every way" not in text) == ways.remove(reference="domestic")["agree"].all()
