"""The headline numbers of each snapshot and of all of them, and what happened from each to the next."""

from datetime import date

import polars as pl

from fairvalue_assets.lineage.alerts import the_headline_is_within_its_noise
from fairvalue_assets.lineage.digest import of_newest_snapshot, scores_in_words, turnover_in_words
from fairvalue_assets.lineage.forecasts import ScoresSchema, score_forecasts
from fairvalue_assets.lineage.lookup import format_settings, non_default
from fairvalue_assets.lineage.timeline import SummarySchema, across_snapshots, newest_results, summarise
from fairvalue_assets.lineage.turnover import ChangesSchema, list_changes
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


@release_table(SummarySchema, plot=across_snapshots, preview=newest_results)
def snapshot_history(snapshot_summary: pl.DataFrame) -> pl.DataFrame:
    """One row per snapshot that has been built."""
    return SummarySchema.of(snapshot_summary.to_dicts())


@release_table(
    ChangesSchema,
    numbers=of_newest_snapshot(turnover_in_words),
    preview=lambda changes: changes.sort("snapshot", "market_value_eur", descending=True),
)
def population_changes(
    eligibility: pl.DataFrame, population_settings: pl.DataFrame, raw_players: pl.DataFrame
) -> pl.DataFrame:
    """One row per built snapshot and player who has entered or left the population since the one before."""
    return list_changes(eligibility, population_settings, raw_players.select("player_id", "name"))


@release_table(
    ScoresSchema,
    numbers=of_newest_snapshot(scores_in_words),
    preview=lambda scores: scores.reverse(),
    as_issued=["current_estimates"],
)
def forecast_scores(current_estimates: pl.DataFrame, raw_player_valuations: pl.DataFrame) -> pl.DataFrame:
    """One row per built snapshot but the first: how the tracker's forecasts of the one before have fared."""
    return ScoresSchema.of(score_forecasts(current_estimates, raw_player_valuations))
