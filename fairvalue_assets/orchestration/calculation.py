"""An asset's function with its contract, run only if no earlier run had the same code and inputs."""

import inspect
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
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
from fairvalue_assets.orchestration.signature import Inputs, Reads, Signature
from fairvalue_assets.plots import Plot, as_png
from fairvalue_assets.threads import one_blas_thread

# An asset check, named by its function. It takes the output, then any of the asset's parameters by name.
# With nothing to compare it returns None, and has no result: neither a pass nor a warning.
Check = Callable[..., Verdict | None]


@dataclass(frozen=True)
class Calculation:
    function: Callable[..., Any]
    contract: type[Table] | None = None
    suffix: str = TABLE
    origin: Origin = "derived"
    reads: Reads = field(default_factory=dict)  # parameter to asset, where their names differ
    choices: Sequence[str] = ()  # what it looks up in the `Run`
    previous: Sequence[str] = ()  # inputs whose previous version it reads too
    as_issued: Sequence[str] = ()  # stacked inputs that it reads as they were before any later release
    own_rows: Sequence[str] = ()  # inputs that span the snapshots, of which it reads only its own date's rows
    numbers: Callable[[pl.DataFrame], Numbers] | None = None  # key numbers, for the UI and `history`
    plot: Plot | None = None
    preview: Callable[[pl.DataFrame], pl.DataFrame] | None = None  # the rows that matter most
    checks: Sequence[Check] = ()  # these warn; to stop a run, raise UserError
    reviews: Sequence[Callable[[Ledger, Record], Verdict | None]] = ()  # checks against earlier records
    code_in: Sequence[str] = ()  # modules that it runs without naming them, as through a `Model`
    model: str | None = None  # it is built only if the `models` setting has this one
    on_demand: bool = False  # it is built only if a chosen model's assets descend from it

    @cached_property
    def code(self) -> Code:
        return code_of(self.function, self.code_in)

    @cached_property
    def signature(self) -> Signature:
        return Signature(self.function, self.reads)

    @property
    def is_optional(self) -> bool:
        return self.model is not None or self.on_demand

    def build(self, asset: str, inputs: Inputs, run: Run) -> tuple[Record, OutputPreview]:
        """Return the asset's record and what the UI shows of it, from the memo or newly computed."""
        self.code.require_unchanged()
        inputs = self._as_read(inputs, run)
        parents = [record for name in inputs if name not in self.own_rows for record in inputs[name]]
        links = [record.link() for record in parents]
        # Like a previous version, such a table is no ancestor: it descends from other dates too.
        links += [inputs[name][0].link(previous=True, own_rows=True) for name in self.own_rows]
        for name in self.previous:
            if earlier := run.ledger.previous(inputs[name][0]):
                links.append(earlier.link(previous=True))
        reads_release = "release" in self.choices
        simulated = run.simulated if reads_release else any(parent.simulated for parent in parents)
        reads_snapshot = "snapshot" in self.signature.annotations  # if not, snapshots share its work
        memo_key = digest(
            {
                "asset": asset,
                "code": self.code.version,
                "snapshot": run.snapshot if reads_snapshot else None,
                "choices": {name: run.choices[name] for name in self.choices},
                "inputs": [(link.asset, link.version) for link in links],
                "simulated": simulated,  # plots carry the mark
            }
        )
        output, reused = self._recall_or_compute(memo_key, inputs, run, simulated)
        record = run.record(
            output,
            parents,
            self.choices_on_record(),
            asset=asset,
            reused=reused,
            simulated=simulated,
            origin=self.origin,
            code=self.code,
            inputs=links,
            as_issued=list(self.as_issued),
            reads_snapshot=reads_snapshot,
        )
        return record, output

    def _as_read(self, inputs: Inputs, run: Run) -> Inputs:
        """Return the inputs, with `as_issued` and `own_rows` applied."""
        issued = {name: [*map(run.ledger.as_issued, inputs[name])] for name in self.as_issued}
        narrowed = {name: [*map(run.own_rows, inputs[name])] for name in self.own_rows}
        return {**inputs, **issued, **narrowed}

    def choices_on_record(self) -> list[str]:
        """Return the names of the choices to record.

        `models` decides which optional assets exist. It changes none of them, so it is not in the memo's key.
        """
        parents = [CALCULATIONS[name] for name in self.signature.assets if name in CALCULATIONS]
        follows_models = any(calculation.is_optional for calculation in [self, *parents])
        return [*self.choices, "models"] if follows_models else [*self.choices]

    def _recall_or_compute(
        self, key: str, inputs: Inputs, run: Run, simulated: bool
    ) -> tuple[OutputPreview, bool]:
        """Return the output, and whether it was reused."""
        home = run.ledger.home
        with home.lock(key):  # another run at the same step waits, and then finds it made
            memo = None if run.force else home.cached(f"memo/{key}")
            if memo:
                output = OutputPreview(**memo)
                if run.ledger.kept(output):
                    return output, True
            arguments = self.signature.arguments(inputs, run, lambda name: _table_of(name, inputs, run))
            output = self._compute(arguments, run, simulated)
            self.code.require_unchanged()  # it may have imported a module, or read a data file, just now
            home.cache(f"memo/{key}", output.model_dump(mode="json"))
            return output, False

    def _compute(self, arguments: dict[str, Any], run: Run, simulated: bool) -> OutputPreview:
        objects = run.ledger.home.objects
        with one_blas_thread():
            result = self.function(**arguments)
        if self.contract is None:
            return OutputPreview(version=objects.put_document(result, self.suffix), suffix=self.suffix)
        table = self.contract.conform(result)
        verdicts = {}
        for check in self.checks:
            wanted = list(inspect.signature(check).parameters)[1:]  # the first is the output
            verdicts[check.__name__] = check(table, *(arguments[name] for name in wanted))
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


CALCULATIONS: dict[str, Calculation] = {}  # by asset, as Dagster's copies of an asset lose its class


def choices_behind(assets: Iterable[str]) -> list[str]:
    """Return the names of the choices that these assets, or any of their ancestors, go by."""
    pending, seen, names = set(assets), set(), set()
    while pending:
        seen.add(asset := pending.pop())
        if calculation := CALCULATIONS.get(asset):
            names.update(calculation.choices_on_record())
            pending |= set(calculation.signature.assets) - seen
    return sorted(names)


def models_needing() -> dict[str, set[str]]:
    """Return each optional asset, with the models whose own assets are it or descend from it."""
    needing: dict[str, set[str]] = {name: set() for name, one in CALCULATIONS.items() if one.is_optional}

    def mark(asset: str, model: str) -> None:
        if asset in needing and model not in needing[asset]:
            needing[asset].add(model)
            for parent in CALCULATIONS[asset].signature.assets:
                mark(parent, model)

    for name, calculation in CALCULATIONS.items():
        if calculation.model:
            mark(name, calculation.model)
    return needing


def left_out_by(models: Collection[str]) -> set[str]:
    """Return the assets that none of these models needs."""
    return {asset for asset, needing in models_needing().items() if needing.isdisjoint(models)}


def empty_table(asset: str) -> pl.DataFrame:
    """Return what an asset that is left out reads as."""
    contract = CALCULATIONS[asset].contract
    return contract.no_rows() if contract else pl.DataFrame()


def _table_of(asset: str, inputs: Inputs, run: Run) -> pl.DataFrame:
    """Return an input's table. An asset with no date gets a snapshot table stacked over all snapshots."""
    if asset not in inputs:
        return empty_table(asset)
    first = inputs[asset][0]
    is_stacked = first.partition_key and not run.snapshot
    return run.stacked(inputs[asset]) if is_stacked else run.ledger.table(first)
