"""How much some columns, taken together, tell of a target beyond its controls. A missing figure tells too.

Every share is of held-out errors, so no number of noise columns raises it. Ridge regression finds a signal
that is spread thinly or mixed into other columns, and boosted trees find one in a code or an interaction.
"""

from collections.abc import Sequence

import numpy as np

_PENALTIES = np.logspace(-1, 5, 7)
_TAILS = (0.001, 0.999)  # as the network clips its inputs
_FOLDS = 3
_PAIRS = 4  # products of two columns that the trees are given
_BOOSTING_ROUNDS = 20
_TREES = {"max_depth": 4, "learning_rate": 0.3, "min_child_weight": 5, "max_bin": 32, "nthread": 1}
_STANDARD_ERRORS = 2


def shares_explained(
    figures: np.ndarray, controls: np.ndarray, targets: np.ndarray, *, with_trees: Sequence[int] = ()
) -> np.ndarray:
    """Return, for each column of `targets`, the share of what the controls leave that the figures explain.

    `figures` is NaN where one is missing. Trees are slow, so they try only the targets in `with_trees`.
    """
    from scipy.stats import rankdata
    from sklearn.linear_model import Ridge
    from sklearn.preprocessing import StandardScaler

    figures = figures[:, ~np.isnan(figures).all(axis=0)]
    filled = np.where(np.isnan(figures), np.nanmedian(figures, axis=0), figures)
    ranks = rankdata(filled, axis=0) / (len(filled) + 1) - 0.5
    clipped = filled.clip(*np.quantile(filled, _TAILS, axis=0))
    terms = StandardScaler().fit_transform(np.hstack([clipped, ranks, abs(ranks), _missingness(figures)]))
    controls = StandardScaler().fit_transform(controls)
    # A model could take what it knows out of a column, and read the rest.
    terms -= Ridge().fit(controls, terms).predict(controls)

    residuals = np.zeros(targets.shape)
    by_ridge = np.zeros(targets.shape)
    by_trees = np.zeros(targets.shape)
    for fold in range(_FOLDS):
        test_mask = np.arange(len(targets)) % _FOLDS == fold
        train_mask = ~test_mask
        by_controls = _ridge(controls, targets, train_mask)
        fold_residuals = targets - by_controls
        residuals[test_mask] = fold_residuals[test_mask]
        by_ridge[test_mask] = _ridge(terms, fold_residuals, train_mask)[test_mask]
        for target in with_trees:
            products = _strongest_products(ranks, fold_residuals[:, target], train_mask)
            matrix = np.column_stack([figures, products, by_controls[:, target]])
            by_trees[test_mask, target] = _trees(matrix, fold_residuals[:, target], train_mask)[test_mask]
    return np.maximum(_r2_lower_bound(residuals, by_ridge), _r2_lower_bound(residuals, by_trees))


def _missingness(figures: np.ndarray) -> np.ndarray:
    """Return each distinct pattern once, as a file's columns mostly go missing together."""
    patterns = {column.tobytes(): column for column in np.isnan(figures).T}
    return np.column_stack(list(patterns.values()))


def _ridge(terms: np.ndarray, targets: np.ndarray, train_mask: np.ndarray) -> np.ndarray:
    """Return every row's predictions, at each target's best penalty, held to the range that was seen."""
    from sklearn.linear_model import RidgeCV

    known = targets[train_mask]
    ridge = RidgeCV(_PENALTIES, alpha_per_target=True).fit(terms[train_mask], known)
    return ridge.predict(terms).reshape(targets.shape).clip(known.min(axis=0), known.max(axis=0))


def _trees(matrix: np.ndarray, target: np.ndarray, train_mask: np.ndarray) -> np.ndarray:
    """Return every row's prediction."""
    import xgboost as xgb

    with xgb.config_context(nthread=1):
        rows = xgb.DMatrix(matrix[train_mask], target[train_mask], nthread=1)
        return xgb.train(_TREES, rows, _BOOSTING_ROUNDS).inplace_predict(matrix)


def _strongest_products(ranks: np.ndarray, target: np.ndarray, train_mask: np.ndarray) -> np.ndarray:
    """Return the products of two columns that covary most with the target.

    A split sees one column, so trees would miss a pair that tells nothing apart and everything together.
    """
    known = ranks[train_mask]
    covariances = np.triu(abs((known.T * target[train_mask]) @ known))
    largest = np.argsort(-covariances, axis=None, kind="stable")[:_PAIRS]
    first, second = np.unravel_index(largest, covariances.shape)
    return ranks[:, first] * ranks[:, second]


def _r2_lower_bound(targets: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """Return each column's R² less two standard errors, since a few players can agree by chance."""
    squares = targets**2
    squared_errors = (targets - predictions) ** 2
    total = squares.sum(axis=0)
    unexplained = np.divide(squared_errors.sum(axis=0), total, out=np.ones_like(total), where=total > 0)
    standard_error = np.linalg.norm(squared_errors - unexplained * squares, axis=0) / total.clip(1e-9)
    return np.maximum(0, 1 - unexplained - _STANDARD_ERRORS * standard_error)
