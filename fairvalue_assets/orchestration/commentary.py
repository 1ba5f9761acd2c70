"""What is only said about an output, such as its plot or why it changed, must never cost the output."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def as_commentary(subject: str) -> Iterator[None]:
    """A fault inside the block becomes a warning. It may read tables of any earlier FairValue."""
    try:
        yield
    except Exception as error:  # noqa: BLE001
        cause = next(iter(str(error).splitlines()), "")
        logging.getLogger("fairvalue").warning(
            "%s was left out: %s: %s", subject, type(error).__name__, cause
        )
