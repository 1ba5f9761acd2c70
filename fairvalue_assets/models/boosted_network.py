"""A network's estimate plus boosted trees fitted to its residuals. Their contributions are summed too."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fairvalue_assets.models.network import Network, Terms
from fairvalue_assets.models.trees import Trees


@dataclass(frozen=True)
class BoostedNetwork:
    terms: Terms
    network: Network
    trees: Trees
    tree_columns: np.ndarray  # the only ones that the trees read

    @classmethod
    def load(cls, stored: bytes) -> Self:
        arrays = np.load(io.BytesIO(stored), allow_pickle=False)
        return cls(
            terms=Terms(*(arrays[name] for name in Terms._fields)),
            network=Network(*(arrays[name] for name in Network._fields)),
            trees=Trees.load(arrays["trees"].tobytes()),
            tree_columns=arrays["tree_columns"],
        )

    def named(self, columns: Sequence[str]) -> Self:
        """Return this regressor, with feature names for its trees. `columns` are the whole matrix's."""
        self.trees.named([columns[index] for index in self.tree_columns])
        return self

    def dump(self) -> bytes:
        arrays = self.terms._asdict() | self.network._asdict()
        arrays["tree_columns"] = self.tree_columns
        stored = io.BytesIO()
        np.savez(stored, trees=np.frombuffer(self.trees.dump(), np.uint8), **arrays)
        return stored.getvalue()

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        return self.network.predict(self.terms.of(matrix)) + self.trees.predict(self.for_trees(matrix))

    def contributions(self, matrix: np.ndarray, background: np.ndarray) -> tuple[np.ndarray, float]:
        values = self.network_contributions(matrix)
        by_trees, base = self.trees.contributions(self.for_trees(matrix), background[:0])
        values[:, self.tree_columns] += by_trees
        return values, base + self.network.base

    def for_trees(self, matrix: np.ndarray) -> np.ndarray:
        return matrix.take(self.tree_columns, axis=1)

    def network_contributions(self, matrix: np.ndarray) -> np.ndarray:
        """Return the network's contribution of each column: the sum over the terms made from it."""
        by_column = self.terms.columns[:, None] == np.arange(matrix.shape[1])
        return self.network.contributions(self.terms.of(matrix)) @ by_column
