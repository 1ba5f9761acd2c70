"""From everyone now playing to his two estimates."""

from datetime import date

import polars as pl

from fairvalue_assets.explanations.checks import contributions_add_up
from fairvalue_assets.features.enriched import enrich
from fairvalue_assets.features.own import with_own
from fairvalue_assets.features.playing import Matches, describe_players
from fairvalue_assets.features.schemas import EnrichedFeaturesSchema
from fairvalue_assets.features.since import describe_since, valuations_above_zero, with_earlier_values
from fairvalue_assets.league_names import LEAGUE_NAMES
from fairvalue_assets.models.catalogue.tracker import TRACKER
from fairvalue_assets.models.intervals import parts_of
from fairvalue_assets.models.per_model import PerModel
from fairvalue_assets.models.registry import MODELS, by_preference
from fairvalue_assets.orchestration.decorators import snapshot_table
from fairvalue_assets.orchestration.records import Numbers
from fairvalue_assets.population.eligibility import Tables, now_playing
from fairvalue_assets.settings import PopulationSettings, SeedSettings
from fairvalue_assets.sources.tags import BLIND
from fairvalue_assets.tracker import schemas, tracking
from fairvalue_assets.tracker.backtest import score_cuts
from fairvalue_assets.tracker.blind import BlindFits
from fairvalue_assets.tracker.rows import tracker_rows
from fairvalue_assets.tracker.sightings import find_last_sightings

_TODAY = pl.col("valuation_date").is_null()


def _players(table: pl.DataFrame) -> Numbers:
    return {"players": table.height}


@snapshot_table(schemas.CurrentPlayersSchema, numbers=_players)
def current_players(
    tables: Tables, snapshot: date, population_settings: PopulationSettings, snapshot_window: pl.DataFrame
) -> pl.DataFrame:
    """One row per player who would be in the population if he were valued on the day of the snapshot."""
    playing = now_playing(tables, snapshot, population_settings.min_minutes)
    valuations = valuations_above_zero(tables.raw_player_valuations)
    valued = with_earlier_values(playing.with_columns(as_of=snapshot, known_on=snapshot), valuations)
    return valued.select(*schemas.CurrentPlayersSchema.dtypes())


@snapshot_table(schemas.SightingsSchema, numbers=_players)
def last_sightings(
    raw_appearances: pl.DataFrame, raw_transfers: pl.DataFrame, snapshot: date, snapshot_window: pl.DataFrame
) -> pl.DataFrame:
    """One row per player with a club game or a transfer by the snapshot: where he was last seen."""
    return find_last_sightings(raw_appearances, raw_transfers, snapshot)


@snapshot_table(EnrichedFeaturesSchema)
def current_features(
    current_players: pl.DataFrame,
    matches: Matches,
    club_ratings: pl.DataFrame,
    own_features: pl.DataFrame,
    own_screening: pl.DataFrame,
) -> pl.DataFrame:
    """One row per player now playing, with the enriched model's features as of the snapshot."""
    if current_players.is_empty():
        return EnrichedFeaturesSchema.no_rows()
    players = current_players.select("player_id", "club_id", "league", valuation_date="as_of")
    ours = enrich(describe_players(players, matches), players, matches, club_ratings)
    return with_own(ours, players, own_features, own_screening)


@snapshot_table(schemas.BlindSchema, tags=BLIND)
def blind_estimates(
    current_features: pl.DataFrame,
    served_models: pl.DataFrame,
    error_models: pl.DataFrame,
    cv_models: PerModel,
    training_rows: PerModel,
) -> pl.DataFrame:
    """One row per player now playing: the default model's estimate, by a fit that saw no value of his."""
    if current_features.is_empty():
        return schemas.BlindSchema.no_rows()
    name = by_preference(served_models["model"], "known players")[0]
    parts = parts_of(MODELS[name].rows(training_rows[name]))
    fits = BlindFits(served_models.filter(model=name), cv_models[name], error_models, parts)
    return fits.estimate(current_features)


@snapshot_table(schemas.TrackerFeaturesSchema, model="tracker")
def tracker_features(
    current_players: pl.DataFrame,
    population: pl.DataFrame,
    earlier_populations: pl.DataFrame,
    raw_player_valuations: pl.DataFrame,
    matches: Matches,
    club_ratings: pl.DataFrame,
) -> pl.DataFrame:
    """One row per player and day that the tracker learns from, and one for each player now playing."""
    panel = pl.concat(
        table.select("player_id", "valuation_date") for table in (population, earlier_populations)
    )
    rows = tracker_rows(panel, current_players, valuations_above_zero(raw_player_valuations))
    if rows.is_empty():
        return schemas.TrackerFeaturesSchema.no_rows()
    return (
        describe_since(rows, matches, club_ratings)
        .rename({"date": "as_of"})
        .select(*schemas.TrackerFeaturesSchema.dtypes())
    )


@snapshot_table(schemas.TrackerModelsSchema, model="tracker", tags=BLIND)
def tracker_models(
    tracker_features: pl.DataFrame, snapshot: date, fold_settings: SeedSettings
) -> pl.DataFrame:
    """One row per half-year, and one for the snapshot: the slopes and the new trees of that day."""
    return schemas.TrackerModelsSchema.of(
        tracking.fit_updates(tracker_features, snapshot, fold_settings.seed)
    )


@snapshot_table(schemas.TrackerEstimatesSchema, model="tracker", tags=BLIND)
def tracker_estimates(
    tracker_features: pl.DataFrame, tracker_models: pl.DataFrame, fold_settings: SeedSettings
) -> pl.DataFrame:
    """One row per row of tracker_features after the first cut, by a tracker fitted before its day."""
    empty = schemas.TrackerEstimatesSchema.no_rows()
    if tracker_models.is_empty():
        return empty
    estimates = tracking.estimate(tracker_features, tracker_models, fold_settings.seed)
    named = estimates.rename({"valued_on": "valuation_date", "value_eur": "market_value_eur"})
    return pl.concat([empty, named], how="diagonal_relaxed").select(empty.columns)


def _latest_test(backtest: pl.DataFrame) -> Numbers:
    return backtest.select("rmse_ratio", "coverage_90").row(-1, named=True)


@snapshot_table(schemas.BacktestSchema, numbers=_latest_test, model="tracker", tags=BLIND)
def tracker_backtest(tracker_estimates: pl.DataFrame) -> pl.DataFrame:
    """One row per cut: the tracker of that day, and the last value carried forward, in the next half-year."""
    tested = tracker_estimates.filter("in_panel")
    return score_cuts(tested) if tested["on_the_day"].any() else schemas.BacktestSchema.no_rows()


@snapshot_table(schemas.TrackerShapSchema, checks=[contributions_add_up], model="tracker", tags=BLIND)
def tracker_shap(
    tracker_features: pl.DataFrame, tracker_models: pl.DataFrame, tracker_estimates: pl.DataFrame
) -> pl.DataFrame:
    """One row per player now playing and input: what it adds to the tracker's log estimate."""
    estimates = tracker_estimates.filter(_TODAY).select(
        "player_id", "predicted_log_value", model=pl.lit(TRACKER.name)
    )
    if estimates.is_empty():
        return schemas.TrackerShapSchema.no_rows()
    return tracking.explain(tracker_features.filter(pl.col("valued_on").is_null()), tracker_models).join(
        estimates, on="player_id"
    )


@snapshot_table(schemas.CurrentEstimatesSchema, numbers=_players)
def current_estimates(
    current_players: pl.DataFrame,
    blind_estimates: pl.DataFrame,
    tracker_estimates: pl.DataFrame,
    raw_players: pl.DataFrame,
    raw_clubs: pl.DataFrame,
) -> pl.DataFrame:
    """One row per player now playing, valued lately or not, with both estimates as of the snapshot."""
    return (
        current_players.join(blind_estimates, on="player_id")
        .join(
            tracker_estimates.filter(_TODAY).select("player_id", *schemas.Tracked.dtypes()),
            on="player_id",
            how="left",
        )
        .join(raw_players.select("player_id", "name"), on="player_id")
        .join(raw_clubs.select("club_id", club="name"), on="club_id", how="left")
        .with_columns(league_name=pl.col("league").replace(LEAGUE_NAMES))
    )
