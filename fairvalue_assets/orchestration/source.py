"""Reading Python source without running it: what each top-level name is, and which other names it uses."""

import ast
import hashlib
from collections.abc import Container, Iterable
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
    """One module's top-level statements, by the names that they define."""

    def __init__(self, module: str, path: Path) -> None:
        self._module = module
        self._package = module if path.stem == "__init__" else module.rpartition(".")[0]
        self._statements: dict[str, list[ast.stmt]] = {ON_IMPORT: []}
        self._definitions: dict[str, Definition] = {}
        self._captions: dict[str, dict[str, str]] = {}
        body = ast.parse(path.read_bytes()).body
        own_names = {name for node in body for name in _names_defined(node)}
        for node in body:
            names = _names_defined(node)
            if _may_have_side_effects(node, own_names):
                names = [*names, ON_IMPORT]
            captions = _take_captions(node)
            for name in names:
                self._statements.setdefault(name, []).append(node)
                self._captions.setdefault(name, {}).update(captions)
        # Imports may also stand inside a top-level `if` or `try`.
        other_statements = [node for node in body if not _names_defined(node)]
        self._imports = self._imports_in(part for node in other_statements for part in ast.walk(node))

    def definition(self, name: str) -> Definition:
        """Return a top-level name's definition. An imported one has no text, and uses what it stands for."""
        if name not in self._definitions:
            self._definitions[name] = self._define(name)
        return self._definitions[name]

    def callers_of(self, name: str) -> list[str]:
        """Return the module's top-level names that use this one."""
        own = f"{self._module}.{name}"
        return [other for other in self._statements if own in self.definition(other).uses]

    def _define(self, name: str) -> Definition:
        if name == EVERYTHING:
            return Definition(uses={f"{self._module}.{each}" for each in [*self._statements, *self._imports]})
        statements = self._statements.get(name, [])
        tokens, nodes = _tokens_and_nodes(statements)
        attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        imported_as = self._imports.get(name, set()) | self._imports.get(EVERYTHING, set())
        return Definition(
            text=" ".join(tokens),
            uses=imported_as | self._names_used(statements, nodes),
            captions=self._captions.get(name, {}),
            reads_captions=attributes.intersection(CAPTIONS),
        )

    def _names_used(self, statements: list[ast.stmt], nodes: list[ast.AST]) -> set[str]:
        """Return the full dotted names of the imports and top-level names that these statements use."""
        inner_imports = self._imports_in(nodes)  # heavy libraries are imported inside functions
        prefixes = {id(node.value) for node in nodes if isinstance(node, ast.Attribute)}  # `a.b` in `a.b.c`
        skipped = prefixes | _uses_of_parameters(statements)
        uses = set()
        for node in nodes:
            if not isinstance(node, ast.Name | ast.Attribute) or id(node) in skipped:
                continue
            first, *rest = _name_parts(node)
            origins = inner_imports.get(first, set()) | self._imports.get(first, set())
            uses |= {".".join([origin, *rest]) for origin in origins}
            if first == "globals":
                uses.add(f"{self._module}.{EVERYTHING}")
            elif first in self._statements:
                uses.add(f"{self._module}.{first}")
        return uses

    def _imports_in(self, nodes: Iterable[ast.AST]) -> dict[str, set[str]]:
        """Return each name that these nodes import, with the full names that it may stand for."""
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


def _may_have_side_effects(statement: ast.stmt, own_names: set[str]) -> bool:
    """Return whether importing it may do more than define a name: a bare call, or a local decorator."""
    decorators = {_name_parts(decorator)[0] for decorator in getattr(statement, "decorator_list", [])}
    if decorators & own_names:
        return True
    return not (_names_defined(statement) or _is_import(statement) or _is_docstring(statement))


def _tokens_and_nodes(statements: list[ast.stmt]) -> tuple[list[str], list[ast.AST]]:
    """Return the syntax tree as tokens, and its nodes: a second walk for those would double the time.

    The tokens are the same on every version of Python. Newer ones add fields, such as `type_params`, so
    empty fields are left out.
    """
    tokens = []
    nodes = []
    pending: list[object] = [statements]
    while pending:
        value = pending.pop()
        if isinstance(value, ast.AST):
            nodes.append(value)
            fields = {name: part for name, part in ast.iter_fields(value) if part not in (None, [])}
            if isinstance(value, ast.JoinedStr):
                fields["values"] = [part for part in value.values if not _is_empty_text(part)]
            pending += fields.values()
            tokens.append(f"{type(value).__name__}({','.join(fields)})")
        elif isinstance(value, list):
            kept = [item for item in value if not _is_docstring(item)]
            pending += kept
            tokens.append(str(len(kept)))
        else:
            tokens.append(ascii(value))  # `repr` depends on the version of Unicode
    return tokens, nodes


def _uses_of_parameters(statements: list[ast.stmt]) -> set[int]:
    """Return the ids of the nodes that name a function's own parameter.

    An asset's parameters are called after the assets above it, whose code it does not run.
    """
    found = set()
    for function in (one for one in statements if isinstance(one, ast.FunctionDef)):
        parameters = {one.arg for one in ast.walk(function.args) if isinstance(one, ast.arg)}
        for node in (part for statement in function.body for part in ast.walk(statement)):
            if isinstance(node, ast.Name | ast.Attribute) and _name_parts(node)[0] in parameters:
                found.add(id(node))
    return found


def _take_captions(statement: ast.stmt) -> dict[str, str]:
    """Return the captions that a top-level assignment gives its value, and blank them in the tree."""
    if not (isinstance(statement, ast.Assign | ast.AnnAssign) and isinstance(statement.value, ast.Call)):
        return {}
    captions = {}
    for keyword in statement.value.keywords:
        if keyword.arg in CAPTIONS and isinstance(keyword.value, ast.Constant):
            captions[keyword.arg] = ascii(keyword.value.value)
            keyword.value.value = None
    return captions


def _is_empty_text(node: ast.AST) -> bool:
    """Return whether it is an empty string, as Python 3.12 puts into an f-string's format."""
    return isinstance(node, ast.Constant) and node.value == ""


def _name_parts(node: ast.AST) -> list[str]:
    """Return `a.b.c` as its parts. Where the start is no name, the first part is empty."""
    if isinstance(node, ast.Attribute):
        return [*_name_parts(node.value), node.attr]
    if isinstance(node, ast.Call):
        return _name_parts(node.func)
    return [node.id if isinstance(node, ast.Name) else ""]


def _names_defined(node: ast.stmt) -> list[str]:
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
