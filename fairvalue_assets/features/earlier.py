"""Earlier populations: more rows for the enriched model to learn from."""

from datetime import date

import polars as pl

from fairvalue_assets.features.playing import Matches, describe_players
from fairvalue_assets.orchestration.records import Verdict
from fairvalue_assets.population.eligibility import Tables, assess, select_eligible
from fairvalue_assets.settings import HistorySettings, PopulationSettings, WindowSettings
from fairvalue_assets.sources.window import describe, why_unusable, window_flags


def earlier_dates(
    snapshot: date, count: int, health: pl.DataFrame, *, accept_damage: bool = False
) -> dict[int, date]:
    """Return the usable dates among the `count` half-years before the snapshot, by half-years ago."""
    days = {}
    for half_years_ago in range(1, count + 1):
        day = pl.Series([snapshot]).dt.offset_by(f"-{6 * half_years_ago}mo").item()
        if not why_unusable(day, health, accept_damage=accept_damage):
            days[half_years_ago] = day
    return days


def no_earlier_snapshot_is_lost_to_damage(
    _: pl.DataFrame,
    release_health: pl.DataFrame,
    snapshot: date,
    history_settings: HistorySettings,
    window_settings: WindowSettings,
) -> Verdict:
    in_range = earlier_dates(snapshot, history_settings.earlier_snapshots, release_health, accept_damage=True)
    lost = sorted(day for day in in_range.values() if why_unusable(day, release_health))
    if window_settings.accept_damage or not lost:
        return Verdict(passed=True)
    damage = pl.concat(window_flags(day, release_health) for day in lost).filter(severity="damage")
    return Verdict(
        passed=False,
        message=f"The enriched model and the tracker learn without {len(lost)} of {len(in_range)} earlier "
        f"snapshots ({', '.join(map(str, lost))}), whose windows are damaged: {describe(damage)}. "
        "--set accept_damage=true keeps them.",
    )


def earlier_valuations(
    tables: Tables, days: dict[int, date], min_minutes: int, population: pl.DataFrame
) -> pl.DataFrame:
    """Return the populations of those days, with no valuation twice and none that `population` holds."""
    settings = PopulationSettings(min_minutes=min_minutes, league_rule="fixtures")
    stacked = pl.concat(
        select_eligible(assess(tables, day, settings)).with_columns(snapshot=day, half_years_ago=back)
        for back, day in sorted(days.items())
    )
    valuation = ["player_id", "valuation_date"]
    distinct = stacked.unique(valuation, keep="first", maintain_order=True)
    return distinct.join(population, on=valuation, how="anti")


def describe_earlier(populations: pl.DataFrame, matches: Matches) -> pl.DataFrame:
    """Return the published features of every earlier row."""
    return pl.concat(
        describe_players(players, matches).with_columns(snapshot=day)
        for (day,), players in populations.group_by("snapshot", maintain_order=True)
    )
