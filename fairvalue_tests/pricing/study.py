"""The pricing steps without Dagster: each table is computed when it is first asked for."""

import inspect

from fairvalue_assets.definitions import CALCULATIONS
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.pricing.archive import BIG_FIVE
from fairvalue_assets.settings import PricingSettings
from fairvalue_assets.sources.archive import take_release


class Study(dict):
    def __init__(self, run, given):
        super().__init__(given)
        self.run, self.given = run, given

    @classmethod
    def of(cls, home, source, big_five):
        release = take_release(home, str(source))
        files = big_five and BIG_FIVE.take(home, big_five)
        run = Run(Ledger(home), "", None, {"big_five": files, "archived_releases": [release.id]})
        raw = {f"raw_{name}": home.objects.table(version) for name, version in release.tables.items()}
        return cls(run, raw | {"pricing_settings": PricingSettings()})

    def but(self, **tables):
        """The same study, with these tables in place of its own."""
        return Study(self.run, self.given | tables)

    def verdict(self, name, check):
        [claim] = [found for found in CALCULATIONS[name].checks if found.__name__ == check]
        others = [*inspect.signature(claim).parameters][1:]
        return claim(self[name], *(self.run if other == "run" else self[other] for other in others))

    def __missing__(self, name):
        step = CALCULATIONS[name]
        arguments = {parameter: self[asset] for parameter, asset in step.signature.reads.items()}
        run = {"run": self.run} if "run" in step.signature.annotations else {}
        self[name] = step.contract.conform(step.function(**arguments, **run))
        return self[name]
