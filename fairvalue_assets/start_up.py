"""Settings for a process that is FairValue's alone, made before any library is imported."""

import atexit
import gc
import inspect
import os
import sys
import traceback
from dataclasses import dataclass


def start_quickly() -> None:
    gc.set_threshold(1_000_000)  # imports make many objects and no garbage, and looking for it is slow
    atexit.register(gc.freeze)  # or Python spends a second, after the answer, tidying the libraries' objects
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as in a step: idle ones spin, and starve the rest
    # Polars hands freed memory back within a second, and taking it again costs a large step a fifth.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:4000")
    hide_from("pandera", "pandas", "hypothesis")
    hide_from("structlog", "rich")  # Dagster's, for coloured tracebacks
    hide_from("mako", "pygments")  # the same
    hide_from("optuna", "redis")


@dataclass(frozen=True)
class _Hidden:
    """Libraries import their optional companions if those are installed, which can outlast an answer."""

    library: str
    companions: tuple[str, ...]

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name in self.companions and _importer() == self.library:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def hide_from(library: str, *companions: str) -> None:
    """To this library they seem not to be installed. Any other can still import them."""
    if (finder := _Hidden(library, companions)) not in sys.meta_path:
        sys.meta_path.insert(0, finder)


def predict_only() -> None:
    """XGBoost needs scikit-learn for its estimator classes alone, and stored trees use none."""
    hide_from("xgboost", "sklearn", "pandas")


def _importer() -> str:
    callers = (
        frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(inspect.currentframe())
    )
    return next(name for name in callers if not name.startswith((__name__, "importlib"))).partition(".")[0]
