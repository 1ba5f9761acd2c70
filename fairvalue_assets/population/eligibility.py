"""The funnel from every player in a release to the modelled population."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import polars as pl

from fairvalue_assets.population.clubs import Seasons, club_at_valuation, ends_of_chains, league_at_valuation
from fairvalue_assets.population.football import (
    STEPS,
    YEAR,
    age_on,
    tier_of,
    window_appearances,
    within,
)
from fairvalue_assets.settings import PopulationSettings
from fairvalue_assets.sources.leagues import league_games, record_starts

_AGES = (15, 45)


@dataclass(frozen=True)
class Tables:
    """What a population is drawn from. None of it is demographic."""

    player_profiles: pl.DataFrame
    raw_player_valuations: pl.DataFrame
    raw_appearances: pl.DataFrame
    raw_games: pl.DataFrame
    raw_transfers: pl.DataFrame
    raw_competitions: pl.DataFrame

    @cached_property
    def seasons(self) -> Seasons:
        return Seasons.of(league_games(self.raw_games, self.raw_competitions))

    @cached_property
    def record_starts(self) -> pl.DataFrame:
        return record_starts(self.raw_appearances, self.raw_competitions)

    @cached_property
    def moves(self) -> pl.DataFrame:
        return ends_of_chains(self.raw_transfers)


def assess(tables: Tables, snapshot: date, settings: PopulationSettings) -> pl.DataFrame:
    """One row a player, with the first step that he fails and why."""
    placed = place(tables, snapshot, settings.league_rule)
    tests = [
        ("valued", pl.col("valuation_date").is_not_null(), "no valuation in the year to the snapshot"),
        *_tests_of_playing(tables, snapshot, settings.min_minutes),
        ("eligible", pl.col("market_value_eur") > 0, "a market value of zero"),
    ]
    return _with_minutes(placed, tables).select(
        *placed.columns,
        "minutes",
        excluded_at=pl.coalesce(_unless(passes, step) for step, passes, _ in tests),
        reason=pl.coalesce(_unless(passes, reason) for _, passes, reason in tests),
    )


def now_playing(tables: Tables, snapshot: date, min_minutes: int) -> pl.DataFrame:
    """Those who would be eligible if they were valued on the day of the snapshot."""
    placed = _by_fixtures(
        tables.player_profiles.select("player_id", valuation_date=snapshot), tables, snapshot
    )
    tests = (passes for _, passes, _ in _tests_of_playing(tables, snapshot, min_minutes))
    return _with_minutes(placed, tables).filter(*tests).select(placed.columns).sort("player_id")


def _tests_of_playing(tables: Tables, snapshot: date, min_minutes: int) -> list[tuple[str, pl.Expr, str]]:
    in_covered_league = pl.col("league").is_in(covered_leagues(tables, snapshot))
    return [
        ("in_covered_league", in_covered_league, "not at a club in a covered league on his valuation date"),
        ("eligible", pl.col("minutes") >= min_minutes, f"under {min_minutes} club minutes"),
        ("eligible", age_on(pl.col("valuation_date")).is_between(*_AGES), "age unknown or outside 15 to 45"),
    ]


def _with_minutes(placed: pl.DataFrame, tables: Tables) -> pl.DataFrame:
    played = window_appearances(placed.select("player_id", "valuation_date"), tables.raw_appearances)
    minutes = played.group_by("player_id").agg(minutes=pl.col("minutes_played").sum())
    return tables.player_profiles.join(placed, on="player_id", how="left").join(
        minutes, on="player_id", how="left"
    )


def place(tables: Tables, snapshot: date, league_rule: str) -> pl.DataFrame:
    """Each player's latest valuation in the year to the snapshot, with his club and league under the rule."""
    recorded = (
        tables.raw_player_valuations.filter(within(YEAR, pl.lit(snapshot)))
        .filter(pl.col("date") == pl.col("date").max().over("player_id"))
        .select(
            "player_id",
            valuation_date="date",
            market_value_eur="market_value_in_eur",
            club_id="current_club_id",
            league="player_club_domestic_competition_id",
        )
    )
    if league_rule == "recorded":
        return recorded
    return _by_fixtures(recorded.drop("club_id", "league"), tables, snapshot)


def _by_fixtures(valued: pl.DataFrame, tables: Tables, snapshot: date) -> pl.DataFrame:
    recent = tables.raw_appearances.filter(within(2 * YEAR, pl.lit(snapshot)))
    return league_at_valuation(club_at_valuation(valued, recent, tables.moves), tables.seasons)


def covered_leagues(tables: Tables, snapshot: date) -> list[str]:
    return sorted(tables.record_starts.filter(pl.col("start") <= snapshot)["league"])


def select_eligible(eligibility: pl.DataFrame) -> pl.DataFrame:
    return (
        eligibility.filter(pl.col("excluded_at").is_null())
        .select("player_id", "valuation_date", "club_id", "league", "market_value_eur")
        .with_columns(tier=pl.col("market_value_eur").map_batches(tier_of, pl.String))
        .sort("player_id")
    )


def count_funnel(eligibility: pl.DataFrame, groups: pl.DataFrame) -> pl.DataFrame:
    """The players left after each step, by audit group."""
    players = eligibility.join(groups, on="player_id")
    return pl.concat(
        players.filter(~pl.col("excluded_at").is_in(STEPS[: order + 1]).fill_null(False)).select(
            order=order + 1,
            step=pl.lit(step),
            players=pl.len(),
            uefa=(pl.col("group") == "UEFA").sum(),
            non_uefa=(pl.col("group") == "non-UEFA").sum(),
            unknown=(pl.col("group") == "unknown").sum(),
        )
        for order, step in enumerate(STEPS)
    )


def _unless(passes: pl.Expr, label: str) -> pl.Expr:
    return pl.when(~passes.fill_null(False)).then(pl.lit(label))
