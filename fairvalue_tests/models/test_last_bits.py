"""Processors round differently in the last bits. No fit may turn that into another estimate."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
from threadpoolctl import threadpool_info, threadpool_limits

from fairvalue_assets.models import assets
from fairvalue_assets.models.cross_validation import fit
from fairvalue_assets.models.network import Network
from fairvalue_assets.models.rows import Rows
from fairvalue_assets.tracker import slopes
from fairvalue_tests.commands import fairvalue


def set_blas_threads(count):
    """From a thread that ends, since no other may change the limit while the one that set it lives."""
    with ThreadPoolExecutor() as pool:
        pool.submit(threadpool_limits, count, "blas").result()


def test_a_step_has_one_blas_thread_however_many_its_process_has(audited, monkeypatch, request):
    measure, threads = assets.regression_metrics, set()

    def spy(*arguments, **options):
        threads.update(one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas")
        return measure(*arguments, **options)

    monkeypatch.setattr(assets, "regression_metrics", spy)
    request.addfinalizer(lambda: set_blas_threads(1))
    set_blas_threads(2)
    fairvalue(audited, "run", "--select", "model_metrics", "--set", "seed=1")
    assert threads == {1}


def nudged(numbers, seed=0):
    """Each moved by up to two units in its last place."""
    return numbers * (1 + np.finfo(float).eps * np.random.default_rng(seed).integers(-2, 3, numbers.shape))


def with_nudged(table, names):
    floats = table.select(names).select(pl.col(pl.Float64))
    return table.with_columns(
        pl.Series(column.name, nudged(column.to_numpy(), seed), nan_to_null=True)
        for seed, column in enumerate(floats)
    )


def test_the_last_bits_of_its_inputs_move_no_enriched_estimate():
    random, count = np.random.default_rng(0), 3000
    table = pl.DataFrame(
        {
            "age": random.uniform(17, 38, count),
            "minutes": 450.1 + random.exponential(900, count) * (random.random(count) < 0.7),
            "two_valued": random.choice([0.1, 0.7], count, p=[0.9, 0.1]),
            "constant": np.full(count, 0.3),
            "tied": random.integers(0, 9, count) / 7,
        }
    )
    features = table.columns
    value = 14 + pl.col("minutes") / 900 - (pl.col("age") - 25) ** 2 / 80 + pl.col("two_valued")
    table = table.with_columns(log_value=value + random.normal(0, 0.3, count), years_ago=0.0)
    ours, theirs = (
        fit("boosted_network", Rows(rows, features), 0).predict(rows)
        for rows in (table, with_nudged(table, [*features, "log_value"]))
    )
    assert abs(ours - theirs).max() < 1e-6


def test_training_does_not_magnify_a_rounding_error():
    random = np.random.default_rng(0)
    terms = random.normal(0, 0.4, (3000, 40))
    target = abs(terms[:, 0]) + terms[:, 1] * terms[:, 2] + random.normal(0, 0.3, len(terms))
    parameters = {"members": 5, "units": 40, "effort": 6, "penalty": 3, "rate": 0.015}
    ours, theirs = (
        Network.fit(rows, target, np.ones(len(target)), parameters, 0).predict(terms)
        for rows in (terms, terms * (1 + 1e-11))
    )
    assert abs(ours - theirs).max() < 1e-9


def test_the_order_of_its_sums_moves_no_slope_of_the_tracker():
    """Another BLAS kernel adds in another order, as it does when the rows are reversed."""
    random, count = np.random.default_rng(0), 2000
    rows = pl.DataFrame({name: random.normal(size=count) for name in slopes._FEATURES})
    rows = rows.with_columns(position=pl.lit("Attack"), league=pl.lit("GB1"))
    change = rows["age"].to_numpy() + random.normal(size=count)
    forwards, backwards = slopes.Slopes.fit(rows, change), slopes.Slopes.fit(rows.reverse(), change[::-1])
    assert abs(forwards.predict(rows) - backwards.predict(rows)).max() < 1e-12
