"""Reading Python source without running it: what each top-level name is, and which other names it uses."""

import ast
import hashlib
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from importlib.util import resolve_name
from pathlib import Path

EVERYTHING = "*"
ON_IMPORT = "<on import>"  # statements that may alter any name in their module
# Keywords of a top-level value, as in `X = Model(label="…")`, whose text is for people to read.
CAPTIONS = ("label", "meaning")


@dataclass
class Definition:
    text: str = ""  # without comments, docstrings, layout or captions
    uses: set[str] = field(default_factory=set)  # full dotted names
    captions: dict[str, str] = field(default_factory=dict)
    reads_captions: set[str] = field(default_factory=set)  # as attributes, such as `model.label`

    def text_with_captions(self, names: Container[str]) -> str:
        return " ".join([self.text, *(text for name, text in self.captions.items() if name in names)])


class Source:
    def __init__(self, module: str, path: Path) -> None:
        self._module = module
        self._package = module if path.stem == "__init__" else module.rpartition(".")[0]
        self._statements: dict[str, list[ast.stmt]] = {ON_IMPORT: []}
        self._definitions: dict[str, Definition] = {}
        self._captions: dict[str, dict[str, str]] = {}
        body = ast.parse(path.read_bytes()).body
        local = {name for node in body for name in _bound(node)}
        for node in body:
            names = _bound(node)
            decorators = {_dotted(part)[0] for part in getattr(node, "decorator_list", [])}
            registers = not local.isdisjoint(decorators)
            if registers or not (names or _is_import(node) or _is_docstring(node)):
                names = [*names, ON_IMPORT]
            captions = _take_captions(node)
            for name in names:
                self._statements.setdefault(name, []).append(node)
                self._captions.setdefault(name, {}).update(captions)
        at_top = [node for node in body if not isinstance(node, ast.FunctionDef | ast.ClassDef)]
        nested = (part for node in at_top if not _bound(node) for part in ast.walk(node))
        self._imports = self._imported(nested)

    def definition(self, name: str) -> Definition:
        """A name that the module only imports has no text, and uses what it stands for."""
        if name not in self._definitions:
            self._definitions[name] = self._define(name)
        return self._definitions[name]

    def callers_of(self, name: str) -> list[str]:
        own = f"{self._module}.{name}"
        return [other for other in self._statements if own in self.definition(other).uses]

    def _define(self, name: str) -> Definition:
        if name == EVERYTHING:
            return Definition(uses={f"{self._module}.{each}" for each in [*self._statements, *self._imports]})
        found = Definition(uses=self._imports.get(name, set()) | self._imports.get(EVERYTHING, set()))
        nodes: list[ast.AST] = []
        found.text = " ".join(_spell(self._statements.get(name, []), nodes))
        found.captions = self._captions.get(name, {})
        found.reads_captions = {node.attr for node in nodes if isinstance(node, ast.Attribute)} & {*CAPTIONS}
        imports = self._imported(nodes)  # heavy libraries are imported inside functions
        qualified = {id(node.value) for node in nodes if isinstance(node, ast.Attribute)}
        passed_over = qualified | _uses_of_parameters(self._statements.get(name, []))
        for node in nodes:
            if isinstance(node, ast.Name | ast.Attribute) and id(node) not in passed_over:
                first, *rest = _dotted(node)
                origins = imports.get(first, set()) | self._imports.get(first, set())
                found.uses |= {".".join([origin, *rest]) for origin in origins}
                if first in self._statements or first == "globals":
                    found.uses.add(f"{self._module}.{EVERYTHING if first == 'globals' else first}")
        return found

    def _imported(self, nodes: Iterable[ast.AST]) -> dict[str, set[str]]:
        """Each bound name, and the full names behind it."""
        origins: dict[str, set[str]] = {}
        for node in nodes:
            if isinstance(node, ast.Import):
                for alias in node.names:
                    top = alias.name.partition(".")[0]
                    origins.setdefault(alias.asname or top, set()).add(alias.name if alias.asname else top)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), self._package)
                for alias in node.names:
                    origins.setdefault(alias.asname or alias.name, set()).add(f"{module}.{alias.name}")
        return origins


def hash_files(files: Iterable[Path]) -> str:
    """Return a hash of the files' bytes, which costs no parsing. One that is gone counts as empty."""
    return hashlib.sha256(b"".join(file.read_bytes() for file in files if file.exists())).hexdigest()


def _spell(statements: list[ast.stmt], nodes: list[ast.AST]) -> Iterator[str]:
    """Yield the syntax tree as words, and add its nodes to `nodes`: a second walk would double the time.

    The words are the same on every version of Python. Newer ones add fields, such as `type_params`, so
    empty fields are left out.
    """
    pending: list[object] = [statements]
    while pending:
        value = pending.pop()
        if isinstance(value, ast.AST):
            nodes.append(value)
            fields = {name: part for name, part in ast.iter_fields(value) if part not in (None, [])}
            if isinstance(value, ast.JoinedStr):
                fields["values"] = [part for part in value.values if not _is_empty_text(part)]
            pending += fields.values()
            yield f"{type(value).__name__}({','.join(fields)})"
        elif isinstance(value, list):
            kept = [item for item in value if not _is_docstring(item)]
            pending += kept
            yield str(len(kept))
        else:
            yield ascii(value)  # `repr` depends on the version of Unicode


def _uses_of_parameters(statements: list[ast.stmt]) -> set[int]:
    """Return the ids of the nodes that name a function's own parameter.

    An asset's parameters are called after the assets above it, whose code it does not run.
    """
    found = set()
    for function in (one for one in statements if isinstance(one, ast.FunctionDef)):
        parameters = {one.arg for one in ast.walk(function.args) if isinstance(one, ast.arg)}
        for node in (part for statement in function.body for part in ast.walk(statement)):
            if isinstance(node, ast.Name | ast.Attribute) and _dotted(node)[0] in parameters:
                found.add(id(node))
    return found


def _take_captions(statement: ast.stmt) -> dict[str, str]:
    """Return the captions that a top-level assignment gives its value, and blank them in the tree."""
    if not (isinstance(statement, ast.Assign | ast.AnnAssign) and isinstance(statement.value, ast.Call)):
        return {}
    captions = {}
    for keyword in statement.value.keywords:
        if keyword.arg in CAPTIONS and isinstance(keyword.value, ast.Constant):
            captions[keyword.arg], keyword.value.value = ascii(keyword.value.value), None
    return captions


def _is_empty_text(node: ast.AST) -> bool:
    """Python 3.12 puts these into an f-string's format."""
    return isinstance(node, ast.Constant) and node.value == ""


def _dotted(node: ast.AST) -> list[str]:
    """`a.b.c` as its parts. Where the start is no name, the first part is empty."""
    if isinstance(node, ast.Attribute):
        return [*_dotted(node.value), node.attr]
    if isinstance(node, ast.Call):
        return _dotted(node.func)
    return [node.id if isinstance(node, ast.Name) else ""]


def _bound(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    if isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        names = (part for target in targets for part in ast.walk(target) if isinstance(part, ast.Name))
        return [name.id for name in names if isinstance(name.ctx, ast.Store)]
    return []


def _is_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
