"""From everyone now playing to his two estimates."""

from datetime import date

import polars as pl

from fairvalue_assets.current import schemas
from fairvalue_assets.current.blind import estimate_blind
from fairvalue_assets.features.enriched import enrich
from fairvalue_assets.features.own import with_own
from fairvalue_assets.features.playing import Matches, describe_players
from fairvalue_assets.features.schemas import EnrichedFeaturesSchema
from fairvalue_assets.models.assets import FITS, ROWS
from fairvalue_assets.models.registry import MODELS, by_preference
from fairvalue_assets.orchestration.decorators import snapshot_table
from fairvalue_assets.population.eligibility import Tables, now_playing
from fairvalue_assets.population.leagues import LEAGUE_NAMES
from fairvalue_assets.settings import PopulationSettings
from fairvalue_assets.store.records import Numbers


def _players(table: pl.DataFrame) -> Numbers:
    return {"players": table.height}


@snapshot_table(schemas.CurrentPlayersSchema, numbers=_players, group_name="population")
def current_players(
    tables: Tables, snapshot: date, population_settings: PopulationSettings, snapshot_window: pl.DataFrame
) -> pl.DataFrame:
    """One row per player who would be in the population if he were valued on the day of the snapshot."""
    last = (
        tables.raw_player_valuations.filter(pl.col("date") <= snapshot, pl.col("market_value_in_eur") > 0)
        .filter(pl.col("date") == pl.col("date").max().over("player_id"))
        .select("player_id", last_valued_on="date", last_value_eur="market_value_in_eur")
    )
    playing = now_playing(tables, snapshot, population_settings.min_minutes)
    return playing.rename({"valuation_date": "as_of"}).join(last, on="player_id", how="left")


@snapshot_table(EnrichedFeaturesSchema, group_name="features")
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


@snapshot_table(schemas.BlindSchema, reads=ROWS | FITS, group_name="models")
def blind_estimates(
    current_features: pl.DataFrame,
    served_models: pl.DataFrame,
    error_models: pl.DataFrame,
    **tables: pl.DataFrame,
) -> pl.DataFrame:
    """One row per player now playing: the default model's estimate, by a fit that saw no value of his."""
    if current_features.is_empty():
        return schemas.BlindSchema.no_rows()
    name = by_preference(served_models["model"], "known players")[0]
    served = served_models.filter(model=name)
    folds = tables[f"cv_models_{name}"].filter(algorithm=served["algorithm"].item())
    rows, fits = (
        MODELS[name].rows(tables[f"training_rows_{name}"]),
        pl.concat([folds, served], how="diagonal"),
    )
    estimates = estimate_blind(current_features, rows, fits, error_models.filter(model=name))
    return estimates.with_columns(blind_model=pl.lit(name))


@snapshot_table(schemas.CurrentEstimatesSchema, numbers=_players)
def current_estimates(
    current_players: pl.DataFrame,
    blind_estimates: pl.DataFrame,
    raw_players: pl.DataFrame,
    raw_clubs: pl.DataFrame,
) -> pl.DataFrame:
    """One row per player now playing, valued lately or not, with both estimates as of the snapshot."""
    return (
        current_players.join(blind_estimates, on="player_id")
        .with_columns(pl.lit(None, kind).alias(name) for name, kind in schemas.Tracked.dtypes().items())
        .join(raw_players.select("player_id", "name"), on="player_id")
        .join(raw_clubs.select("club_id", club="name"), on="club_id", how="left")
        .with_columns(league_name=pl.col("league").replace(LEAGUE_NAMES))
    )
