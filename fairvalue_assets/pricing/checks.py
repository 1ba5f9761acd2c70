"""Claims about the pricing study's tables, which warn when they fail."""

from collections import defaultdict

import polars as pl

from fairvalue_assets.orchestration.records import Verdict
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.pricing.archive import BIG_FIVE
from fairvalue_assets.pricing.losses import COLUMNS, ROWS, some
from fairvalue_assets.pricing.matching import OTHER_SEASON, REGULAR_MINUTES
from fairvalue_assets.pricing.population import PART_SEASON
from fairvalue_assets.pricing.predictions import FEWEST_TEST_ROWS, FEWEST_TRAINING_ROWS
from fairvalue_assets.pricing.pruning import study_rows
from fairvalue_assets.pricing.statistics import FEATURES, SEASON, season_label
from fairvalue_assets.settings import PricingSettings

_MOST_UNMATCHED = 0.01
_LEAGUE = [SEASON, "league"]


def every_column_is_read(statistics: pl.DataFrame, run: Run) -> Verdict | None:
    """No FBref file has a column that is unknown, ambiguous or wholly empty."""
    return _losses(run, COLUMNS)


def every_row_is_read(statistics: pl.DataFrame, run: Run) -> Verdict | None:
    """Every row of the FBref files has a player, and is joined to his rows in the other tables."""
    return _losses(run, ROWS)


def _losses(run: Run, kind: str) -> Verdict | None:
    home, files = run.ledger.home, run.choices["big_five"]
    if not (files and BIG_FIVE.holds(home, files, "losses")):
        return None
    return _verdict(BIG_FIVE.table(home, files, "losses").filter(kind=kind)["message"].to_list())


def regulars_are_matched(matches: pl.DataFrame, fbref_players: pl.DataFrame) -> Verdict:
    """In each league and season, the players with many minutes are found in the release."""
    leagues = (
        matches.join(fbref_players.select("row_id", "league"), on="row_id")
        .filter(pl.col("minutes") >= REGULAR_MINUTES)
        .group_by(_LEAGUE)
        .agg(
            rows=pl.len(),
            unmatched=pl.col("player_id").null_count(),
            is_other_season=(pl.col("method") == OTHER_SEASON).any(),
        )
        .filter(pl.col("unmatched") > _MOST_UNMATCHED * pl.col("rows"))
        .sort(_LEAGUE)
    )
    faults = []
    for (season, is_other_season), part in leagues.group_by(SEASON, "is_other_season", maintain_order=True):
        faults.append(
            f"{season_label(season)} ({', '.join(part['league'])}): {part['unmatched'].sum():,} of "
            f"{part['rows'].sum():,} rows of {REGULAR_MINUTES} minutes or more are unmatched, and left out."
        )
        if is_other_season:
            faults.append(
                "Their minutes are not the release's: they may be of another season, or of part of one."
            )
    return _verdict(faults)


def seasons_are_whole(population: pl.DataFrame) -> Verdict:
    seasons = ", ".join(map(season_label, population.filter(excluded=PART_SEASON)[SEASON].unique().sort()))
    return _verdict([f"Left out as a part season: {seasons}."] if seasons else [])


def rows_are_enough(log: pl.DataFrame, player_seasons: pl.DataFrame) -> Verdict:
    if log.height or player_seasons.is_empty():
        return Verdict(passed=True)
    needed = f"{FEWEST_TRAINING_ROWS} training rows and {FEWEST_TEST_ROWS} test rows"
    return Verdict(passed=False, message=f"No model or shortlist was built: they need {needed}.")


def statistics_are_filled(
    log: pl.DataFrame, player_seasons: pl.DataFrame, pricing_settings: PricingSettings
) -> Verdict | None:
    """Each statistic that the files hold has values in every league of the training and test seasons."""
    if player_seasons.is_empty():
        return None
    counts = study_rows(player_seasons, pricing_settings).group_by(_LEAGUE).agg(pl.col(FEATURES).count())
    features_by_place = defaultdict(list)
    for feature in FEATURES:
        place = _where_empty(counts, feature) if player_seasons[feature].count() else ""
        if place:
            features_by_place[place].append(feature)
    return _verdict(
        [
            f"{len(names)} statistic(s) are empty in {place}: {some(names)}."
            for place, names in features_by_place.items()
        ]
    )


def _where_empty(counts: pl.DataFrame, feature: str) -> str:
    """Return the seasons in which the feature's count is zero, naming the leagues unless it is in all."""
    places = []
    for (season,), leagues in counts.sort(_LEAGUE).group_by(SEASON, maintain_order=True):
        empty = leagues.filter(pl.col(feature) == 0)["league"]
        if len(empty) == leagues.height:
            places.append(season_label(season))
        elif len(empty):
            places.append(f"{season_label(season)} ({', '.join(empty)})")
    return ", ".join(places)


def _verdict(faults: list[str]) -> Verdict:
    return Verdict(passed=not faults, message=" ".join(faults))
