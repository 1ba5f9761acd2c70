"""From the raw tables to the modelled players."""

from datetime import date

import polars as pl

from fairvalue_assets.contract import SettingsSchema
from fairvalue_assets.orchestration.decorators import SETTINGS, release_table, settings_table, snapshot_table
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.population.checks import (
    every_citizenship_is_mapped,
    is_published_snapshot,
    league_rules_agree,
    matches_the_published_funnel,
)
from fairvalue_assets.population.eligibility import Tables, assess, count_funnel, select_eligible
from fairvalue_assets.population.people import groups_of, profiles_of
from fairvalue_assets.population.plots import funnel_by_group, players_by_tier
from fairvalue_assets.population.schemas import (
    AuditGroupsSchema,
    EligibilitySchema,
    FunnelSchema,
    PopulationSchema,
    ProfilesSchema,
)
from fairvalue_assets.settings import PopulationSettings
from fairvalue_assets.sources.tags import DOOR


@release_table(ProfilesSchema, tags=DOOR)
def player_profiles(raw_players: pl.DataFrame) -> pl.DataFrame:
    """One row per player, with only what a model may know of him."""
    return profiles_of(raw_players)


@release_table(AuditGroupsSchema, checks=[every_citizenship_is_mapped])
def audit_groups(raw_players: pl.DataFrame) -> pl.DataFrame:
    """One row per player, with his citizenship and group. No feature or model descends from it."""
    return groups_of(raw_players)


@snapshot_table(
    SettingsSchema, origin="setting", group_name=SETTINGS, choices=list(PopulationSettings.model_fields)
)
def population_settings(release: pl.DataFrame, snapshot: date, run: Run) -> pl.DataFrame:
    """One row for each of min_minutes and league_rule, with `auto` resolved."""
    chosen = {name: run.choices[name] for name in PopulationSettings.model_fields}
    if chosen["league_rule"] == "auto":
        chosen["league_rule"] = "recorded" if is_published_snapshot(release, snapshot) else "fixtures"
    return settings_table(chosen)


@snapshot_table(EligibilitySchema, checks=[league_rules_agree])
def eligibility(
    tables: Tables, snapshot: date, population_settings: PopulationSettings, snapshot_window: pl.DataFrame
) -> pl.DataFrame:
    """One row per player in the release, with the funnel step that excludes him, if any."""
    return assess(tables, snapshot, population_settings)


@snapshot_table(PopulationSchema, numbers=lambda table: {"players": table.height}, plot=players_by_tier)
def population(eligibility: pl.DataFrame) -> pl.DataFrame:
    """One row per modelled player, at his latest valuation in the year to the snapshot."""
    return select_eligible(eligibility)


@snapshot_table(
    FunnelSchema,
    numbers=lambda funnel: dict(funnel.select("step", "players").iter_rows()),
    plot=funnel_by_group,
    checks=[matches_the_published_funnel],
)
def population_funnel(
    eligibility: pl.DataFrame,
    audit_groups: pl.DataFrame,
    release: pl.DataFrame,
    snapshot: date,
    population_settings: PopulationSettings,
) -> pl.DataFrame:
    """One row per step from the whole release to the population, by group."""
    return count_funnel(eligibility, audit_groups)
