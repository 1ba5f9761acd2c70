"""Libraries import their optional companions if those are installed, which can take longer than an answer."""

import inspect
import sys
import traceback
from dataclasses import dataclass


@dataclass(frozen=True)
class _Hidden:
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
