"""For libraries that draw from the global random generators, as DiCE and shap's plots do."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


@contextmanager
def seeded_global_generators(seed: int) -> Iterator[None]:
    """Seed Python's and NumPy's generators inside the block, and put their states back after it."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
