"""The tracker: a player's next valuation, from his earlier ones and what he has done since the last."""

import numpy as np
import polars as pl

from fairvalue_assets.features.tracker_schemas import TrackerFeatures
from fairvalue_assets.league_names import LEAGUE_NAMES
from fairvalue_assets.models.algorithm import Algorithm, Parameters
from fairvalue_assets.models.model import Model, Source
from fairvalue_assets.models.rows import Rows
from fairvalue_assets.models.trees import Trees, binned_quickly
from fairvalue_assets.sources.vocabulary import POSITIONS

# Of one half-year's update. Most values move little and a few leap, hence the robust loss.
_PARAMETERS: Parameters = {
    "objective": "reg:pseudohubererror",
    "huber_slope": 0.3,
    "base_score": 0,
    "rounds": 16,
    "learning_rate": 0.18,
    "max_depth": 5,
    "min_child_weight": 20,
    "reg_lambda": 30,
    "colsample_bynode": 0.25,
}
# Fixed, as the trees of every update must read a code alike.
_CODES = {"league": pl.Enum(list(LEAGUE_NAMES)), "position": pl.Enum(POSITIONS)}


def matrix_of(columns: pl.DataFrame) -> np.ndarray:
    """What is missing stays so: a share of no games is not the median share."""
    codes = (
        pl.col(name).cast(kind, strict=False).to_physical()
        for name, kind in _CODES.items()
        if name in columns
    )
    return columns.with_columns(codes).cast(pl.Float32).to_numpy(order="c")


def fit(rows: Rows, parameters: Parameters, seed: int) -> Trees:
    bins = binned_quickly(matrix_of(rows.table.select(rows.features)), rows.log_value)
    return Trees.fit(bins, parameters, seed).named(rows.features)


TRACKER = Model(
    "tracker",
    label="Tracker",
    features=TrackerFeatures.features(),
    source=Source("tracker_features", TrackerFeatures, earlier="tracker_features"),
    algorithms=[Algorithm("xgboost_updates", fit, Trees.load, _PARAMETERS)],
    audited=False,
)
