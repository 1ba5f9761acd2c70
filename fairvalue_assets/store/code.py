"""Code versions: a function, every definition that it reaches by name, and the libraries that those use."""

import inspect
import sys
from collections.abc import Callable
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from uuid import uuid4

from pydantic import BaseModel

from fairvalue_assets import __version__
from fairvalue_assets.store.objects import digest
from fairvalue_assets.store.source import EVERYTHING, ON_IMPORT, Source, stamp_of

_PACKAGE = "fairvalue_assets"
_OWN_ROOT = Path(__file__).resolve().parents[1]
# These move data about, and decide no value in it.
_PLUMBING = tuple(
    f"{_PACKAGE}.{name}."
    for name in ("orchestration", "store.code", "store.home", "store.objects", "store.records", "store.run")
)


class Code(BaseModel, frozen=True):
    module: str
    definition: str
    root: str | None = None  # the path of the module's top package, if that is not FairValue
    sources: dict[str, str]  # by module, a hash of the definitions reached in it
    libraries: dict[str, str]
    stamp: str = ""  # of those modules' files: while it holds, nothing need be parsed
    fairvalue: str = "0.1.0"  # records of that release do not say

    @property
    def version(self) -> str:
        return digest([self.sources, self.libraries])

    def change(self) -> str | None:
        """What differs now, if anything."""
        for library, version in self.libraries.items():
            if _installed(library) != version:
                return f"{library} has changed from {version} to {_installed(library)}"
        root = Path(self.root or _OWN_ROOT)
        if self.root and not _file_of(self.module, root):
            return None  # someone's own code, out of this process's sight
        files = [_file_of(module, root) for module in self.sources]
        if self.stamp == digest([file and stamp_of(file) for file in files]):
            return None
        changed = _reach(self.module, self.definition, root)[0] != self.sources
        return "its code has changed" if changed else None


OWN_CODE: dict[str, Code] = {}  # by function, the versions that `installation` alone decides


def code_of(function: Callable[..., Any]) -> Code:
    function = inspect.unwrap(function)
    name = f"{function.__module__}.{function.__qualname__}"
    code = OWN_CODE.get(name) or _work_out(function)
    if not code.root and all(module.partition(".")[0] == _PACKAGE for module in code.sources):
        OWN_CODE[name] = code
    return code


def _work_out(function: Callable[..., Any]) -> Code:
    file = Path(function.__code__.co_filename).resolve()
    module = file.stem if function.__module__ == "__main__" else function.__module__
    depth = min(module.count(".") + (file.stem == "__init__"), len(file.parents) - 1)
    root = file.parents[depth] / module.partition(".")[0]
    sources, packages = _reach(module, function.__qualname__, root)
    libraries = sorted({name for package in packages for name in _distributions().get(package, [])})
    return Code(
        module=module,
        definition=function.__qualname__,
        root=None if root == _OWN_ROOT else str(root),
        sources=sources or {module: uuid4().hex},  # typed into a notebook: never taken for other code
        libraries={name: _installed(name) for name in libraries},
        stamp=digest([_source(name, root).stamp for name in sources]),
        fairvalue=__version__,
    )


@cache
def installation() -> str:
    """Changes with any file of FairValue's, and when a library is installed or removed."""
    own = sorted(path for path in _OWN_ROOT.rglob("*.*") if path.suffix != ".pyc")
    libraries = [folder for folder in map(Path, sys.path) if _is_installed(folder) and folder.exists()]
    return digest(
        [
            (path, (stat := path.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns)
            for path in own + libraries
        ]
    )


def _reach(module: str, definition: str, root: Path) -> tuple[dict[str, str], set[str]]:
    """A hash for each module that is reached, and the names of the packages from outside."""
    name, _, inner = definition.partition(".")
    if not _file_of(module, root):
        return {}, set()
    # What a factory makes depends on what it was given. A lambda has no name to start from.
    starts = [
        EVERYTHING if name == "<lambda>" else name,
        *_source(module, root).callers_of(name) * bool(inner),
    ]
    pending = [f"{module}.{start}" for start in starts]
    seen, packages = set(pending), set()
    texts: dict[str, dict[str, str]] = {}
    for dotted in pending:
        if (place := _place(dotted, root)) is None:
            packages.add(dotted.partition(".")[0])
            continue
        where, name, rest = place
        found = _source(where, root).definition(name)
        texts.setdefault(where, {})[name] = found.text
        # A name that is only imported may stand for a module, so the rest of the path goes with it.
        uses = {use if found.text else use + rest for use in found.uses} | {f"{where}.{ON_IMPORT}"}
        pending += [use for use in uses - seen if not f"{use}.".startswith(_PLUMBING)]
        seen |= uses
    hashes = {where: digest([texts[where], _source(where, root).data]) for where in sorted(texts)}
    return hashes, packages


@cache
def _place(dotted: str, root: Path) -> tuple[str, str, str] | None:
    """The module, the name in it and what follows; None if it belongs to a library."""
    parts = dotted.split(".")
    for length in range(len(parts), 0, -1):
        if _file_of(module := ".".join(parts[:length]), root):
            name, *rest = parts[length:] or [EVERYTHING]
            return module, name, "".join(f".{part}" for part in rest)
    return None


@cache
def _source(module: str, root: Path) -> Source:
    return _parsed(module, _file_of(module, root))


_parsed = cache(Source)


@cache
def _file_of(module: str, root: Path) -> Path | None:
    top, *rest = module.split(".")
    if not (folder := _folder_of(top, root)):
        return None
    path = folder.joinpath(top, *rest)
    return next((file for file in (path / "__init__.py", Path(f"{path}.py")) if file.is_file()), None)


@cache
def _folder_of(package: str, root: Path) -> Path | None:
    """Where a package's source is, unless it is an installed library, which its version stands for."""
    for own in (root, _OWN_ROOT):
        if package == own.name:
            return own.parent
    if package in sys.stdlib_module_names:
        return None
    if not _is_installed(root.parent) and any(root.with_name(package + end).exists() for end in ("", ".py")):
        return root.parent
    spec = find_spec(package)
    if not (spec and spec.origin):
        return None
    folder = Path(spec.origin).parents[bool(spec.submodule_search_locations)]
    return None if _is_installed(folder) else folder


def _is_installed(folder: Path) -> bool:
    return folder.name in ("site-packages", "dist-packages")


_distributions = cache(metadata.packages_distributions)


@cache
def _installed(library: str) -> str:
    return next((found.version for found in metadata.distributions(name=library)), "nothing")
