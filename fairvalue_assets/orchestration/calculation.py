"""An asset's function with its contract, run only if no earlier run had the same code and inputs."""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cached_property
from typing import Any

import polars as pl

from fairvalue_assets.contract import Table
from fairvalue_assets.orchestration.code import Code, code_of
from fairvalue_assets.orchestration.commentary import as_commentary
from fairvalue_assets.orchestration.metadata import OutputPreview, plain_numbers
from fairvalue_assets.orchestration.objects import TABLE, digest
from fairvalue_assets.orchestration.records import Ledger, Numbers, Origin, Record, Verdict
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.pandas_frames import as_annotated
from fairvalue_assets.plots import Plot, as_png
from fairvalue_assets.settings import Group
from fairvalue_assets.threads import one_blas_thread

# A claim, named by its function. It takes the output first, then any of the asset's parameters by name.
# With nothing to compare it returns None, and has no result: neither a pass nor a warning.
Check = Callable[..., Verdict | None]
Inputs = Mapping[str, list[Record]]  # by asset


@dataclass(frozen=True)
class Calculation:
    function: Callable[..., Any]
    contract: type[Table] | None = None
    suffix: str = TABLE
    origin: Origin = "derived"
    reads: Mapping[str, str] = field(default_factory=dict)  # parameter to asset, where their names differ
    choices: Sequence[str] = ()  # what it looks up in the `Run`
    previous: Sequence[str] = ()  # inputs whose previous version it reads too
    numbers: Callable[[pl.DataFrame], Numbers] | None = None  # key numbers, for the UI and `history`
    plot: Plot | None = None
    preview: Callable[[pl.DataFrame], pl.DataFrame] | None = None  # the rows that matter most
    checks: Sequence[Check] = ()  # these warn; to stop a run, raise UserError
    reviews: Sequence[Callable[[Ledger, Record], Verdict | None]] = ()  # checks against earlier records

    @cached_property
    def code(self) -> Code:
        return code_of(self.function)

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.function, eval_str=True).parameters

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

    def build(self, asset: str, inputs: Inputs, run: Run) -> tuple[Record, OutputPreview]:
        self.code.require_unchanged()
        home = run.ledger.home
        parents = [record for records in inputs.values() for record in records]
        earlier = filter(None, (run.ledger.previous(inputs[name][0]) for name in self.previous))
        links = [record.link() for record in parents] + [record.link(previous=True) for record in earlier]
        simulated = run.simulated if "release" in self.choices else any(one.simulated for one in parents)
        reads_snapshot = "snapshot" in self.parameters  # if not, snapshots share its work
        key = digest(
            {
                "asset": asset,
                "code": self.code.version,
                "snapshot": reads_snapshot and run.snapshot,
                "choices": {name: run.choices[name] for name in self.choices},
                "inputs": [(link.asset, link.version) for link in links],
                "simulated": simulated,  # plots carry the mark
            }
        )
        with home.only_one(key):  # another run at the same step waits, and then finds it made
            memo = None if run.force else home.cached(f"memo/{key}")
            shown = OutputPreview(**memo) if memo else None
            reused = shown is not None and run.ledger.kept(shown)
            if shown is None or not reused:
                shown = self._compute(self._arguments(inputs, run), run, simulated)
                self.code.require_unchanged()  # it may have imported a module, or read a data file, just now
                home.cache(f"memo/{key}", shown.model_dump(mode="json"))
        facts = {"origin": self.origin, "code": self.code, "inputs": links, "reads_snapshot": reads_snapshot}
        return run.record(
            shown, parents, self.choices, asset=asset, reused=reused, simulated=simulated, **facts
        ), shown

    def _arguments(self, inputs: Inputs, run: Run) -> dict[str, Any]:
        arguments = {"snapshot": run.snapshot, "run": run}
        arguments |= {name: self._argument(name, inputs[asset], run) for name, asset in self.inputs.items()}
        for parameter, bundle in self.bundles.items():
            arguments[parameter] = bundle(**{part.name: arguments[part.name] for part in fields(bundle)})
        return {name: value for name, value in arguments.items() if name in {*self.parameters, *self.reads}}

    def _argument(self, parameter: str, records: list[Record], run: Run) -> Any:
        rest = next((found for found in self.parameters.values() if found.kind == found.VAR_KEYWORD), None)
        wanted = getattr(self.parameters.get(parameter, rest), "annotation", None)
        if wanted is Record:
            return records[0]
        is_stacked = records[0].partition_key and not run.snapshot
        table = run.stacked(records) if is_stacked else run.ledger.table(records[0])
        if inspect.isclass(wanted) and issubclass(wanted, Group):
            return wanted(**{name: json.loads(value) for name, value in table.iter_rows()})
        return as_annotated(table, wanted)

    def _compute(self, arguments: dict[str, Any], run: Run, simulated: bool) -> OutputPreview:
        objects = run.ledger.home.objects
        with one_blas_thread():
            result = self.function(**arguments)
        if self.contract is None:
            return OutputPreview(version=objects.put_document(result, self.suffix), suffix=self.suffix)
        table = self.contract.conform(result)
        verdicts = {
            check.__name__: check(
                table, *(arguments[name] for name in [*inspect.signature(check).parameters][1:])
            )
            for check in self.checks
        }
        return OutputPreview.of(
            table,
            self.preview(table) if self.preview else None,
            version=objects.put_table(table),
            key_columns=self.contract.key(),
            numbers=plain_numbers(self.numbers(table)) if self.numbers and table.height else {},
            checks={name: verdict for name, verdict in verdicts.items() if verdict},
            png=self._png(table, simulated),
        )

    def _png(self, table: pl.DataFrame, simulated: bool) -> str | None:
        if self.plot and table.height:
            with as_commentary(f"The plot of {self.function.__name__}"):
                return as_png(self.plot, table, simulated=simulated)
        return None
