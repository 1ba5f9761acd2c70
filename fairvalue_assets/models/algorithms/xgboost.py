"""Gradient boosting, untuned."""

from fairvalue_assets.models.algorithm import Algorithm
from fairvalue_assets.models.trees import Trees, fit_trees

_BOOSTING = {"rounds": 300, "learning_rate": 0.05, "max_depth": 5}
_TREES = {"min_child_weight": 10, "subsample": 0.8, "colsample_bytree": 0.8}
XGBOOST = Algorithm("xgboost", fit_trees, Trees.load, _BOOSTING | _TREES)
