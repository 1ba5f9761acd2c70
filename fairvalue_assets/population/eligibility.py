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


@dataclass(frozen=True)
class _Criterion:
    step: str  # of the funnel
    passes: pl.Expr
    reason: str  # what is said of a player who fails it


def assess(tables: Tables, snapshot: date, settings: PopulationSettings) -> pl.DataFrame:
    """Return one row per player, with the first funnel step that he fails and why."""
    valued = latest_valuations(tables, snapshot, settings.league_rule)
    criteria = [
        _Criterion(
            "valued", pl.col("valuation_date").is_not_null(), "no valuation in the year to the snapshot"
        ),
        *_playing_criteria(tables, snapshot, settings.min_minutes),
        _Criterion("eligible", pl.col("market_value_eur") > 0, "a market value of zero"),
    ]
    return _with_profile_and_minutes(valued, tables).select(
        *valued.columns,
        "minutes",
        excluded_at=pl.coalesce(_label_if_failed(criterion, criterion.step) for criterion in criteria),
        reason=pl.coalesce(_label_if_failed(criterion, criterion.reason) for criterion in criteria),
    )


def now_playing(tables: Tables, snapshot: date, min_minutes: int) -> pl.DataFrame:
    """Return the players who would be eligible if they were valued on the day of the snapshot."""
    everyone = tables.player_profiles.select("player_id", valuation_date=snapshot)
    valued = _with_club_and_league(everyone, tables, snapshot)
    conditions = [criterion.passes for criterion in _playing_criteria(tables, snapshot, min_minutes)]
    playing = _with_profile_and_minutes(valued, tables).filter(*conditions)
    return playing.select(valued.columns).sort("player_id")


def _playing_criteria(tables: Tables, snapshot: date, min_minutes: int) -> list[_Criterion]:
    is_covered = pl.col("league").is_in(covered_leagues(tables, snapshot))
    is_of_age = age_on(pl.col("valuation_date")).is_between(*_AGES)
    return [
        _Criterion(
            "in_covered_league", is_covered, "not at a club in a covered league on his valuation date"
        ),
        _Criterion("eligible", pl.col("minutes") >= min_minutes, f"under {min_minutes} club minutes"),
        _Criterion("eligible", is_of_age, "age unknown or outside 15 to 45"),
    ]


def _with_profile_and_minutes(valued: pl.DataFrame, tables: Tables) -> pl.DataFrame:
    """Return every player's profile, with his row of `valued` and his minutes in its window, if any."""
    played = window_appearances(valued.select("player_id", "valuation_date"), tables.raw_appearances)
    minutes = played.group_by("player_id").agg(minutes=pl.col("minutes_played").sum())
    return tables.player_profiles.join(valued, on="player_id", how="left").join(
        minutes, on="player_id", how="left"
    )


def latest_valuations(tables: Tables, snapshot: date, league_rule: str) -> pl.DataFrame:
    """Return each player's latest valuation in the year to the snapshot, with his club and league then."""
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
    return _with_club_and_league(recorded.drop("club_id", "league"), tables, snapshot)


def _with_club_and_league(valued: pl.DataFrame, tables: Tables, snapshot: date) -> pl.DataFrame:
    """Return `valued` with `club_id` and `league`, under the `fixtures` rule."""
    recent = tables.raw_appearances.filter(within(2 * YEAR, pl.lit(snapshot)))
    with_club = club_at_valuation(valued, recent, tables.moves)
    return league_at_valuation(with_club, tables.seasons)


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
    """Return the number of players left after each step, by audit group."""
    remaining = eligibility.join(groups, on="player_id")
    rows = []
    for order, step in enumerate(STEPS, start=1):
        remaining = remaining.filter(pl.col("excluded_at").ne_missing(step))
        counts = remaining.select(
            order=order,
            step=pl.lit(step),
            players=pl.len(),
            uefa=(pl.col("group") == "UEFA").sum(),
            non_uefa=(pl.col("group") == "non-UEFA").sum(),
            unknown=(pl.col("group") == "unknown").sum(),
        )
        rows.append(counts)
    return pl.concat(rows)


def _label_if_failed(criterion: _Criterion, label: str) -> pl.Expr:
    """Return the label, or null for a player who passes. One who cannot be judged fails."""
    return pl.when(~criterion.passes.fill_null(False)).then(pl.lit(label))
