"""What one snapshot's tables answer on their own. It imports no model or contract, so it is quick."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Self

import polars as pl

from fairvalue_assets.lineage.lookup import SHORT_RUN, non_default
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.serving.answers import Origin
from fairvalue_assets.serving.directory import PlayerDirectory


@dataclass
class StoredSnapshot:
    results: Results

    @classmethod
    def open(cls, ledger: Ledger, snapshot: date | None = None) -> Self:
        return cls(Results.open(ledger, "served_models", snapshot))

    @cached_property
    def directory(self) -> PlayerDirectory:
        return PlayerDirectory(self.results)

    @cached_property
    def origin(self) -> Origin:
        return self.origin_now()

    def origin_now(self) -> Origin:
        """Return what the answers rest on. Settings, files and the calendar move on while a server runs."""
        record = self.results.record
        return Origin(
            snapshot=record.snapshot,
            release=record.choices.get("release"),
            run=record.run_id[:SHORT_RUN],
            simulated=record.simulated,
            experiment=record.experiment,
            settings=non_default(self.results.choices),
            stale=self.results.stale_because("current_estimates", "prediction_intervals"),
            release_age=self.results.release.age_in_words(date.today()),
        )

    def with_caveats(self, table: pl.DataFrame) -> pl.DataFrame:
        """Return the table with columns that say whether it is simulated, and what it may be used for."""
        return table.with_columns(simulated=self.origin.simulated, use=pl.lit(self.origin.use))
