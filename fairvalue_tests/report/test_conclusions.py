"""The sentences on made-up tables, whose answers differ from the real releases'."""

from datetime import date

import numpy as np
import polars as pl
import pytest

from fairvalue_assets.clear import with_z_test
from fairvalue_assets.fairness.limits import pull_to_the_middle
from fairvalue_assets.report import conclusions, findings


def rows_with(estimates, standard_error=0.02, **columns):
    table = {"estimate": estimates, "standard_error": standard_error, "model": "enriched", **columns}
    return with_z_test(pl.DataFrame(table))


@pytest.mark.parametrize(
    ("estimates", "words"),
    [
        ([0.0, 0.1, 0.2], "has clearly risen, from 0% in 2020 to +22% in 2022."),
        ([0.2, 0.3, 0.1], "has clearly fallen, from +22% in 2020 to +11% in 2022."),
        ([0.1, 0.1, 0.15], "has not clearly changed, from +11% in 2020 to +16% in 2022."),
        ([0.1], "One year cannot show a change."),
    ],
)
def test_the_premiums_change_over_the_years(estimates, words):
    rows = rows_with(estimates, group="non-UEFA", year=range(2020, 2020 + len(estimates)))
    assert conclusions.years(rows).endswith(words)


def test_newcomers_are_told_both_pooled_and_at_the_snapshot():
    scopes = {"scope": ["pooled"] * 2 + ["snapshot"] * 2, "years_here": ["0-1.5", "4+"] * 2}
    assert conclusions.newcomers(
        rows_with([0.14, 0.03, 0.12, 0.12], group="non-UEFA", **scopes), "2018 to 2024"
    ) == (
        "Pooled over 2018 to 2024, by Enriched, players from outside Europe are at +15% in their first 18 "
        "months here and +3% (not clear) after four years. At this snapshot alone, by Enriched, players from "
        "outside Europe are at +13% in their first 18 months here and +13% after four years."
    )


@pytest.mark.parametrize(
    ("estimate", "model", "words"),
    [
        (0.14, "injuries", "go with a value that is higher (+15%). One who plays"),
        (-0.14, "injuries", "go with a value that is lower (-13%)."),
        (0.01, "injuries", "go with no clear difference (+1%)."),
        (0.14, "explanatory", "Clear: 1 of these 1"),
    ],
)
def test_what_goes_with_an_injury(estimate, model, words):
    rows = rows_with([estimate], model=model, label="30 days injured", percent=100 * np.expm1(estimate))
    said = conclusions.effects(rows)
    assert words in said
    assert ("injured" in said) == (model == "injuries")


@pytest.mark.parametrize(
    ("estimates", "words"),
    [
        ([0.041, 0.0], "no clear sign"),
        ([0.2, 0.0], "In 1 of these 2 tests, clubs clearly paid more"),
        ([-0.2, -0.2], "In 2 of these 2 tests, clubs clearly paid less"),
    ],
)
def test_what_fees_say(estimates, words):
    assert words in conclusions.fees(rows_with(estimates))


@pytest.mark.parametrize(
    ("slope", "shift", "words"),
    [
        (0.7, 0, "lean towards the middle. Against them, values are +"),
        (1.3, 0, "are more extreme than the values"),
        (1, 0, "do not clearly lean"),
        (1, 0.3, "do not clearly lean"),
    ],
)
def test_estimates_lean_towards_the_middle_only_if_they_do(slope, shift, words):
    values, noise = np.linspace(-2, 2, 400), np.tile([0.1, -0.1], 200)
    estimates = slope * values + shift + noise
    predictions = pl.DataFrame(
        {"player_id": range(400), "log_value": values, "predicted_log_value": estimates}
    )
    assert pull_to_the_middle(predictions, "Model A").statement.startswith(f"Model A's estimates {words}")


def test_the_trackers_worst_coverage_is_told_wherever_it_lies():
    backtest = pl.DataFrame(
        {
            "cut": [date(2023, 6, 30), date(2023, 12, 31), date(2024, 6, 30)],
            "coverage_90": [None, 0.91, 0.88],
            "waiting_coverage_90": [None, 0.53, 0.9],
        }
    )
    estimates = pl.DataFrame(
        {
            "valuation_date": [date(2024, 3, 5)] * 40 + [date(2024, 4, 5)] * 40 + [date(2024, 5, 5)] * 3,
            "market_value_eur": [5] * 50 + [50] * 33,
            "tracker_low_90_eur": 1,
            "tracker_high_90_eur": 10,
            "on_the_day": True,
            "in_panel": True,
        }
    )
    assert conclusions.worst_coverage(backtest, findings.worst_months(estimates)) == (
        "In their worst half-years, its 90% intervals held 88% of values on the day of a valuation (after "
        "2024-06-30) and 53% of values while waiting for one (after 2023-12-31). In their worst month, April "
        "2024, they held 25% of 40."
    )
    assert "not been tested" in conclusions.worst_coverage(backtest.head(1), estimates.clear())
