"""From the population to what the models may know."""

from datetime import date

import dagster as dg
import polars as pl

from fairvalue_assets.features.attachment import FEATURES
from fairvalue_assets.features.earlier import (
    describe_earlier,
    earlier_dates,
    earlier_valuations,
    no_earlier_snapshot_is_lost_to_damage,
)
from fairvalue_assets.features.enriched import enrich
from fairvalue_assets.features.enriched_schemas import ClubRatingsSchema, EarlierPopulationsSchema
from fairvalue_assets.features.folds import assign_folds
from fairvalue_assets.features.own import with_own
from fairvalue_assets.features.own_schemas import OwnFeaturesSchema, ScreeningSchema
from fairvalue_assets.features.playing import Matches, describe_players
from fairvalue_assets.features.ratings import rate_clubs
from fairvalue_assets.features.schemas import (
    EarlierFeaturesSchema,
    EnrichedFeaturesSchema,
    FoldsSchema,
    PlayerFeaturesSchema,
)
from fairvalue_assets.features.screening import FEWEST_PLAYERS, Valuations, screen
from fairvalue_assets.features.squads import add_reputation
from fairvalue_assets.orchestration.decorators import release_table, snapshot_table, stage_settings
from fairvalue_assets.orchestration.records import Verdict
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.population.eligibility import Tables
from fairvalue_assets.settings import (
    HistorySettings,
    ModelSettings,
    PopulationSettings,
    SeedSettings,
    WindowSettings,
)
from fairvalue_assets.sources.tags import DOOR

fold_settings = stage_settings("fold_settings", SeedSettings)
model_settings = stage_settings("model_settings", ModelSettings)
history_settings = stage_settings("history_settings", HistorySettings)
features_file = dg.AssetSpec(
    "features_file", description="The user's dated features, in the file that the home was given."
)


@snapshot_table(PlayerFeaturesSchema)
def player_features(population: pl.DataFrame, matches: Matches) -> pl.DataFrame:
    """One row per modelled player, with the published features as of his valuation date."""
    return describe_players(population, matches)


@snapshot_table(FoldsSchema)
def fold_assignments(population: pl.DataFrame, fold_settings: SeedSettings) -> pl.DataFrame:
    """One row per modelled player, with the fold that holds him out. Stratified on tier alone."""
    return assign_folds(population, fold_settings.seed)


@release_table(ClubRatingsSchema)
def club_ratings(
    raw_games: pl.DataFrame,
    raw_competitions: pl.DataFrame,
    raw_appearances: pl.DataFrame,
    player_profiles: pl.DataFrame,
) -> pl.DataFrame:
    """One row per club and game, with its rating and reputation from the games up to that one."""
    return add_reputation(rate_clubs(raw_games, raw_competitions), raw_appearances, player_profiles)


# The release decides whether the file counts as simulated.
@release_table(OwnFeaturesSchema, origin="data", deps=[features_file], choices=["features", "release"])
def own_features(run: Run) -> pl.DataFrame:
    """One row per player and day of `run --features`, with the figures that became known on it."""
    given = run.choices["features"]
    return FEATURES.table(run.ledger.home, given, "features") if given else OwnFeaturesSchema.no_rows()


def every_column_is_used(screening: pl.DataFrame, own_features: pl.DataFrame) -> Verdict | None:
    if own_features.is_empty():
        return None
    if screening.is_empty():
        return Verdict(
            passed=False, message="Only the enriched model takes own features, and it is not built."
        )
    unused = screening.filter(~pl.col("used"))["feature"]
    if unused.is_empty():
        return Verdict(passed=True)
    message = (
        f"{len(unused)} of {screening.height} own features are left out ({', '.join(unused[:5])}). Each must "
        f"vary, and cover {FEWEST_PLAYERS} players by Transfermarkt's id on or before their valuation dates."
    )
    return Verdict(passed=False, message=message)


# Tagged DOOR, as player_profiles is: it reads who the players are, and passes none of that on.
@snapshot_table(ScreeningSchema, checks=[every_column_is_used], group_name="population", tags=DOOR)
def own_screening(
    own_features: pl.DataFrame,
    player_features: pl.DataFrame,
    population: pl.DataFrame,
    earlier_populations: pl.DataFrame,
    matches: Matches,
    club_ratings: pl.DataFrame,
    raw_players: pl.DataFrame,
    model_settings: ModelSettings,
) -> pl.DataFrame:
    """One row per own feature. A column or file that hides demographics, or the value, stops the run."""
    if own_features.is_empty() or "enriched" not in model_settings.models or population.is_empty():
        return ScreeningSchema.no_rows()
    built_in = enrich(player_features, population, matches, club_ratings)
    valuations = Valuations.of(built_in, population, earlier_populations, raw_players)
    return ScreeningSchema.of(screen(own_features, valuations))


@snapshot_table(EnrichedFeaturesSchema, on_demand=True)
def enriched_features(
    player_features: pl.DataFrame,
    population: pl.DataFrame,
    matches: Matches,
    club_ratings: pl.DataFrame,
    own_features: pl.DataFrame,
    own_screening: pl.DataFrame,
) -> pl.DataFrame:
    """One row per modelled player, with the enriched model's features as of his valuation date."""
    if population.is_empty():
        return EnrichedFeaturesSchema.no_rows()
    built_in = enrich(player_features, population, matches, club_ratings)
    return with_own(built_in, population, own_features, own_screening)


@snapshot_table(
    EarlierPopulationsSchema,
    numbers=lambda table: {"rows": table.height},
    checks=[no_earlier_snapshot_is_lost_to_damage],
    on_demand=True,
)
def earlier_populations(
    tables: Tables,
    population: pl.DataFrame,
    release_health: pl.DataFrame,
    snapshot: date,
    population_settings: PopulationSettings,
    history_settings: HistorySettings,
    window_settings: WindowSettings,
) -> pl.DataFrame:
    """One row per earlier valuation that enriched and the tracker learn from, under the `fixtures` rule."""
    days = earlier_dates(
        snapshot,
        history_settings.earlier_snapshots,
        release_health,
        accept_damage=window_settings.accept_damage,
    )
    if not days:
        return EarlierPopulationsSchema.no_rows()
    return earlier_valuations(tables, days, population_settings.min_minutes, population)


@snapshot_table(EarlierFeaturesSchema, on_demand=True)
def earlier_features(
    earlier_populations: pl.DataFrame,
    matches: Matches,
    club_ratings: pl.DataFrame,
    own_features: pl.DataFrame,
    own_screening: pl.DataFrame,
) -> pl.DataFrame:
    """One row per earlier valuation, with the enriched model's features as of its date."""
    if earlier_populations.is_empty():
        return EarlierFeaturesSchema.no_rows()
    published = describe_earlier(earlier_populations, matches)
    built_in = enrich(published, earlier_populations, matches, club_ratings)
    return with_own(built_in, earlier_populations, own_features, own_screening)
