import numpy as np
import polars as pl
import pytest

from fairvalue_assets.drift.decay import decay_with_history, lowest_decay
from fairvalue_assets.models.catalogue.enriched import ENRICHED
from fairvalue_assets.models.rows import CURRENT


def a_year(random, size):
    """100 clubs of 20, whose players share half of their error."""
    club = np.arange(2000) // 20
    errors = size * (random.normal(size=100)[club] + random.normal(size=2000))
    return pl.DataFrame({"club_id": club, "log_value": errors, "predicted_log_value": 0.0})


def test_a_decay_at_the_limit_seldom_passes_it_and_one_far_over_nearly_always_does():
    random = np.random.default_rng(0)

    def share_over(rise):
        return np.mean([lowest_decay(a_year(random, 1), a_year(random, rise), 0) > 0.15 for _ in range(150)])

    assert 0.01 < share_over(1.15) < 0.1
    assert share_over(1.45) > 0.95


def test_last_years_fit_knows_nothing_of_later_values(table):
    rows = table("training_rows_enriched")
    inflated = rows.with_columns(pl.col("log_value") + 3 * (pl.col("years_ago") < 1))
    found, stored = (
        decay_with_history(ENRICHED, ENRICHED.rows(inflated), 0),
        table("model_decay").filter(model="enriched"),
    )
    assert found["reference_log_rmse"] == pytest.approx(stored["reference_log_rmse"].item())
    assert found["current_log_rmse"] == pytest.approx(3, abs=0.4)
    assert decay_with_history(ENRICHED, ENRICHED.rows(rows.filter(CURRENT)), 0) is None
