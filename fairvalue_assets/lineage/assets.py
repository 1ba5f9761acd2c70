"""The headline numbers of each snapshot, and of all of them side by side."""

from datetime import date

import polars as pl

from fairvalue_assets.lineage.alerts import the_headline_is_within_its_noise
from fairvalue_assets.lineage.lookup import format_settings, non_default
from fairvalue_assets.lineage.timeline import SummarySchema, across_snapshots, summarise
from fairvalue_assets.orchestration.decorators import release_table, snapshot_table
from fairvalue_assets.orchestration.records import Record
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.settings import PopulationSettings, PricingSettings, Settings

# Every setting but those that only the pricing study reads.
_STUDY_SETTINGS = [
    name for name in Settings.model_fields if name == "seed" or name not in PricingSettings.model_fields
]


@snapshot_table(SummarySchema, choices=_STUDY_SETTINGS, reviews=[the_headline_is_within_its_noise])
def snapshot_summary(
    snapshot: date,
    run: Run,
    release: pl.DataFrame,
    population_settings: PopulationSettings,
    model_metrics: pl.DataFrame,
    group_gaps: Record,
    fairness_metrics: pl.DataFrame,
    retraining_decision: pl.DataFrame,
) -> pl.DataFrame:
    """One row: this snapshot's error, gap and drift, and what they were measured on."""
    basis = {
        "snapshot": snapshot,
        "release": release["release_id"].item(),
        "settings": format_settings(non_default({name: run.choices[name] for name in _STUDY_SETTINGS}))
        or "defaults",
        **group_gaps.numbers,
        **population_settings.model_dump(),
    }
    return SummarySchema.of([basis | summarise(model_metrics, fairness_metrics, retraining_decision)])


@release_table(SummarySchema, plot=across_snapshots)
def snapshot_history(snapshot_summary: pl.DataFrame) -> pl.DataFrame:
    """One row per snapshot that has been built."""
    return SummarySchema.of(snapshot_summary.to_dicts())
