"""A random forest, grown by XGBoost."""

from fairvalue_assets.models.algorithm import Algorithm
from fairvalue_assets.models.trees import Trees, fit_trees

_FOREST = {"rounds": 1, "num_parallel_tree": 100, "learning_rate": 1, "max_depth": 14}
_TREES = {"min_child_weight": 2, "reg_lambda": 0, "subsample": 0.63, "colsample_bynode": 0.5}
RANDOM_FOREST = Algorithm("random_forest", fit_trees, Trees.load, _FOREST | _TREES)
