"""The pricing study: what does the Big Five market pay for? Without FBref tables, every table is empty."""

import dagster as dg
import polars as pl

from fairvalue_assets.contract import Table
from fairvalue_assets.orchestration.decorators import release_table, stage_settings
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.pricing import checks, hypotheses, plots, schemas, summaries
from fairvalue_assets.pricing.archive import BIG_FIVE
from fairvalue_assets.pricing.contracts import contracts_in_releases
from fairvalue_assets.pricing.dated import dated_features
from fairvalue_assets.pricing.features import season_features
from fairvalue_assets.pricing.leads import gaps, gaps_against_fees, rank_leads
from fairvalue_assets.pricing.matching import league_appearances, match_players
from fairvalue_assets.pricing.population import value_seasons
from fairvalue_assets.pricing.predictions import are_enough, predict_seasons, score_models
from fairvalue_assets.pricing.pruning import kept_features, pruning_log, study_rows
from fairvalue_assets.settings import PricingSettings
from fairvalue_assets.sources.leagues import settle_games
from fairvalue_assets.sources.tags import BLIND, DOOR

# The release decides whether these files count as simulated.
_FILES = ("big_five", "release")

fbref_files = dg.AssetSpec(
    "fbref_files", description="FBref's tables, in the folder that the home was given."
)
pricing_settings = stage_settings("pricing_settings", PricingSettings, release_table)


def _archived(run: Run, name: str, contract: type[Table]) -> pl.DataFrame:
    files = run.choices["big_five"]
    return BIG_FIVE.table(run.ledger.home, files, name) if files else contract.no_rows()


@release_table(schemas.FbrefPlayersSchema, origin="data", deps=[fbref_files], choices=_FILES)
def fbref_players(run: Run) -> pl.DataFrame:
    """One row per player, club and season in FBref's standard table: who he is, for matching alone."""
    return _archived(run, "players", schemas.FbrefPlayersSchema)


@release_table(
    schemas.FbrefStatisticsSchema,
    origin="data",
    deps=[fbref_files],
    choices=_FILES,
    checks=[checks.every_column_is_read, checks.every_row_is_read],
)
def fbref_statistics(run: Run) -> pl.DataFrame:
    """One row per player, club and season: FBref's statistics per 90, and his league's revenue."""
    return _archived(run, "statistics", schemas.FbrefStatisticsSchema)


@release_table(
    schemas.RecordsSchema, origin="data", deps=[fbref_files], choices=(*_FILES, "archived_releases")
)
def contracts_and_injuries(run: Run) -> pl.DataFrame:
    """One row per spell of injury, or per sighting of a contract in the files or in an archived release."""
    releases = run.choices["archived_releases"] if run.choices["big_five"] else []
    seen = contracts_in_releases(run.ledger.home, releases)
    return pl.concat([_archived(run, "records", schemas.RecordsSchema), *seen]).unique()


@release_table(
    schemas.MatchesSchema, numbers=summaries.of_matches, checks=[checks.regulars_are_matched], tags=DOOR
)
def player_matches(
    fbref_players: pl.DataFrame,
    raw_players: pl.DataFrame,
    raw_appearances: pl.DataFrame,
    raw_games: pl.DataFrame,
    raw_competitions: pl.DataFrame,
) -> pl.DataFrame:
    """One row per FBref row: its Transfermarkt player, or why it has none. Overrides correct it."""
    if fbref_players.is_empty():
        return schemas.MatchesSchema.no_rows()
    games = settle_games(raw_games, raw_competitions)
    return match_players(fbref_players, raw_players, league_appearances(raw_appearances, games))


@release_table(schemas.DatedFeaturesSchema)
def big_five_features(
    player_matches: pl.DataFrame,
    fbref_statistics: pl.DataFrame,
    contracts_and_injuries: pl.DataFrame,
    raw_games: pl.DataFrame,
    raw_competitions: pl.DataFrame,
) -> pl.DataFrame:
    """One row per player and day on which a season's figures or his injuries were known: for --features."""
    if player_matches.is_empty():
        return schemas.DatedFeaturesSchema.no_rows()
    injuries = contracts_and_injuries.filter(kind="injury")
    return dated_features(
        player_matches, fbref_statistics, injuries, settle_games(raw_games, raw_competitions)
    )


@release_table(
    schemas.SeasonPopulationSchema,
    numbers=summaries.of_population,
    checks=[checks.seasons_are_whole],
    tags=DOOR,
)
def season_population(
    player_matches: pl.DataFrame,
    fbref_statistics: pl.DataFrame,
    raw_players: pl.DataFrame,
    raw_player_valuations: pl.DataFrame,
    raw_games: pl.DataFrame,
    raw_competitions: pl.DataFrame,
    pricing_settings: PricingSettings,
) -> pl.DataFrame:
    """One row per FBref row: the market value that it is set against, or why it is left out."""
    if player_matches.is_empty():
        return schemas.SeasonPopulationSchema.no_rows()
    rows = fbref_statistics.join(
        player_matches.select("row_id", "player_id", "club_id", "method"), on="row_id"
    )
    games = settle_games(raw_games, raw_competitions)
    return value_seasons(rows, raw_players, raw_player_valuations, games, pricing_settings)


@release_table(schemas.PlayerSeasonsSchema)
def player_seasons(
    season_population: pl.DataFrame,
    fbref_statistics: pl.DataFrame,
    contracts_and_injuries: pl.DataFrame,
    raw_appearances: pl.DataFrame,
    raw_games: pl.DataFrame,
    raw_competitions: pl.DataFrame,
) -> pl.DataFrame:
    """One row per outfield player's season at a club: his features and his log value."""
    if season_population.is_empty():
        return schemas.PlayerSeasonsSchema.no_rows()
    return season_features(
        season_population,
        fbref_statistics,
        contracts_and_injuries,
        raw_appearances,
        settle_games(raw_games, raw_competitions),
    )


@release_table(
    schemas.PruningSchema,
    numbers=summaries.of_pruning,
    checks=[checks.rows_are_enough, checks.statistics_are_filled],
)
def vif_pruning(player_seasons: pl.DataFrame, pricing_settings: PricingSettings) -> pl.DataFrame:
    """One row per feature of the linear models: dropped or kept, on the training seasons alone, and why."""
    rows = study_rows(player_seasons, pricing_settings)
    return (
        pruning_log(rows, pricing_settings.vif_limit) if are_enough(rows) else schemas.PruningSchema.no_rows()
    )


@release_table(schemas.PredictionsSchema, tags=BLIND)
def season_predictions(
    player_seasons: pl.DataFrame, vif_pruning: pl.DataFrame, pricing_settings: PricingSettings
) -> pl.DataFrame:
    """One row per algorithm and season studied: a held-out estimate, with its 90% interval."""
    if vif_pruning.is_empty():
        return schemas.PredictionsSchema.no_rows()
    rows = study_rows(player_seasons, pricing_settings)
    return predict_seasons(rows, kept_features(vif_pruning), pricing_settings.seed)


@release_table(schemas.SeasonMetricsSchema, numbers=summaries.of_models, plot=plots.accuracy)
def season_model_metrics(
    season_predictions: pl.DataFrame,
    player_seasons: pl.DataFrame,
    vif_pruning: pl.DataFrame,
    pricing_settings: PricingSettings,
) -> pl.DataFrame:
    """One row per algorithm: its accuracy, and its intervals' coverage, on the test season."""
    if season_predictions.is_empty():
        return schemas.SeasonMetricsSchema.no_rows()
    rows = study_rows(player_seasons, pricing_settings)
    return score_models(season_predictions, rows, kept_features(vif_pruning))


@release_table(schemas.EffectsSchema, plot=plots.effects)
def market_effects(player_seasons: pl.DataFrame, pricing_settings: PricingSettings) -> pl.DataFrame:
    """One row per term of the explanatory model and of each hypothesis's, on the training seasons."""
    rows = study_rows(player_seasons, pricing_settings).filter("train")
    return hypotheses.with_percentages(
        schemas.EffectsSchema.of(hypotheses.market_effects(rows) if rows.height else [])
    )


@release_table(schemas.HypothesesSchema, numbers=summaries.of_hypotheses, plot=plots.hypotheses)
def hypothesis_tests(player_seasons: pl.DataFrame, pricing_settings: PricingSettings) -> pl.DataFrame:
    """One row per hypothesis, tested on the training seasons at Bonferroni's threshold."""
    rows = study_rows(player_seasons, pricing_settings).filter("train")
    return hypotheses.with_percentages(
        schemas.HypothesesSchema.of(hypotheses.run_hypotheses(rows) if rows.height else [])
    )


@release_table(schemas.RollingSchema, numbers=summaries.of_rolling, plot=plots.rolling)
def rolling_tests(player_seasons: pl.DataFrame, hypothesis_tests: pl.DataFrame) -> pl.DataFrame:
    """One row per season and hypothesis: whether the effect holds in that season alone."""
    return hypotheses.with_percentages(
        schemas.RollingSchema.of(hypotheses.season_by_season(player_seasons, hypothesis_tests))
    )


@release_table(schemas.FeeTestSchema, plot=plots.fees)
def fee_test(
    season_predictions: pl.DataFrame,
    player_seasons: pl.DataFrame,
    season_population: pl.DataFrame,
    raw_transfers: pl.DataFrame,
) -> pl.DataFrame:
    """One row per model and set of controls: does the gap predict fee over value in the next window?"""
    found = gaps(season_predictions, player_seasons, season_population)
    return schemas.FeeTestSchema.of(gaps_against_fees(found, raw_transfers) if found.height else [])


@release_table(schemas.ShortlistSchema)
def shortlist(
    season_predictions: pl.DataFrame,
    player_seasons: pl.DataFrame,
    season_population: pl.DataFrame,
    player_matches: pl.DataFrame,
) -> pl.DataFrame:
    """One row per player of the test season, ranked on gap over interval: leads to check, never prices."""
    return rank_leads(gaps(season_predictions, player_seasons, season_population), player_matches)
