import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from fairvalue_assets.linear import Standardiser, pseudo_inverse, ridge_coefficients


@pytest.fixture
def matrix():
    return np.random.default_rng(0).normal(size=(50, 4))


def test_z_scores_are_scikit_learns_even_for_a_constant_whose_mean_rounds(matrix):
    training = np.column_stack([matrix, np.full(50, 0.1)])
    expected = StandardScaler().fit(training).transform(training + 1)
    assert Standardiser.fit(training).transform(training + 1) == pytest.approx(expected)


def test_ridge_coefficients_are_scikit_learns(matrix):
    design, target = matrix[:, :3] - matrix[:, :3].mean(axis=0), matrix[:, 3]
    assert ridge_coefficients(design, target, 7) == pytest.approx(Ridge(7).fit(design, target).coef_)


def test_the_pseudo_inverse_drops_a_collinear_column_and_keeps_a_tiny_one(matrix):
    columns, target = matrix[:, :3], matrix[:, 3]
    design = np.column_stack([columns * [1, 1, 1e-9], columns[:, 0] + columns[:, 1]])
    inverse = pseudo_inverse(design.T @ design, scale=np.linalg.norm(design, axis=0))
    expected = columns @ np.linalg.lstsq(columns, target)[0]
    assert design @ inverse @ design.T @ target == pytest.approx(expected)
