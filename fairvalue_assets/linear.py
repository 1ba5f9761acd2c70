"""The linear algebra that several stages share.

It needs only NumPy, since scikit-learn takes longer to import than a command takes to answer.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Standardiser:
    """The mean and standard deviation of each column of a matrix. A constant column has a scale of one."""

    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, matrix: np.ndarray) -> Self:
        varies = np.ptp(matrix, axis=0) > 0
        return cls(mean=matrix.mean(axis=0), scale=np.where(varies, matrix.std(axis=0), 1))

    def transform(self, matrix: np.ndarray) -> np.ndarray:
        """Return the z-scores of a matrix with the same columns."""
        return (matrix - self.mean) / self.scale


def ridge_coefficients(design: np.ndarray, target: np.ndarray, penalty: float) -> np.ndarray:
    """Return the coefficients of a ridge regression on a centred design, for one target or several."""
    gram = design.T @ design + penalty * np.eye(design.shape[1])
    return np.linalg.solve(gram, design.T @ target)


def pseudo_inverse(gram: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Return a generalised inverse of a Gram matrix, which leaves out its directions of no variance.

    `scale` is the usual size of each column, so that one threshold serves columns in any units.
    """
    eigenvalues, eigenvectors = np.linalg.eigh(gram / np.outer(scale, scale))
    is_nonzero = eigenvalues > 1e-10
    directions = eigenvectors[:, is_nonzero] / scale[:, None]
    return (directions / eigenvalues[is_nonzero]) @ directions.T
