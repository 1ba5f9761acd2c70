"""Figures as people read them."""

import math

import pytest

from fairvalue_assets.formatting import euros, no_such, signed_percent, whole_percent, with_interval


@pytest.mark.parametrize(
    ("amount", "text"),
    [(None, ""), (999_499, "€999k"), (999_500, "€1.00M"), (45_000_000, "€45.0M"), (1.2e9, "€1,200.0M")],
)
def test_euros_take_the_unit_that_suits_them(amount, text):
    assert euros(amount) == text


def test_a_change_that_rounds_to_zero_has_no_sign():
    assert [signed_percent(logs) for logs in (-1e-5, 1e-5, math.log(1.5))] == ["0.0%", "0.0%", "+50.0%"]
    assert [whole_percent(change) for change in (-0.4, 0.4, 100.2, -7)] == ["0%", "0%", "+100%", "-7%"]


def test_an_interval_in_logs_is_read_in_percent():
    row = {"estimate": math.log(1.1), "ci_low": math.log(0.9), "ci_high": math.log(1.3)}
    assert with_interval(row) == "+10% (95% interval -10% to +30%)"


def test_an_unknown_name_is_answered_with_the_close_ones_or_else_all():
    known = ["folds", "seed"]
    assert no_such("setting", "flods", known) == "There is no setting 'flods'. Try: folds."
    assert no_such("setting", "x", known) == "There is no setting 'x'. Try: folds, seed."
    assert no_such("setting", "x", known, or_list_all=False) == "There is no setting 'x'."
