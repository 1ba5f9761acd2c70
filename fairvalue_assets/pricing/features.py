"""One row of features for each season studied: FBref's rates, then the context that the best model adds."""

import polars as pl

from fairvalue_assets.population.football import club_appearances, club_games
from fairvalue_assets.pricing.contracts import with_contract_years, with_days_injured
from fairvalue_assets.pricing.statistics import LEAGUES, SEASON

KEY = [SEASON, "player_id", "club_id"]
_CLUB = [SEASON, "club_id"]
_CUPS = {"champions_league_games": "CL", "europa_league_games": "EL"}
# The statistics that are also given for the previous season, and as the squad's average.
_HEADLINE = [
    *("goals_per90", "npxg_per90", "xag_per90", "sca_per90", "progressive_carries_per90"),
    *("progressive_passes_per90", "pass_percent", "touches_per90", "penalty_area_touches_per90"),
    *("points_per_match", "xg_plus_minus_per90"),
]
_FORM = ["points_per_game", "goal_difference_per_game", *_CUPS]
_LAGS = range(4)  # in seasons
_TOTALS = ["minutes", "goal_contributions", "champions_league_minutes"]
_PLAYED = [*_TOTALS, "club_goal_difference", "premier_league_share"]
_WINDOWS = {"last_90_days": (0, 90), "year_1": (0, 365), "year_2": (365, 730), "year_3": (730, 1095)}

CONTEXT = {
    **{f"previous_{name}": "His figure for the season before, if in the five leagues." for name in _HEADLINE},
    **{f"squad_{name}": "The squad's average, weighted by minutes." for name in [*_HEADLINE, "age"]},
    **{f"club_{name}_lag{lag}": f"The club's, {lag} seasons back." for name in _FORM for lag in _LAGS},
    "club_log_crowd": "The log of the club's best median home crowd in those four seasons.",
    **{
        f"{name}_{window}": f"In his club games from {start} to {end} days before the valuation."
        for name in _PLAYED
        for window, (start, end) in _WINDOWS.items()
    },
    "days_since_last_match": "Before the valuation.",
    "days_since_debut": "Since his first game in the release, up to three years.",
    "days_at_club": "Since his first game for this club, up to three years.",
}


def season_features(
    population: pl.DataFrame,
    statistics: pl.DataFrame,
    records: pl.DataFrame,
    appearances: pl.DataFrame,
    games: pl.DataFrame,
) -> pl.DataFrame:
    """Return the rows of `player_seasons`."""
    everyone = population.join(statistics.drop(SEASON), on="row_id")
    seasons = everyone.filter(pl.col("excluded").is_null())
    seasons = with_contract_years(seasons, records.filter(kind="contract"))
    seasons = with_days_injured(seasons, records.filter(kind="injury"))
    previous = _averages(everyone, [SEASON, "player_id"], _HEADLINE, "previous_")
    form = _club_form(games)
    return (
        _with_club_form(seasons, form)
        .join(previous.with_columns(pl.col(SEASON) + 1), on=[SEASON, "player_id"], how="left")
        .join(_averages(everyone, _CLUB, [*_HEADLINE, "age"], "squad_"), on=_CLUB, how="left")
        .join(_career(seasons, appearances, games, form), on="row_id", how="left")
        .with_columns(log_value=pl.col("market_value_eur").log())
        .drop("row_id", "valuation_date", "market_value_eur", "excluded")
    )


def _averages(rows: pl.DataFrame, by: list[str], names: list[str], prefix: str) -> pl.DataFrame:
    """Return the named statistics' means in each group, weighted by minutes."""
    return rows.group_by(by).agg(weighted(name, "minutes").alias(prefix + name) for name in names)


def weighted(name: str, weight: str) -> pl.Expr:
    """Return a weighted mean, summed as whole numbers so that the order of rows cannot change it."""
    millionths = (pl.col(name) * pl.col(weight) * 1e6).round().cast(pl.Int64)
    total_weight = (pl.col(weight) * pl.col(name).is_not_null()).sum()
    return (millionths.sum() / total_weight / 1e6).fill_nan(None)


def _club_form(games: pl.DataFrame) -> pl.DataFrame:
    """Return each club's results in each of its seasons in the five leagues, and its games in Europe."""
    sides = club_games(games).with_columns((pl.col("season") + 1).alias(SEASON))
    league = pl.col("competition_id").is_in(list(LEAGUES.values()))
    margin = (pl.col("goals_for") - pl.col("goals_against")).filter(league)
    return sides.group_by(_CLUB).agg(
        *((pl.col("competition_id") == code).sum().alias(name) for name, code in _CUPS.items()),
        points_per_game=(3 * (margin > 0) + (margin == 0)).mean(),
        goal_difference_per_game=margin.mean(),
        crowd=pl.col("attendance").filter(league, pl.col("at_home"), pl.col("attendance") > 0).median(),
    )


def _with_club_form(seasons: pl.DataFrame, form: pl.DataFrame) -> pl.DataFrame:
    for lag in _LAGS:
        renamed = form.rename({name: f"club_{name}_lag{lag}" for name in [*_FORM, "crowd"]})
        seasons = seasons.join(renamed.with_columns(pl.col(SEASON) + lag), on=_CLUB, how="left")
    crowds = [f"club_crowd_lag{lag}" for lag in _LAGS]  # the best of them, as grounds were shut in 2020-21
    return seasons.with_columns(club_log_crowd=pl.max_horizontal(crowds).log()).drop(crowds)


def _career(
    seasons: pl.DataFrame, appearances: pl.DataFrame, games: pl.DataFrame, form: pl.DataFrame
) -> pl.DataFrame:
    """Return what each player did in club games over the three years to his valuation date."""
    ago, minutes, competition = pl.col("ago"), pl.col("minutes_played"), pl.col("competition_id")
    horizon = max(end for _, end in _WINDOWS.values())
    game_seasons = games.select("game_id", (pl.col("season") + 1).alias(SEASON))
    played = (
        seasons.lazy()
        .select("row_id", "player_id", "club_id", "valuation_date")
        .join(club_appearances(appearances).lazy(), on="player_id")
        .with_columns(ago=(pl.col("valuation_date") - pl.col("date")).dt.total_days())
        .filter(ago.is_between(0, horizon, closed="left"))
        .join(game_seasons.lazy(), on="game_id", how="left")
        .join(form.lazy(), left_on=[SEASON, "player_club_id"], right_on=_CLUB, how="left")
        .select(
            "row_id",
            ago,
            minutes,
            "goal_difference_per_game",
            same_club=pl.col("player_club_id") == pl.col("club_id"),
            contributions=pl.col("goals") + pl.col("assists"),
            in_champions_league=competition == "CL",
            in_premier_league=competition == "GB1",
        )
        .collect()
    )
    career = played.group_by("row_id").agg(
        days_since_last_match=ago.min(),
        days_since_debut=ago.max(),
        days_at_club=pl.when("same_club").then(ago).max(),
    )
    for window, (start, end) in _WINDOWS.items():
        totals = (
            played.filter(ago.is_between(start, end, closed="left"))
            .group_by("row_id")
            .agg(
                minutes=minutes.sum(),
                goal_contributions=pl.sum("contributions"),
                champions_league_minutes=(minutes * pl.col("in_champions_league")).sum(),
                club_goal_difference=weighted("goal_difference_per_game", "minutes_played"),
                premier_league_share=weighted("in_premier_league", "minutes_played"),
            )
        )
        career = career.join(totals, on="row_id", how="left").with_columns(pl.col(_TOTALS).fill_null(0))
        career = career.rename({name: f"{name}_{window}" for name in _PLAYED})
    return career
