"""Paths as users give them, and writing a file so that nobody ever sees half of it."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

from fairvalue_assets.errors import UserError

PARTIAL = ".partial"


def local_path(given: Path | str) -> Path:
    """Return the absolute path that a path or a `file:` URL names. Any other URL is refused."""
    text = str(given).strip()
    # One slash is enough, since `Path` merges two. One letter is a Windows drive.
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]+:/", text):
        from urllib.request import url2pathname

        url = urlsplit(text)
        if url.scheme != "file" or url.netloc not in ("", "localhost"):
            raise UserError(f"{text} is a URL, where a path on this machine is needed.")
        given = url2pathname(url.path)
    return Path(given).expanduser().resolve()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(uuid4().hex + PARTIAL)
    try:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)
