import numpy as np
import pytest
import xgboost as xgb

from fairvalue_assets.models.tree_shap import TreeShap
from fairvalue_assets.models.trees import Trees, binned

KINDS = {
    "no splits": {"min_child_weight": 1e6},
    "stumps": {"max_depth": 1},
    "even depth": {"max_depth": 4},
    "odd depth": {"max_depth": 7, "subsample": 0.7},
    "forest": {"rounds": 1, "num_parallel_tree": 5, "max_depth": 14, "reg_lambda": 0, "subsample": 0.6},
    "robust loss": {"objective": "reg:pseudohubererror", "base_score": 0},
    "dropouts": {"booster": "dart", "rate_drop": 0.3},
}


@pytest.fixture(scope="module")
def sample():
    """Few columns, so that paths meet the same one again; with ties, and missing values."""
    random = np.random.default_rng(0)
    matrix = random.normal(size=(400, 5)).round(1)
    target = matrix[:, 0] * matrix[:, 1] + np.sin(3 * matrix[:, 2]) + random.normal(size=400)
    return np.where(random.random(matrix.shape) < 0.1, np.nan, matrix), target


@pytest.mark.parametrize("kind", KINDS)
def test_values_are_those_of_xgboost(sample, kind):
    booster = Trees.fit(binned(*sample), {"rounds": 10, **KINDS[kind]}, 0).booster
    theirs = booster.predict(xgb.DMatrix(sample[0], nthread=1), pred_contribs=True)
    ours = TreeShap.of(booster)
    np.testing.assert_allclose(ours.values(sample[0]), theirs[:, :-1], atol=1e-5)
    assert ours.base == theirs[0, -1]


def test_a_row_has_the_same_values_in_any_batch(sample):
    shap = TreeShap.of(Trees.fit(binned(*sample), {"rounds": 30, "max_depth": 7}, 0).booster)
    together = shap.values(sample[0])
    for rows in (slice(0), slice(1), slice(7, 390)):
        np.testing.assert_array_equal(shap.values(sample[0][rows]), together[rows])


def test_feature_names_that_a_dmatrix_would_refuse_change_no_value(sample):
    matrix, parameters = sample[0], {"rounds": 5}
    names = [f"own_band=[<{number}]" for number in range(matrix.shape[1])]
    plain = Trees.fit(binned(*sample), parameters, 0)
    named = Trees.load(Trees.fit(binned(*sample), parameters, 0).named(names).dump())
    assert named.booster.feature_names == names
    assert (named.predict(matrix) == plain.predict(matrix)).all()
    assert (named.contributions(matrix, matrix)[0] == plain.contributions(matrix, matrix)[0]).all()
