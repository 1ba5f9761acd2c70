"""What an asset's function reads, going by its parameters.

A parameter is named after the asset that it reads. Its annotation says what it receives:
- `pl.DataFrame` or `pd.DataFrame`: the table;
- a settings group: those settings;
- a dataclass: one asset for each of its fields, by the field's name;
- `Annotated[..., OneForEach(names)]`: a dict of the assets `PARAMETER_NAME`, by name;
- `Record`: the record alone, unopened.
Two names are special: `snapshot` is the partition's date, and `run` the `Run`.
"""

import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, get_args

import polars as pl

from fairvalue_assets.orchestration.records import Record
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.pandas_frames import as_annotated
from fairvalue_assets.settings import Group

Inputs = Mapping[str, list[Record]]  # by asset; it lacks those that the `models` setting leaves out
Reads = Mapping[str, str | Mapping[str, str]]  # by parameter, its asset or a dict of them


@dataclass(frozen=True)
class OneForEach:
    """Marks a parameter that reads one asset for each name: `cv_models_context` for `cv_models`."""

    names: tuple[str, ...]


class Signature:
    def __init__(self, function: Callable[..., Any], reads: Reads) -> None:
        """`reads` names the assets of parameters that are not called after them."""
        parameters = inspect.signature(function, eval_str=True).parameters
        self.annotations = {name: parameter.annotation for name, parameter in parameters.items()}
        self.reads: Reads = {
            name: reads.get(name) or _assets_of(name, annotation)
            for name, annotation in self.annotations.items()
            if name not in ("snapshot", "run")
        }

    @property
    def assets(self) -> list[str]:
        """Every asset that it reads, once."""
        found: list[str] = []
        for read in self.reads.values():
            found += [read] if isinstance(read, str) else read.values()
        return list(dict.fromkeys(found))

    def arguments(self, inputs: Inputs, run: Run, table_of: Callable[[str], pl.DataFrame]) -> dict[str, Any]:
        """Return what to call the function with. `table_of` opens an input, by its asset's name."""
        special = {"snapshot": run.snapshot, "run": run}
        arguments: dict[str, Any] = {
            name: value for name, value in special.items() if name in self.annotations
        }
        for name, read in self.reads.items():
            annotation = self.annotations[name]
            if isinstance(read, str):
                arguments[name] = (
                    inputs[read][0] if annotation is Record else _converted(table_of(read), annotation)
                )
            elif isinstance(annotation, type) and is_dataclass(annotation):
                arguments[name] = annotation(**{field: table_of(asset) for field, asset in read.items()})
            else:
                built = {key: asset for key, asset in read.items() if asset in inputs}
                wants_records = Record in get_args(annotation)
                arguments[name] = {
                    key: inputs[asset][0] if wants_records else table_of(asset)
                    for key, asset in built.items()
                }
        return arguments


def _assets_of(parameter: str, annotation: Any) -> str | dict[str, str]:
    """Return the asset that a parameter reads, or a dict of them for a dataclass or a `OneForEach`."""
    if is_dataclass(annotation):
        return {field.name: field.name for field in fields(annotation)}
    for marker in get_args(annotation):
        if isinstance(marker, OneForEach):
            return {name: f"{parameter}_{name}" for name in marker.names}
    return parameter


def _converted(table: pl.DataFrame, annotation: Any) -> Any:
    """Return the table as the annotation asks for it: a settings group, or a pandas or Polars frame."""
    if inspect.isclass(annotation) and issubclass(annotation, Group):
        return annotation(**{name: json.loads(value) for name, value in table.iter_rows()})
    return as_annotated(table, annotation)
