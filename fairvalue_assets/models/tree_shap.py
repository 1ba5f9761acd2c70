"""Exact path-dependent TreeSHAP, for all of a booster's trees at once, a level at a time.

A Shapley value is an integral over t, the chance that each other column is known. Along a path, a column
weighs a leaf by (1 - t) * share + t * inside: the share of training rows that its splits let through, and
whether they let this row through. The product is a polynomial in t, so a few Gauss points integrate it
exactly, and the work grows with the nodes alone, where XGBoost's grows with the square of their depth too.

Why it is here: with XGBoost 3.2's own `pred_contribs`, which shap calls too, a snapshot of 13 leagues takes
15 s longer. XGBoost 3.3 has this same method, but needs Python 3.12. Delete this file when we drop 3.11.
An asset check holds its values to shap's on every build.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pydantic_core import from_json

if TYPE_CHECKING:
    import xgboost as xgb

_CELLS = 200_000  # nodes times rows at once: they should fit in the processor's cache


@dataclass(frozen=True)
class _Nodes:
    """Every tree's nodes in one numbering. Each array has an entry for each node."""

    roots: np.ndarray  # but this one, for each tree
    column: np.ndarray  # that a split tests
    value: np.ndarray  # a split's threshold, or a leaf's value
    missing_left: np.ndarray
    cover: np.ndarray  # the weight of the training rows that reach it
    children: np.ndarray  # two rows: the left ones and the right ones
    is_leaf: np.ndarray

    @classmethod
    def of(cls, booster: "xgb.Booster") -> Self:
        stored = from_json(booster.save_raw("json"))["learner"]["gradient_booster"]
        stored |= stored.get("gbtree", stored)["model"]  # where DART's parts are depends on XGBoost's version
        trees = stored["trees"]

        def joined(field: str, dtype: type) -> np.ndarray:
            return np.concatenate([np.array(tree[field], dtype) for tree in trees])

        sizes = [len(tree["left_children"]) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        children = np.array([joined("left_children", int), joined("right_children", int)])
        is_leaf = children[0] < 0
        value = joined("split_conditions", np.float32)
        tree_weights = stored.get("weight_drop", np.ones(len(trees)))  # only DART weighs its trees
        value[is_leaf] *= np.repeat(tree_weights, sizes)[is_leaf]
        return cls(
            roots=roots,
            column=joined("split_indices", int),
            value=value,
            missing_left=joined("default_left", bool),
            cover=joined("sum_hessian", float),
            children=children + roots.repeat(sizes),
            is_leaf=is_leaf,
        )

    def by_depth(self) -> list[np.ndarray]:
        """Return the nodes at each depth. Below the roots, all left children come before all right ones."""
        layers = [self.roots]
        while not self.is_leaf[layers[-1]].all():
            splits = layers[-1][~self.is_leaf[layers[-1]]]
            layers.append(self.children[:, splits].ravel())
        return layers


@dataclass(frozen=True)
class _Level:
    """The children of every split at one depth: all the left ones, then all the right ones.

    For one row of data a node is in one of three states: a split on its column turned the row away higher
    up (0), its own split does (1), or every split on that column lets the row through (2).
    """

    parents: np.ndarray  # by position in the level above
    columns: np.ndarray
    thresholds: np.ndarray
    missing_left: np.ndarray
    nodes: slice  # their positions among the nodes of all levels
    earlier: np.ndarray  # the nearest node above that the same column led to, or else a root
    # Both have a row for each node and state, and a column for each Gauss point.
    factors: np.ndarray  # what the node multiplies its path's product by
    credits: np.ndarray  # what its column is credited with, for each unit of the leaves below it
    by_column: Any  # a sparse matrix that sums the nodes of each column


def _levels(tree: _Nodes, t: np.ndarray, weights: np.ndarray, column_count: int) -> Iterator[_Level]:
    """Yield each level below the roots, with all that does not depend on the row being explained."""
    from scipy.sparse import csc_array

    layers = tree.by_depth()
    node_count = sum(map(len, layers))
    led_by = np.full(node_count, -1)  # the column whose split leads to each node
    shares = np.ones((node_count, 1))  # of training rows, let through by that column's splits so far
    paths = np.zeros((len(tree.roots), 1), int)  # a row for each node of the level: the nodes above it
    nodes = slice(0, len(tree.roots))
    for above, layer in pairwise(layers):
        nodes = slice(nodes.stop, nodes.stop + len(layer))
        positions = np.arange(len(layer))
        parents = np.flatnonzero(~tree.is_leaf[above])
        splits, parent_of = above[parents], np.tile(parents, 2)

        led_by[nodes] = tree.column[above[parent_of]]
        paths = paths[parent_of]
        earlier = np.where(led_by[paths] == led_by[nodes, None], paths, 0).max(axis=1)
        paths = np.column_stack([paths, nodes.start + positions])

        split_share = (tree.cover[layer] / tree.cover[above[parent_of]])[:, None]
        shares[nodes] = shares[earlier] * split_share
        # The column's weight on a row that it lets through, without this split and with it.
        before = shares[earlier] * (1 - t) + t
        now = shares[nodes] * (1 - t) + t
        factors = np.stack(
            [np.broadcast_to(split_share, now.shape), (now - t) / before, now / before], axis=1
        )
        factors *= np.where(tree.is_leaf[layer], tree.value[layer], 1)[:, None, None]
        # A split takes back what the column's earlier one was credited with for the leaves below it.
        taken_back = (1 - shares[earlier]) / before
        turned_away, let_through = 1 / (t - 1) - taken_back, (1 - shares[nodes]) / now - taken_back
        credits = np.stack([np.zeros_like(now), turned_away, let_through], axis=1)

        ones = np.ones(len(layer), np.float32)
        yield _Level(
            parents=parents,
            columns=tree.column[splits],
            thresholds=tree.value[splits, None],
            missing_left=tree.missing_left[splits, None],
            nodes=nodes,
            earlier=earlier,
            factors=factors.reshape(-1, len(t)).astype(np.float32),
            credits=(credits * weights).reshape(-1, len(t)).astype(np.float32),
            by_column=csc_array((ones, (led_by[nodes], positions)), (column_count, len(layer))),
        )


@dataclass(frozen=True)
class TreeShap:
    levels: list[_Level]
    trees: int
    points: int  # of the Gauss quadrature
    base: float  # the estimate before any column is known

    @classmethod
    def of(cls, booster: "xgb.Booster") -> Self:
        """Return the explainer of a booster."""
        import xgboost as xgb

        nodes = _Nodes.of(booster)
        # n Gauss points integrate a polynomial of degree 2n - 1 exactly. They are moved to between 0 and 1.
        points, weights = np.polynomial.legendre.leggauss(max(len(nodes.by_depth()) // 2, 1))
        levels = list(_levels(nodes, (points + 1) / 2, weights / 2, booster.num_features()))
        any_row = xgb.DMatrix(np.zeros((1, booster.num_features())), nthread=1)
        base = booster.predict(any_row, pred_contribs=True, validate_features=False)[0, -1]
        return cls(levels, len(nodes.roots), len(points), float(base))

    def values(self, matrix: np.ndarray) -> np.ndarray:
        """Return the SHAP value of each cell. A row's values do not depend on the other rows."""
        node_count = self.levels[-1].nodes.stop if self.levels else self.trees
        batch_rows = max(_CELLS // node_count, 2)
        batches = np.array_split(matrix.astype(np.float32), 1 + len(matrix) // batch_rows)
        return np.concatenate([self._values(batch.T.copy(), node_count).T for batch in batches])

    def _values(self, columns: np.ndarray, node_count: int) -> np.ndarray:
        """Return the values of a transposed batch, transposed too."""
        rows = columns.shape[1]
        # Down the trees: find each node's state, and the product of the factors on its path.
        inside = np.ones((node_count, rows), bool)
        products, states = [np.ones((self.trees, rows, self.points), np.float32)], []
        for level in self.levels:
            tested = columns.take(level.columns, axis=0)
            goes_left = (tested < level.thresholds) | (np.isnan(tested) & level.missing_left)
            inside_so_far = inside.take(level.earlier, axis=0)
            inside[level.nodes] = inside_so_far & np.concatenate([goes_left, ~goes_left])
            first_row = 3 * np.arange(len(inside_so_far))[:, None]  # of each node's three in `factors`
            state = first_row + (inside_so_far.view(np.uint8) + inside[level.nodes])
            product = level.factors.take(state, axis=0)
            parents_product = products[-1].take(level.parents, axis=0)
            product[: len(goes_left)] *= parents_product
            product[len(goes_left) :] *= parents_product
            products.append(product)
            states.append(state)
        # Up again: a node's product becomes the sum of its leaves', and its column is credited.
        total = np.zeros((len(columns), rows * self.points))
        for level in reversed(self.levels):
            leaves, half = products.pop(), len(level.parents)
            products[-1][level.parents] = leaves[:half] + leaves[half:]
            leaves *= level.credits.take(states.pop(), axis=0)
            total += level.by_column @ leaves.reshape(2 * half, rows * self.points)
        return total.reshape(len(columns), rows, self.points).sum(axis=2)
