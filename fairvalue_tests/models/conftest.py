from datetime import date

import pytest
from threadpoolctl import threadpool_limits

from fairvalue_assets.features.folds import assign_folds
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.models.rows import with_targets
from fairvalue_tests.benchmarks.plain_recipe import tuned_error
from fairvalue_tests.tables import population_and_features

TRIALS = 4  # for both sides; the benchmark makes the same comparison with all 25


@pytest.fixture(scope="session")
def rows(table):
    """Each model's rows in the built home."""
    return {name: model.rows(table(f"training_rows_{name}")) for name, model in MODELS.items()}


@pytest.fixture(scope="session")
def real_rows(real_tables):
    """Model A's, on six leagues."""
    population, features = population_and_features(real_tables, date(2024, 6, 12))
    return MODELS["context"].rows(with_targets(features, population)).with_folds(assign_folds(population, 0))


@pytest.fixture(scope="session")
def plain_error(real_rows):
    with threadpool_limits(1):  # scikit-learn's threads crawl beside another process of tests
        return tuned_error(real_rows, trials=TRIALS)
