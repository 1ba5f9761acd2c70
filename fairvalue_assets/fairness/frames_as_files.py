"""A notebook's frames, as the files that the commands take."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fairvalue_assets.fairness.question import Question
from fairvalue_assets.pandas_frames import as_polars


@contextmanager
def as_file(given: Any, name: str) -> Iterator[Path | None]:
    """Yield a path for a frame, so that it meets the same reader, and the same checks, as a file."""
    if given is None or isinstance(given, str | Path):
        yield None if given is None else Path(given)
        return
    with TemporaryDirectory() as scratch:
        path = Path(scratch, f"{name}.parquet")
        as_polars(given).write_parquet(path)
        yield path


@contextmanager
def question_of(
    by: str | Sequence[str] = (),
    groups: Any = None,
    controls: Any = (),
    predictions: Any = None,
    **options: Any,
) -> Iterator[Question]:
    """Yield the audit's question, with a file for each frame."""
    with ExitStack() as files:
        paths: list[Any] = [files.enter_context(as_file(*block)) for block in _blocks(controls)]
        yield Question(
            by=[by] if isinstance(by, str) else by,
            groups=files.enter_context(as_file(groups, "groups")),
            controls=paths,
            predictions=files.enter_context(as_file(predictions, "predictions")),
            **options,
        )


def _blocks(controls: Any) -> list[tuple[Any, str]]:
    """Return each frame or path, with the name that a frame's block takes."""
    if isinstance(controls, Mapping):
        return [(given, name) for name, given in controls.items()]
    if controls is None or isinstance(controls, list | tuple):
        return [(given, f"controls_{number}") for number, given in enumerate(controls or (), start=1)]
    return [(controls, "controls")]
