"""A step is a plain function with a contract. These decorators make one; orchestration makes it an asset.

A parameter is named after the asset that it reads. Its annotation says what it receives:
- `pl.DataFrame`: the table;
- a settings group: those settings;
- a dataclass: one asset for each of its fields, by the field's name;
- `Record`: the record alone, unopened.
Two names are special: `snapshot` is the partition's date, and `run` the `Run`.
"""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import polars as pl

from fairvalue_assets.settings import Group
from fairvalue_assets.store.code import Code, code_of
from fairvalue_assets.store.contract import SettingsSchema, Table
from fairvalue_assets.store.objects import TABLE
from fairvalue_assets.store.records import Ledger, Numbers, Origin, Record, Verdict

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Plot = Callable[[pl.DataFrame, "Axes"], None]
# A claim, named by its function. It takes the step's output first, then any of its parameters by name.
# With nothing to compare it returns None, and has no result: neither a pass nor a warning.
Check = Callable[..., Verdict | None]


@dataclass(frozen=True)
class Run:
    """One run at one snapshot. A step that takes it must list in `choices` what it looks up there."""

    ledger: Ledger
    id: str
    snapshot: date | None
    choices: Mapping[str, Any]  # every setting, and the ids of the archived inputs
    overrides: Sequence[str] = ()
    simulated: bool = False
    force: bool = False


@dataclass(frozen=True, eq=False)
class Step:
    compute: Callable[..., Any]
    name: str
    description: str
    partitioned: bool
    contract: type[Table] | None = None
    suffix: str = TABLE
    origin: Origin = "derived"
    reads: Mapping[str, str] = field(default_factory=dict)
    choices: Sequence[str] = ()
    previous: Sequence[str] = ()
    numbers: Callable[[pl.DataFrame], Numbers] | None = None
    plot: Plot | None = None
    checks: Sequence[Check] = ()
    stage: str = ""

    @property
    def group(self) -> str:
        return self.stage or self.compute.__module__.split(".")[-2]

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.compute).parameters

    @cached_property
    def bundles(self) -> dict[str, Any]:
        """The parameters that take several assets, and their dataclasses."""
        annotated = {name: found.annotation for name, found in self.parameters.items() if name != "run"}
        return {name: kind for name, kind in annotated.items() if is_dataclass(kind)}

    @cached_property
    def inputs(self) -> dict[str, str]:
        """Parameter or field to asset. Entries of `reads` beyond the signature arrive through `**tables`."""
        named = [name for name, found in self.parameters.items() if found.kind != found.VAR_KEYWORD]
        named += [part.name for bundle in self.bundles.values() for part in fields(bundle)]
        plain = {name: name for name in named if name not in ("snapshot", "run", *self.bundles)}
        return plain | dict(self.reads)

    @property
    def code(self) -> Code:
        return code_of(self.compute.__module__, self.compute.__qualname__.partition(".")[0])

    def argument(self, parameter: str, record: Record, ledger: Ledger) -> Any:
        rest = next((found for found in self.parameters.values() if found.kind == found.VAR_KEYWORD), None)
        wanted = getattr(self.parameters.get(parameter, rest), "annotation", None)
        if wanted is Record:
            return record
        table = ledger.table(record)
        if inspect.isclass(wanted) and issubclass(wanted, Group):
            return wanted(**{name: json.loads(value) for name, value in table.iter_rows()})
        return table


class Options(TypedDict, total=False):
    name: str  # the asset's name, for steps that a factory makes
    description: str
    reads: Mapping[str, str]  # parameter to asset, where their names differ
    origin: Origin
    choices: Sequence[str]
    previous: Sequence[str]  # inputs whose previous version is read too
    numbers: Callable[[pl.DataFrame], Numbers]  # key numbers, for the UI and `history`
    plot: Plot
    checks: Sequence[Check]  # these warn; to stop a run, raise UserError
    stage: str


Decorator = Callable[[Callable[..., Any]], Step]


def snapshot_table(contract: type[Table], **options: Unpack[Options]) -> Decorator:
    """A table for each snapshot date."""
    return _step(partitioned=True, contract=contract, **options)


def release_table(contract: type[Table], **options: Unpack[Options]) -> Decorator:
    """One table whatever the date. A snapshot table that it reads arrives stacked over all snapshots."""
    return _step(partitioned=False, contract=contract, **options)


def snapshot_document(suffix: str, **options: Unpack[Options]) -> Decorator:
    """A text file for each snapshot date."""
    return _step(partitioned=True, suffix=suffix, **options)


def stage_settings(name: str, group: type[Group], stage: str, *, partitioned: bool = True) -> Step:
    """The part of a run's settings that one stage reads, as an asset, so that lineage shows it."""
    names = tuple(group.model_fields)

    def project(run: Run) -> pl.DataFrame:
        return settings_table({setting: run.choices[setting] for setting in names})

    description = f"One row for each of these settings: {', '.join(names)}."
    return Step(
        project, name, description, partitioned, SettingsSchema, origin="setting", choices=names, stage=stage
    )


def settings_table(values: Mapping[str, Any]) -> pl.DataFrame:
    return pl.DataFrame({"setting": list(values), "value": [json.dumps(value) for value in values.values()]})


def _step(**options: Any) -> Decorator:
    def decorate(compute: Callable[..., Any]) -> Step:
        defaults = {"name": compute.__name__, "description": inspect.getdoc(compute) or ""}
        return Step(compute, **{**defaults, **options})

    return decorate
