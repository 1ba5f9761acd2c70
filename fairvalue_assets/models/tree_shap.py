"""Exact path-dependent TreeSHAP, for all of a booster's trees at once, a level at a time.

A Shapley value is an integral over t, the chance that each other column is known. Along a path, a column
weighs a leaf by (1 - t) * share + t * inside: the share of training rows that its splits let through, and
whether they let this row through. The product is a polynomial in t, so a few Gauss points integrate it
exactly, and the work grows with the nodes alone, where XGBoost's grows with the square of their depth too.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pydantic_core import from_json

if TYPE_CHECKING:
    import xgboost as xgb

_CELLS = 200_000  # nodes times rows at once: they should fit in the processor's cache


@dataclass(frozen=True)
class _Level:
    """The children of every split at one depth: all the left ones, then all the right ones."""

    parents: np.ndarray  # by place in the level above
    columns: np.ndarray
    thresholds: np.ndarray
    missing_left: np.ndarray
    nodes: slice  # in the order of all levels
    earlier: np.ndarray  # the nearest node above that the same column led to, or else a root
    # A row for each node and state: turned away earlier, turned away here, let through. A column a point.
    factors: np.ndarray
    credits: np.ndarray
    by_column: Any  # a sparse matrix that sums the nodes of each column


@dataclass(frozen=True)
class TreeShap:
    levels: list[_Level]
    trees: int
    points: int
    base: float

    @classmethod
    def of(cls, booster: "xgb.Booster") -> Self:
        import xgboost as xgb
        from scipy.sparse import csc_array

        stored = from_json(booster.save_raw("json"))["learner"]["gradient_booster"]
        stored |= stored.get("gbtree", stored)["model"]  # where DART's parts are depends on XGBoost's version
        trees = stored["trees"]
        column, number, missing_left, cover, *children = (
            np.concatenate([np.array(tree[name], kind) for tree in trees])
            for name, kind in {
                "split_indices": int,
                "split_conditions": np.float32,  # a threshold, or a leaf's value
                "default_left": bool,
                "sum_hessian": float,
                "left_children": int,
                "right_children": int,
            }.items()
        )
        sizes = [len(tree["left_children"]) for tree in trees]
        roots, is_leaf = np.cumsum([0, *sizes[:-1]]), children[0] < 0
        number[is_leaf] *= np.repeat(stored.get("weight_drop", [1] * len(trees)), sizes)[is_leaf]
        below = np.array(children) + roots.repeat(sizes)
        layers = [roots]
        while not is_leaf[layers[-1]].all():
            layers.append(below[:, layers[-1][~is_leaf[layers[-1]]]].ravel())
        points, weights = np.polynomial.legendre.leggauss(max(len(layers) // 2, 1))
        t, weights = (points + 1) / 2, weights / 2

        order = np.concatenate(layers)
        led_by, shares = np.full(len(order), -1), np.ones((len(order), 1))
        levels, nodes, paths = [], slice(0, len(roots)), np.zeros((len(roots), 1), int)
        for above, layer in pairwise(layers):
            parents, nodes = np.flatnonzero(~is_leaf[above]), slice(nodes.stop, nodes.stop + len(layer))
            splits, both, places = above[parents], np.tile(parents, 2), np.arange(len(layer))
            led_by[nodes], paths = column[above[both]], paths[both]
            earlier = (paths * (led_by[paths] == led_by[nodes, None])).max(axis=1)
            paths = np.column_stack([paths, nodes.start + places])
            kept = (cover[layer] / cover[above[both]])[:, None]
            shares[nodes] = shares[earlier] * kept
            before, now = (shares[its] * (1 - t) + t for its in (earlier, nodes))
            factors = np.stack([kept + 0 * t, (now - t) / before, now / before], axis=1)
            factors *= np.where(is_leaf[layer], number[layer], 1)[:, None, None]
            # A split takes back what the column's earlier one was credited with for the leaves below it.
            taken = (1 - shares[earlier]) / before
            credits = np.stack([0 * taken, 1 / (t - 1) - taken, (1 - shares[nodes]) / now - taken], axis=1)
            ones = np.ones(len(layer), np.float32)
            levels.append(
                _Level(
                    parents,
                    column[splits],
                    number[splits, None],
                    missing_left[splits, None],
                    nodes,
                    earlier,
                    factors.reshape(-1, len(t)).astype(np.float32),
                    (credits * weights).reshape(-1, len(t)).astype(np.float32),
                    csc_array((ones, (led_by[nodes], places)), (booster.num_features(), len(layer))),
                )
            )
        anyone = xgb.DMatrix(np.zeros((1, booster.num_features())), nthread=1)
        base = booster.predict(anyone, pred_contribs=True, validate_features=False)[0, -1]
        return cls(levels, len(roots), len(t), float(base))

    def values(self, matrix: np.ndarray) -> np.ndarray:
        """One for each cell. A row's do not depend on the other rows."""
        nodes = self.levels[-1].nodes.stop if self.levels else self.trees
        batches = np.array_split(matrix.astype(np.float32), 1 + len(matrix) // max(_CELLS // nodes, 2))
        return np.concatenate([self._values(batch.T.copy(), nodes).T for batch in batches])

    def _values(self, columns: np.ndarray, nodes: int) -> np.ndarray:
        rows = columns.shape[1]
        inside = np.ones((nodes, rows), bool)
        products, states = [np.ones((self.trees, rows, self.points), np.float32)], []
        for level in self.levels:
            found = columns.take(level.columns, axis=0)
            left = (found < level.thresholds) | (np.isnan(found) & level.missing_left)
            so_far = inside.take(level.earlier, axis=0)
            inside[level.nodes] = so_far & np.concatenate([left, ~left])
            state = 3 * np.arange(len(so_far))[:, None] + (so_far.view(np.uint8) + inside[level.nodes])
            product = level.factors.take(state, axis=0)
            above = products[-1].take(level.parents, axis=0)
            product[: len(left)] *= above
            product[len(left) :] *= above
            products.append(product)
            states.append(state)
        total = np.zeros((len(columns), rows * self.points))
        for level in reversed(self.levels):  # a node's product becomes the sum of its leaves'
            leaves, half = products.pop(), len(level.parents)
            products[-1][level.parents] = leaves[:half] + leaves[half:]
            leaves *= level.credits.take(states.pop(), axis=0)
            total += level.by_column @ leaves.reshape(2 * half, rows * self.points)
        return total.reshape(len(columns), rows, self.points).sum(axis=2)
