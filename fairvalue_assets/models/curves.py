"""A smooth curve for each column, fitted together by ridge regression and kept as one tree a column.

Boosting is slow to learn gentle slopes, so it starts from these. As trees, TreeSHAP explains them too.
"""

import numpy as np

from fairvalue_assets.models.trees import Trees

_KNOTS = (0.25, 0.5, 0.75)
_PENALTY = 15  # times the root of the rows' total weight; high, as many columns say nearly the same
_GRID = np.linspace(0.001, 0.999, 100)
_EXACT_COPY = {"tree_method": "exact", "learning_rate": 1, "reg_lambda": 0, "max_depth": 6, "nthread": 1}


def fit_curves(matrix: np.ndarray, target: np.ndarray, weights: np.ndarray) -> Trees:
    from sklearn.linear_model import Ridge

    matrix = matrix.astype(np.float32)
    grid = np.sort(matrix, axis=0)[np.rint(_GRID * (len(matrix) - 1)).astype(int)]
    knots = np.quantile(grid, (0, *_KNOTS), axis=0, method="nearest")
    # Each term bends one column's curve at one knot. A column with few values has fewer.
    bends = [(place, knot) for place, its in enumerate(knots.T) for knot in np.unique(its)]
    columns, at = (np.array(part) for part in zip(*bends, strict=True))

    def terms(rows: np.ndarray) -> np.ndarray:
        found = rows[:, columns]
        found -= at
        return found.clip(0, grid[-1, columns] - at, out=found)

    on_grid = terms(grid)
    scale = np.where(on_grid.std(axis=0) > 0, on_grid.std(axis=0), 1)
    design = terms(matrix)
    design /= scale
    ridge = Ridge(_PENALTY * np.sqrt(weights.sum()), copy_X=False).fit(design, target, weights)
    parts = on_grid / scale * ridge.coef_
    curves = np.column_stack([parts[:, columns == place].sum(axis=1) for place in range(grid.shape[1])])
    return _as_trees(grid, curves, float(ridge.intercept_))


def _as_trees(grid: np.ndarray, curves: np.ndarray, intercept: float) -> Trees:
    """Each tree is shown one column, so it can only trace that column's curve."""
    import xgboost as xgb

    whole = xgb.DMatrix(grid, nthread=1)  # tells the booster its width, and must outlive the loop
    booster = xgb.Booster({**_EXACT_COPY, "base_score": intercept}, cache=[whole])
    for place, curve in enumerate(curves.T):
        alone = np.where(np.arange(grid.shape[1]) == place, grid, np.nan)
        booster.boost(xgb.DMatrix(alone, nthread=1), place, grad=-curve, hess=np.ones_like(curve))
    return Trees(booster)
