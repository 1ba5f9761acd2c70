import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from fairvalue_assets.clear import holm, with_clear, with_doubt, with_z_test
from fairvalue_tests.holm import statsmodels_holm


@given(st.lists(st.none() | st.sampled_from([0.01, 0.04]) | st.floats(0, 1), max_size=8))
def test_holms_adjustment_is_statsmodels_in_any_order_and_skips_what_is_missing(p_values):
    ours = pl.DataFrame({"p": p_values}, {"p": float}).select(holm(pl.col("p"))).to_series()
    tested = [p for p in p_values if p is not None]
    assert ours.is_null().to_list() == [p is None for p in p_values]
    assert ours.drop_nulls().to_list() == pytest.approx(tested and statsmodels_holm(tested))


def test_a_difference_that_is_clear_alone_is_not_among_several():
    rows = pl.DataFrame({"estimate": [0.106, 0.0, -0.3], "standard_error": 0.05})
    assert with_z_test(rows.head(1))["clear"].item()
    several = with_z_test(rows)
    assert several["clear"].to_list() == [False, False, True]
    assert several["p_value"].to_list() == pytest.approx(2 * norm.sf(np.abs(rows["estimate"]) / 0.05))
    doubted = ["not clear" in with_doubt(row) for row in several.to_dicts()]
    assert doubted == [True, False, False]


def test_nothing_is_clear_whose_interval_holds_zero_or_is_missing():
    rows = pl.DataFrame({"ci_low": [-0.01, None, 0.01], "ci_high": [0.2, None, 0.2], "p_adjusted": 0.04})
    assert with_clear(rows)["clear"].to_list() == [False, False, True]
