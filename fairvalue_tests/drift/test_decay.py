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


@pytest.fixture
def decay_of(table):
    reference = table("retraining_decision")["reference_date"].item()
    return lambda rows: decay_with_history(ENRICHED, ENRICHED.rows(rows), reference, 0)


def test_last_years_fit_knows_nothing_of_later_values(table, decay_of):
    rows, stored = table("training_rows_enriched"), table("model_decay").filter(model="enriched")
    later = pl.col("valued_on") > table("retraining_decision")["reference_date"].item()
    found = decay_of(rows.with_columns(pl.col("log_value") + 3 * later))
    assert found["reference_log_rmse"] == pytest.approx(stored["reference_log_rmse"].item())
    assert found["current_log_rmse"] == pytest.approx(3, abs=0.4)
    assert decay_of(rows.filter(CURRENT)) is None


def test_reference_rows_count_though_a_missing_winter_round_files_them_later(table, decay_of):
    refiled = table("training_rows_enriched").with_columns(pl.col("years_ago").replace(1.0, 0.5))
    stored = table("model_decay").filter(model="enriched")
    assert decay_of(refiled)["decay"] == pytest.approx(stored["decay"].item())
