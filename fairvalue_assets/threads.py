"""Independent jobs side by side. Each job uses one thread, so results do not depend on the core count."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

Job = TypeVar("Job")
Result = TypeVar("Result")


def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS rounds differently on different numbers of threads. Every step runs inside this."""
    return _loaded_libraries().limit(limits=1, user_api="blas")


@cache  # finding them takes longer than a small step does
def _loaded_libraries() -> "ThreadpoolController":
    import scipy.linalg  # noqa: F401  (SciPy has a BLAS of its own, and only a loaded one can be limited)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def side_by_side(work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    from joblib import cpu_count

    # One more than the cores, so that five folds on two cores leave neither idle.
    with one_blas_thread(), ThreadPoolExecutor(cpu_count() + 1) as pool:
        return list(pool.map(work, jobs))
