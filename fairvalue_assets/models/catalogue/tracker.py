"""The tracker: a player's next valuation, from his earlier ones and what he has done since the last."""

import numpy as np
import polars as pl

from fairvalue_assets.features.tracker_schemas import TrackerFeatures
from fairvalue_assets.models.algorithm import Algorithm, Parameters
from fairvalue_assets.models.model import Model, Source
from fairvalue_assets.models.rows import Rows
from fairvalue_assets.models.trees import Trees, binned_quickly

# Of one half-year's update. Most values move little and a few leap, hence the robust loss.
_PARAMETERS: Parameters = {
    "objective": "reg:pseudohubererror",
    "huber_slope": 0.3,
    "base_score": 0,
    "rounds": 25,
    "learning_rate": 0.13,
    "max_depth": 4,
    "min_child_weight": 20,
    "reg_lambda": 30,
    "colsample_bynode": 0.25,
}
# In some months all values move together, as in April 2020. It says nothing of the next, so it is removed.
_LEFT = pl.col("log_value")
_MOOD = (_LEFT.sum() / (pl.len() + 100)).over(pl.col("valued_on").dt.truncate("1mo"))
_WITHOUT_MOOD = _LEFT - _MOOD + _LEFT.mean()


def matrix_of(rows: pl.DataFrame) -> np.ndarray:
    """What is missing stays so: a share of no games is not the median share."""
    return rows.select(TRACKER.features).cast(pl.Float32).to_numpy(order="c")


def fit(rows: Rows, parameters: Parameters, seed: int) -> Trees:
    matrix, target = matrix_of(rows.table), rows.table.select(_WITHOUT_MOOD).to_series().to_numpy()
    return Trees.fit(binned_quickly(matrix, target), parameters, seed)


TRACKER = Model(
    "tracker",
    "Tracker",
    TrackerFeatures.features(),
    Source("tracker_features", TrackerFeatures, earlier="tracker_features"),
    [Algorithm("xgboost_updates", fit, Trees.load, _PARAMETERS)],
    audited=False,
)
