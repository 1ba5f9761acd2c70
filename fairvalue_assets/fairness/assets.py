"""Where held-out predictions meet the players' groups."""

from datetime import date
from typing import Any

import dagster as dg
import polars as pl

from fairvalue_assets.fairness import plots
from fairvalue_assets.fairness.adjusted import published_proxies
from fairvalue_assets.fairness.attachment import CONTROLS, archived_groups
from fairvalue_assets.fairness.audit import AuditTables, audit
from fairvalue_assets.fairness.controls import looks_ahead
from fairvalue_assets.fairness.coverage import coverage_by_group, groups_are_covered_alike
from fairvalue_assets.fairness.decomposition import decompose_gaps
from fairvalue_assets.fairness.estimates import list_estimates
from fairvalue_assets.fairness.gaps import POOLED, WITHIN, HeldOutPredictions, held_out_by_model, measure_gaps
from fairvalue_assets.fairness.groupings import ORIGIN, every_grouping
from fairvalue_assets.fairness.headline import evidence, finding, leading, premiums_by_origin
from fairvalue_assets.fairness.limits import Study, list_limits
from fairvalue_assets.fairness.measures import SIGNED_GAP
from fairvalue_assets.fairness.outcomes import FollowUpTables, compare_outcomes, follow_up
from fairvalue_assets.fairness.schemas import (
    DecompositionSchema,
    EstimatesSchema,
    FairnessSchema,
    GapsSchema,
    LimitsSchema,
    OutcomesSchema,
    OwnControlsSchema,
    OwnCoverageSchema,
    OwnGroupsSchema,
    ProxiesSchema,
)
from fairvalue_assets.fairness.valuations import VALUATION, People, describe_valuations
from fairvalue_assets.fairness.verdict import outcome_verdict
from fairvalue_assets.features.own import own_columns
from fairvalue_assets.formatting import interval_numbers
from fairvalue_assets.models.per_model import PerModel, rows_by_model
from fairvalue_assets.models.registry import MODELS, by_preference
from fairvalue_assets.models.rows import CURRENT
from fairvalue_assets.orchestration.decorators import release_table, snapshot_table, stage_settings
from fairvalue_assets.orchestration.records import Numbers, Verdict
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.settings import FairnessSettings, GapSettings
from fairvalue_assets.sources.reader import column_name
from fairvalue_assets.threads import side_by_side

fairness_settings = stage_settings("fairness_settings", FairnessSettings)
gap_settings = stage_settings("gap_settings", GapSettings)  # which a new bootstrap size leaves alone
groups_file = dg.AssetSpec(
    "groups_file", description="The user's groupings, in the file that the home was given."
)
controls_files = dg.AssetSpec(
    "controls_files", description="The user's controls, in the files that the home was given."
)


def its_players_are_in_the_release(groups: pl.DataFrame, player_profiles: pl.DataFrame) -> Verdict | None:
    if groups.is_empty():
        return None
    known = groups["player_id"].unique().is_in(player_profiles["player_id"].implode())
    message = f"{known.sum():,} of the {len(known):,} players in the file are in the release."
    return Verdict(passed=2 * known.sum() > len(known), message=message)


@release_table(
    OwnGroupsSchema,
    origin="data",
    deps=[groups_file],
    choices=["groups"],
    checks=[its_players_are_in_the_release],
)
def own_groups(run: Run, player_profiles: pl.DataFrame) -> pl.DataFrame:
    """One row per player and grouping of `run --groups`. No feature or model descends from it."""
    given = run.choices["groups"]
    return archived_groups(run.ledger.home, given) if given else OwnGroupsSchema.no_rows()


@release_table(
    OwnControlsSchema,
    origin="data",
    deps=[controls_files],
    choices=["controls"],
    checks=[its_players_are_in_the_release],
)
def own_controls(run: Run, player_profiles: pl.DataFrame) -> pl.DataFrame:
    """One row per cell of `run --controls`. No feature or model descends from it."""
    given = run.choices["controls"]
    return CONTROLS.table(run.ledger.home, given, "controls") if given else OwnControlsSchema.no_rows()


def _dated_if_pooled(table: pl.DataFrame, own: pl.DataFrame, name_column: str) -> Verdict | None:
    if own.is_empty() or POOLED not in table["scope"]:
        return None
    warning = looks_ahead(own, name_column)
    return Verdict(passed=not warning, message=warning or "")


def no_grouping_looks_ahead(gaps: pl.DataFrame, own_groups: pl.DataFrame) -> Verdict | None:
    return _dated_if_pooled(gaps, own_groups, "grouping")


def no_control_looks_ahead(parts: pl.DataFrame, own_controls: pl.DataFrame) -> Verdict | None:
    return _dated_if_pooled(parts, own_controls, "block")


def _leading_gaps(gaps: pl.DataFrame) -> pl.DataFrame:
    rows = gaps.filter(**leading(gaps), measure="adjusted_premium", stratum="all").drop_nulls("estimate")
    return rows.drop("scope", "within", "stratum", "measure", "reference_players", "valuations").sort(
        pl.col("grouping") != ORIGIN.name, maintain_order=True
    )


def _premiums(gaps: pl.DataFrame) -> Numbers:
    lead = leading(gaps)
    rows = premiums_by_origin(gaps).filter(
        model=lead["model"], within=lead["within"], reference=ORIGIN.reference
    )
    numbers: dict[str, Any] = {"finding": finding(gaps), "evidence": " ".join(evidence(gaps))}
    for row in rows.sort("scope", descending=True, maintain_order=True).to_dicts():
        prefix = "pooled_premium" if row["scope"] == "pooled" else "premium"
        numbers |= interval_numbers(f"{prefix}_{column_name(row['group'])}", row)
    return numbers


@snapshot_table(
    GapsSchema,
    numbers=_premiums,
    plot=plots.groups_and_years,
    preview=_leading_gaps,
    checks=[no_grouping_looks_ahead],
)
def group_gaps(
    oof_predictions: pl.DataFrame,
    panel_residuals: pl.DataFrame,
    people: People,
    own_groups: pl.DataFrame,
    gap_settings: GapSettings,
    training_rows: PerModel,
) -> pl.DataFrame:
    """One row per pair of groups, model, measure, scope and stratum: how far one is valued higher."""
    held_out = held_out_by_model(oof_predictions, panel_residuals, training_rows, describe_valuations(people))
    groupings, fewest = every_grouping(own_groups), gap_settings.min_group_size
    return pl.concat(
        [GapsSchema.no_rows(), *side_by_side(lambda one: measure_gaps(one, groupings, fewest), held_out)]
    )


def _of_origin(parts: pl.DataFrame) -> pl.DataFrame:
    return parts.filter(grouping=ORIGIN.name, within="league")


def _parts_by_origin(parts: pl.DataFrame) -> Numbers:
    numbers = {}
    for row in _of_origin(parts).to_dicts():
        prefix = "pooled_" if row["scope"] == POOLED else ""
        numbers[f"{prefix}{row['part']}_{column_name(row['group'])}"] = row["estimate"]
    return numbers


@snapshot_table(
    DecompositionSchema,
    numbers=_parts_by_origin,
    plot=plots.waterfall,
    preview=_of_origin,
    checks=[no_control_looks_ahead],
)
def gap_decomposition(
    oof_predictions: pl.DataFrame,
    panel_residuals: pl.DataFrame,
    training_rows: PerModel,
    people: People,
    own_groups: pl.DataFrame,
    own_controls: pl.DataFrame,
    gap_settings: GapSettings,
) -> pl.DataFrame:
    """One row per group, scope and part of its gap: raw, the record, each file of controls, unexplained."""
    audited = [model for model in by_preference(training_rows, "known players") if MODELS[model].audited]
    best_informed = {model: training_rows[model] for model in audited[:1]}
    scopes = held_out_by_model(oof_predictions, panel_residuals, best_informed, describe_valuations(people))
    groupings, fewest = every_grouping(own_groups), gap_settings.min_group_size

    def decompose(held_out: HeldOutPredictions) -> pl.DataFrame:
        return decompose_gaps(held_out.with_controls(own_controls), groupings, fewest, list(WITHIN))

    return pl.concat([DecompositionSchema.no_rows(), *side_by_side(decompose, scopes)])


def _by_origin(tests: pl.DataFrame) -> Numbers:
    rows = tests.filter(grouping=ORIGIN.name, reference=ORIGIN.reference).to_dicts()
    estimates = {f"{row['outcome']}_{column_name(row['group'])}": row["estimate"] for row in rows}
    return {"outcome_finding": outcome_verdict(tests), **estimates}


@snapshot_table(
    OutcomesSchema,
    numbers=_by_origin,
    plot=plots.outcomes_by_origin,
    preview=lambda tests: tests.filter(grouping=ORIGIN.name),
)
def outcome_tests(
    people: People,
    later: FollowUpTables,
    own_groups: pl.DataFrame,
    snapshot: date,
    gap_settings: GapSettings,
) -> pl.DataFrame:
    """One row per pair of groups and outcome: the next year, at equal value, age, minutes and league."""
    followed = follow_up(describe_valuations(people), later, snapshot)
    return compare_outcomes(followed, every_grouping(own_groups), gap_settings.min_group_size)


@snapshot_table(ProxiesSchema)
def group_proxies(
    population: pl.DataFrame, audit_groups: pl.DataFrame, training_rows: PerModel
) -> pl.DataFrame:
    """One row per audited player and model: how far that model's features give his published group away."""
    groups = population.select("player_id", "league").join(audit_groups, on="player_id")
    parts = [ProxiesSchema.no_rows()]
    for model, rows in rows_by_model(training_rows).items():
        players = (
            rows.table.filter(CURRENT)
            .drop("league", strict=False)
            .join(groups, on="player_id")
            .sort("player_id")
        )
        if MODELS[model].audited and (found := published_proxies(players, [*rows.features])) is not None:
            parts.append(found.with_columns(model=pl.lit(model)))
    return pl.concat(parts, how="diagonal")


@snapshot_table(OwnCoverageSchema, checks=[groups_are_covered_alike])
def own_coverage(
    enriched_features: pl.DataFrame,
    people: People,
    own_groups: pl.DataFrame,
    gap_settings: GapSettings,
) -> pl.DataFrame:
    """One row per own feature and group, with `all` for everyone: how many of its players have a figure."""
    if not own_columns(enriched_features.columns):
        return OwnCoverageSchema.no_rows()
    valuations = describe_valuations(people).join(people.population, on=VALUATION, how="semi")
    return coverage_by_group(enriched_features, valuations, every_grouping(own_groups))


def _signed_gaps(metrics: pl.DataFrame) -> Numbers:
    numbers: dict[str, Any] = {}
    for row in metrics.filter("selected", metric=SIGNED_GAP, stratum="all").to_dicts():
        numbers |= interval_numbers(f"signed_gap_{row['model']}", row)
    return numbers


@snapshot_table(
    FairnessSchema,
    numbers=_signed_gaps,
    plot=plots.gaps_by_league,
    preview=lambda rows: rows.filter(
        "selected", pl.col("metric").is_in([SIGNED_GAP, "adjusted_premium"]), stratum="all"
    ),
)
def fairness_metrics(tables: AuditTables, fairness_settings: FairnessSettings) -> pl.DataFrame:
    """The published audit: one row per model, algorithm, measure and stratum, non-UEFA against UEFA."""
    return audit(tables, fairness_settings)


@snapshot_table(EstimatesSchema, preview=lambda players: players.sort("market_value_eur", descending=True))
def player_estimates(
    oof_predictions: pl.DataFrame,
    prediction_intervals: pl.DataFrame,
    population: pl.DataFrame,
    audit_groups: pl.DataFrame,
    raw_players: pl.DataFrame,
    raw_clubs: pl.DataFrame,
) -> pl.DataFrame:
    """One row per modelled player, with his held-out estimate. Not for any decision about a person."""
    players = (
        population.join(audit_groups, on="player_id")
        .join(raw_players.select("player_id", "name"), on="player_id")
        .join(raw_clubs.select("club_id", club="name"), on="club_id", how="left")
    )
    return list_estimates(oof_predictions, prediction_intervals, players).select(*EstimatesSchema.dtypes())


@snapshot_table(LimitsSchema)
def study_limits(study: Study) -> pl.DataFrame:
    """One row per limit of the study, with the figure that shows it in this snapshot."""
    return list_limits(study)
