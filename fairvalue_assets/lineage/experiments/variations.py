"""Building assets under other choices, many at a time. They fill the memo, and leave no record in the log."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import BaseModel
from tqdm import tqdm

from fairvalue_assets.definitions import CALCULATIONS
from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.experiments.lifeline import end_with_parent, lifeline
from fairvalue_assets.lineage.lookup import format_value
from fairvalue_assets.orchestration.calculation import left_out_by
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.objects import digest
from fairvalue_assets.orchestration.records import Ledger, Record
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.orchestration.runs.executor import executor, on_cluster

Built = dict[str, Record] | str  # by asset, or why it was refused


class Variation(BaseModel):
    assets: Sequence[str]
    snapshot: date | None
    choices: Mapping[str, Any]
    simulated: bool
    borrowed: Mapping[str, "Variation"] = {}  # assets that are built as another variation builds them

    def record(self, asset: str, home: Home, built: dict[str, Record]) -> Record:
        if asset in self.borrowed:
            return built.get(asset) or built.setdefault(asset, self.borrowed[asset].record(asset, home, {}))
        if asset not in built:
            calculation = CALCULATIONS.get(asset)
            if calculation is None or calculation.previous:
                raise UserError(f"{asset} can be built only by a run.")
            left_out = left_out_by(self.choices["models"])
            if asset in left_out:
                raise UserError(f"{asset} is not built for models={format_value(self.choices['models'])}.")
            parents = [name for name in calculation.signature.assets if name not in left_out]
            inputs = {name: [self.record(name, home, built)] for name in parents}
            run = Run(Ledger(home), "", self.snapshot, self.choices, simulated=self.simulated)
            built[asset] = calculation.build(asset, inputs, run)[0]
        return built[asset]

    def build(self, folder: Path) -> Built:
        built: dict[str, Record] = {}
        try:
            return {asset: self.record(asset, Home(folder), built) for asset in self.assets}
        except UserError as error:
            return str(error)


def build_all(home: Home, variations: Sequence[Variation], title: str, *, known: int = 0) -> list[Built]:
    """What they share is built once, and what was built before, even by a killed process, not at all.

    `known` of them are in the memo, and not worth starting a process for.
    """
    from joblib import Parallel, cpu_count, delayed

    with home.in_use():
        if on_cluster():
            _fill_the_memo(home, variations)
        # Shuffled, since neighbours would wait for each other's steps. Each process runs threads too.
        order = sorted(range(len(variations)), key=digest)
        new = 0 if on_cluster() else len(variations) - known
        processes = max(1, min(new, max(2, cpu_count() // 4)))
        workers = Parallel(
            processes, return_as="generator", initializer=end_with_parent, initargs=(lifeline(),)
        )
        jobs = workers(delayed(variations[at].build)(home.folder) for at in order)
        found = dict(
            zip(order, tqdm(jobs, title, len(order), leave=False, unit="build", disable=None), strict=True)
        )
    return [found[at] for at in range(len(variations))]


def variations_job(count: int) -> dg.JobDefinition:
    """At the module's top, where a cluster's workers can find it."""

    @dg.op(config_schema=str, out=dg.Out(dg.Nothing))
    def variation(context: dg.OpExecutionContext) -> None:
        Variation.model_validate_json(context.op_config).build(Home.open().folder)

    @dg.job(executor_def=executor())
    def variations() -> None:
        for number in range(count):
            variation.alias(f"variation_{number}")()

    return variations


def _fill_the_memo(home: Home, variations: Sequence[Variation]) -> None:
    job = dg.build_reconstructable_job(__name__, variations_job.__name__, (len(variations),))
    ops = {f"variation_{number}": {"config": one.model_dump_json()} for number, one in enumerate(variations)}
    dg.execute_job(
        job,
        home.instance,
        run_config={"ops": ops, "loggers": {"console": {"config": {"log_level": "ERROR"}}}},
    )
