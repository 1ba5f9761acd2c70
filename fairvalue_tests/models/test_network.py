from itertools import permutations, product

import numpy as np
import pytest
from sklearn.neural_network import MLPRegressor

from fairvalue_assets.models.network import Network, Terms
from fairvalue_assets.threads import one_blas_thread

PARAMETERS = {"members": 3, "units": 20, "effort": 12, "penalty": 0.3, "rate": 0.015}


def truth(matrix):
    return abs(matrix[:, 0]) + matrix[:, 1] * matrix[:, 2] - 0.5 * matrix[:, 3]


@pytest.fixture(scope="module")
def sample():
    random = np.random.default_rng(0)
    matrix, unseen = random.uniform(-1, 1, (2, 4000, 5))
    return matrix, truth(matrix) + random.normal(0, 0.1, len(matrix)), unseen


@pytest.fixture(scope="module")
def network(sample):
    matrix, target, _ = sample
    with one_blas_thread():
        return Network.fit(matrix, target, np.ones(len(target)), PARAMETERS, 0)


def test_it_learns_a_known_surface_as_well_as_scikit_learn_does(sample, network):
    matrix, target, unseen = sample
    with one_blas_thread():
        theirs = MLPRegressor(hidden_layer_sizes=(60,), random_state=0).fit(matrix, target).predict(unseen)
    ours = network.predict(unseen) + target.mean()
    assert np.mean((ours - truth(unseen)) ** 2) < min(np.mean((theirs - truth(unseen)) ** 2), 0.05**2)


def test_rows_that_count_for_nothing_teach_nothing(sample):
    matrix, target, unseen = sample
    counts = np.arange(len(target)) % 2
    found = Network.fit(matrix, np.where(counts, target, 9), counts, PARAMETERS, 0)
    assert abs(found.predict(unseen) + target.mean() - truth(unseen)).mean() < 0.05


def test_contributions_are_the_slopes_summed_along_the_way_from_each_typical_row(sample, network):
    row, steps = sample[2][0], (np.arange(2000) + 0.5)[:, None] / 2000
    summed = np.zeros(len(row))
    for start in network.typical:
        way = start + steps * (row - start)
        slopes = [network.predict(way + nudge) - network.predict(way - nudge) for nudge in 1e-7 * np.eye(5)]
        summed += np.mean(slopes, axis=1) / 2e-7 * (row - start) / len(network.typical)
    assert network.contributions(row[None])[0] == pytest.approx(summed, abs=1e-4)


def test_contributions_add_up_and_are_near_the_exact_shapley_values(sample, network):
    rows, orders = sample[2][:20], list(permutations(range(5)))
    exact = np.zeros_like(rows)
    for order, start in product(orders, network.typical):
        known = np.tile(start, (len(rows), 1))
        for column in order:
            before, known[:, column] = network.predict(known), rows[:, column]
            exact[:, column] += (network.predict(known) - before) / len(orders) / len(network.typical)
    ours = network.contributions(rows)
    assert ours.sum(axis=1) + network.base == pytest.approx(network.predict(rows), abs=1e-12)
    assert abs(ours - exact).mean() < 0.1 * abs(exact).mean()


def test_a_crowded_fortnight_gets_no_piece_of_its_own():
    dates = np.concatenate([np.linspace(2018, 2024, 2000), np.linspace(2024.4, 2024.44, 1000)])[:, None]
    terms = Terms.fit(dates, np.ones(1), {0: 14})
    assert (terms.highs - terms.lows).min() > 0.4


def test_terms_stop_at_the_range_that_was_seen_and_ignore_what_never_varied():
    random = np.random.default_rng(0)
    matrix = np.column_stack([random.exponential(size=3000), random.random(3000) < 0.01, np.full(3000, 7.0)])
    terms = Terms.fit(matrix, np.ones(3), {0: 4})
    assert terms.columns.tolist() == [0, 1, 2, 0, 0, 0, 0]
    assert terms.of(np.array([[1e9, 5, -3]])) == pytest.approx(terms.of(matrix).max(axis=0)[None])
    assert abs(terms.of(matrix)[:, 1]).max() < 1  # a rare category is no outlier
