import numpy as np
import polars as pl
import pytest
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder

from fairvalue_assets.features.encoding import Encoder


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("rows", [7, 1024, 2500])
def test_any_number_of_rows_is_encoded_as_scikit_learn_does_it(rows, dtype):
    random = np.random.default_rng(0)
    numbers = np.where(random.random((rows, 2)) < 0.2, np.nan, random.normal(size=(rows, 2)))
    leagues = random.choice(["ES1", "GB1", "L1"], rows)
    table = pl.DataFrame(numbers, ["age", "minutes"], orient="row", nan_to_null=True).with_columns(
        league=leagues
    )

    imputed = SimpleImputer(strategy="median").fit_transform(numbers)
    one_hot = OneHotEncoder(sparse_output=False).fit_transform(leagues[:, None])
    found = Encoder.fit(table, table.columns).matrix(table, dtype)
    assert found.dtype == dtype
    np.testing.assert_allclose(found, np.hstack([imputed, one_hot]).astype(dtype), rtol=1e-12)
