"""Claims about the pricing study's tables, which warn when they fail."""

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
            lost=pl.col("player_id").null_count(),
            wrong=(pl.col("method") == OTHER_SEASON).any(),
        )
        .filter(pl.col("lost") > _MOST_UNMATCHED * pl.col("rows"))
        .sort(_LEAGUE)
    )
    cause = " Their minutes are not the release's: they may be of another season, or of part of one."
    return _verdict(
        [
            f"{season_label(season)} ({', '.join(part['league'])}): {part['lost'].sum():,} of "
            f"{part['rows'].sum():,} rows of {REGULAR_MINUTES} minutes or more are unmatched, and left out."
            + cause
            * wrong
            for (season, wrong), part in leagues.group_by(SEASON, "wrong", maintain_order=True)
        ]
    )


def seasons_are_whole(population: pl.DataFrame) -> Verdict:
    seasons = ", ".join(map(season_label, population.filter(excluded=PART_SEASON)[SEASON].unique().sort()))
    return Verdict(passed=not seasons, message=seasons and f"Left out as a part season: {seasons}.")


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
    places: dict[str, list[str]] = {}
    for feature in (name for name in FEATURES if player_seasons[name].count()):
        empty = counts.select(*_LEAGUE, empty=pl.col(feature) == 0).sort(_LEAGUE)
        seasons = [
            season_label(season)
            + ("" if part["empty"].all() else f" ({', '.join(part.filter('empty')['league'])})")
            for (season,), part in empty.group_by(SEASON, maintain_order=True)
            if part["empty"].any()
        ]
        if seasons:
            places.setdefault(", ".join(seasons), []).append(feature)
    return _verdict(
        [f"{len(names)} statistic(s) are empty in {where}: {some(names)}." for where, names in places.items()]
    )


def _verdict(faults: list[str]) -> Verdict:
    return Verdict(passed=not faults, message=" ".join(faults))
