"""Ridge regression with age squared, stored as its coefficients in JSON."""

import numpy as np
from pydantic import BaseModel

from fairvalue_assets.models.algorithm import Algorithm, Parameters
from fairvalue_assets.models.rows import Rows

_PENALTIES = np.logspace(-2, 3, 16)


class Ridge(BaseModel, frozen=True):
    age_column: int | None
    intercept: float = 0
    coefficients: list[float] = []  # of the matrix's columns, then of age squared

    def design(self, matrix: np.ndarray) -> np.ndarray:
        """Return the columns that `coefficients` multiply: the matrix's, then age squared."""
        age = np.zeros(len(matrix)) if self.age_column is None else matrix[:, self.age_column]
        return np.column_stack([matrix, age**2])

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        # Not a matrix product: BLAS rounds differently on different numbers of threads.
        return (self.design(matrix) * self.coefficients).sum(axis=1) + self.intercept

    def contributions(self, matrix: np.ndarray, background: np.ndarray) -> tuple[np.ndarray, float]:
        average = self.design(background).mean(axis=0)
        values = (self.design(matrix) - average) * self.coefficients
        if self.age_column is not None:
            values[:, self.age_column] += values[:, -1]  # age squared is age too
        return values[:, :-1], self.intercept + float((average * self.coefficients).sum())

    def dump(self) -> bytes:
        return self.model_dump_json().encode()


def fit(rows: Rows, parameters: Parameters, seed: int) -> Ridge:
    """Return a ridge fitted to standardised columns, with its coefficients in the columns' own units."""
    from sklearn.linear_model import RidgeCV
    from sklearn.preprocessing import StandardScaler

    age = rows.encoder.columns.index("age") if "age" in rows.features else None
    scaler = StandardScaler()
    design = scaler.fit_transform(Ridge(age_column=age).design(rows.matrix))
    ridge = RidgeCV(_PENALTIES).fit(design, rows.log_value)
    coefficients = ridge.coef_ / scaler.scale_
    intercept = ridge.intercept_ - coefficients @ scaler.mean_
    return Ridge(age_column=age, intercept=intercept, coefficients=coefficients.tolist())


RIDGE = Algorithm("ridge", fit, Ridge.model_validate_json)
