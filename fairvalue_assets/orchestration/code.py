"""Code versions: a function, every definition that it reaches by name, and the libraries that those use."""

import inspect
import sys
from collections.abc import Callable, Sequence
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from uuid import uuid4

from pydantic import BaseModel

from fairvalue_assets import __version__
from fairvalue_assets.installation import PACKAGE_FOLDER, holds_libraries, require_unchanged
from fairvalue_assets.orchestration.objects import digest
from fairvalue_assets.orchestration.source import EVERYTHING, ON_IMPORT, Definition, Source, hash_files

_PACKAGE = "fairvalue_assets"
# These move data about, and decide no value in it.
_PLUMBING = (f"{_PACKAGE}.installation.", f"{_PACKAGE}.orchestration.")


class Code(BaseModel, frozen=True):
    module: str
    definition: str  # the function's qualified name
    code_in: list[str] = []  # further modules, all of whose code counts
    root: str | None = None  # the path of the module's top package, if that is not FairValue
    sources: dict[str, str]  # by module, a hash of the definitions reached in it
    libraries: dict[str, str]  # the installed version of each that it uses
    stamp: str = ""  # a hash of those modules' files: while it holds, nothing need be parsed
    fairvalue: str = "0.1.0"  # FairValue's version, which that release did not record

    @property
    def version(self) -> str:
        return digest([self.sources, self.libraries])

    @property
    def package_folder(self) -> Path:
        return Path(self.root or PACKAGE_FOLDER)

    def require_unchanged(self) -> None:
        """Raise unless this is still the code that the process runs."""
        files = []
        for module in self.sources:
            files += _IMPORTED.files_of(module, self.package_folder)
        require_unchanged(files)


class CodeOnDisk:
    """The source files and libraries at one moment. It reads each once, so make another to see an edit."""

    def __init__(self) -> None:
        self._file_of = cache(_file_of)
        self._locate = cache(self._split_name)
        self._data_files_in = cache(_data_files_in)
        self._stamp = cache(lambda module, root: hash_files(self.files_of(module, root)))
        self._source = cache(self._parse)
        self._installed = cache(installed_version)

    def change_in(self, code: Code) -> str | None:
        """Return what differs from that version, in words, or None."""
        for library, version in code.libraries.items():
            if self._installed(library) != version:
                return f"{library} has changed from {version} to {self._installed(library)}"
        root = code.package_folder
        if code.root and not self._file_of(code.module, root):
            return None  # someone's own code, out of this process's sight
        if code.stamp == digest([self._stamp(module, root) for module in code.sources]):
            return None
        sources, _ = self._dependencies(code.module, code.definition, code.code_in, root)
        return "its code has changed" if sources != code.sources else None

    def code_of(self, function: Callable[..., Any], code_in: Sequence[str]) -> Code:
        file = Path(function.__code__.co_filename).resolve()
        module = file.stem if function.__module__ == "__main__" else function.__module__
        root = _top_package_path(module, file)
        sources, packages = self._dependencies(module, function.__qualname__, code_in, root)
        libraries = sorted({name for package in packages for name in _distributions().get(package, [])})
        return Code(
            module=module,
            definition=function.__qualname__,
            code_in=list(code_in),
            root=None if root == PACKAGE_FOLDER else str(root),
            sources=sources or {module: uuid4().hex},  # typed into a notebook: never taken for other code
            libraries={name: self._installed(name) for name in libraries},
            stamp=digest([self._stamp(name, root) for name in sources]),
            fairvalue=__version__,
        )

    def files_of(self, module: str, root: Path) -> list[Path]:
        """Return the module's file, then the data files that share its stem, as `countries.csv` does."""
        file = self._file_of(module, root)
        if file is None:
            return []
        beside = self._data_files_in(file.parent)
        return [file, *(other for other in beside if other.name.startswith(f"{file.stem}."))]

    def _parse(self, module: str, root: Path) -> Source:
        return _parsed(module, self.files_of(module, root)[0], self._stamp(module, root))

    def _dependencies(
        self, module: str, definition: str, code_in: Sequence[str], root: Path
    ) -> tuple[dict[str, str], set[str]]:
        """Return a hash for each module that the definition reaches, and the other packages it uses."""
        if not self._file_of(module, root):
            return {}, set()
        name, _, inner_name = definition.partition(".")
        starts = [EVERYTHING if name == "<lambda>" else name]  # a lambda has no name to start from
        if inner_name:  # what a factory makes depends on what it was given
            starts += self._source(module, root).callers_of(name)
        pending = [f"{module}.{start}" for start in starts] + [f"{other}.{EVERYTHING}" for other in code_in]
        seen, packages = set(pending), set()
        reached: dict[str, dict[str, Definition]] = {}  # by module and name
        while pending:
            dotted = pending.pop()
            place = self._locate(dotted, root)
            if place is None:
                packages.add(dotted.partition(".")[0])
                continue
            its_module, name, attributes = place
            found = self._source(its_module, root).definition(name)
            reached.setdefault(its_module, {})[name] = found
            uses = {f"{its_module}.{ON_IMPORT}"}
            if found.text:
                uses |= found.uses
            else:  # it is only imported, and may stand for a module, so the rest of the path goes with it
                uses |= {use + attributes for use in found.uses}
            pending += [use for use in uses - seen if not f"{use}.".startswith(_PLUMBING)]
            seen |= uses
        return self._hashes(reached, root), packages

    def _hashes(self, reached: dict[str, dict[str, Definition]], root: Path) -> dict[str, str]:
        """Return a hash for each module. A caption counts only if some of this code reads such captions."""
        captions_read: set[str] = set()
        for definitions in reached.values():
            for found in definitions.values():
                captions_read |= found.reads_captions
        hashes = {}
        for module, definitions in sorted(reached.items()):
            texts = {name: found.text_with_captions(captions_read) for name, found in definitions.items()}
            data_files = self.files_of(module, root)[1:]
            hashes[module] = digest([texts, hash_files(data_files)])
        return hashes

    def _split_name(self, dotted: str, root: Path) -> tuple[str, str, str] | None:
        """Return the module, the name in it and the attributes that follow; None for a library's name."""
        parts = dotted.split(".")
        for length in range(len(parts), 0, -1):
            module = ".".join(parts[:length])
            if self._file_of(module, root):
                name, *rest = parts[length:] or [EVERYTHING]
                return module, name, "".join(f".{part}" for part in rest)
        return None


def code_of(function: Callable[..., Any], code_in: Sequence[str] = ()) -> Code:
    """Return the version of a function that this process has imported."""
    function = inspect.unwrap(function)
    name = " ".join([f"{function.__module__}.{function.__qualname__}", *code_in])
    code = OWN_CODE.get(name) or _IMPORTED.code_of(function, code_in)
    code.require_unchanged()
    is_all_ours = not code.root and all(module.partition(".")[0] == _PACKAGE for module in code.sources)
    if is_all_ours:
        OWN_CODE[name] = code
    return code


def installed_version(library: str) -> str:
    return next((found.version for found in metadata.distributions(name=library)), "nothing")


@cache
def _parsed(module: str, file: Path, stamp: str) -> Source:
    """Return the parsed module. `stamp` is only in the cache's key, so that an edit is parsed again."""
    return Source(module, file)


def _top_package_path(module: str, file: Path) -> Path:
    """Return `/src/a` for the module `a.b.c` in `/src/a/b/c.py`."""
    depth = module.count(".")
    if file.stem == "__init__":
        depth += 1
    depth = min(depth, len(file.parents) - 1)
    return file.parents[depth] / module.partition(".")[0]


def _data_files_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if file.suffix != ".py" and file.is_file())


def _file_of(module: str, root: Path) -> Path | None:
    """Return a module's source file, or None if it has none or is a library's."""
    top, *rest = module.split(".")
    folder = _source_folder(top, root)
    if folder is None:
        return None
    path = folder.joinpath(top, *rest)
    return next((file for file in (path / "__init__.py", Path(f"{path}.py")) if file.is_file()), None)


@cache
def _source_folder(package: str, root: Path) -> Path | None:
    """Return the folder that holds a package, or None for a library, which its version stands for."""
    for own in (root, PACKAGE_FOLDER):
        if package == own.name:
            return own.parent
    if package in sys.stdlib_module_names:
        return None
    is_beside = any(root.with_name(package + end).exists() for end in ("", ".py"))
    if is_beside and not holds_libraries(root.parent):
        return root.parent
    spec = find_spec(package)
    if not (spec and spec.origin):
        return None
    file = Path(spec.origin)
    folder = file.parents[1] if spec.submodule_search_locations else file.parent
    return None if holds_libraries(folder) else folder


_distributions = cache(metadata.packages_distributions)
_IMPORTED = CodeOnDisk()  # it never has to see an edit, as edited code is refused
OWN_CODE: dict[str, Code] = {}  # by function, the versions of FairValue's own code, which a home may cache
