from datetime import date, timedelta

import polars as pl
import pytest

from fairvalue_assets.errors import UserError
from fairvalue_assets.settings import WindowSettings
from fairvalue_assets.sources.assets import snapshot_window, window_is_fully_covered
from fairvalue_assets.sources.window import usable_range, why_unusable
from fairvalue_tests.sources.faults import findings_of

LAST = date(2026, 6, 12)
BEFORE = date(2024, 6, 30)
SEASON = pl.col("date").is_between(date(2024, 7, 1), date(2025, 6, 30))
GB1_SEASON = SEASON & (pl.col("competition_id") == "GB1")


@pytest.fixture(scope="module")
def tables(raw_tables_of, small_release):
    return raw_tables_of(small_release)


def health_of(tables, *, pinned=False, **lost):
    """The findings once each table named in `lost` has lost the rows that its expression picks."""
    kept = tables | {name: tables[name].filter(~rows) for name, rows in lost.items()}
    return findings_of({f"raw_{name}": table for name, table in kept.items()}, pinned=pinned)


def window(day, health, **settings):
    return snapshot_window.calculation.contract.conform(
        snapshot_window(day, health, WindowSettings(**settings))
    )


def games_of(tables, rows):
    return pl.col("game_id").is_in(tables["games"].filter(rows)["game_id"].implode())


def test_upstreams_usual_dirt_raises_no_flag(tables):
    assert window(LAST, health_of(tables)).is_empty()


def test_lost_appearances_stop_only_the_snapshots_that_read_them(tables):
    lost = GB1_SEASON & (pl.col("game_id") % 3 > 0)
    health = health_of(tables, appearances=lost)
    with pytest.raises(UserError, match=r"Premier League \(GB1\) 2024-25 in appearances.*accept_damage"):
        window(LAST, health)
    assert why_unusable(BEFORE, health) is None
    accepted = window(LAST, health, accept_damage=True)
    assert accepted.drop("message", "column").unique().rows() == [("appearances", "GB1", 2024, "damage")]
    assert set(window(LAST, health_of(tables, appearances=lost, pinned=True))["severity"]) == {"warning"}


def test_a_tenth_of_games_lost_warns_and_the_flag_holds_no_count(tables):
    tenth, fifth = (
        window(LAST, health_of(tables, appearances=GB1_SEASON & (pl.col("game_id") % every == 0)))
        for every in (10, 5)
    )
    assert tenth["severity"].to_list() == ["warning"]
    assert tenth.equals(fifth)


def test_each_kind_of_loss_is_named(tables):
    latest = pl.col("date") > date(2025, 7, 1)
    silence = pl.col("date").is_between(date(2025, 9, 1), date(2025, 10, 20))
    losses = {
        "Premier League (GB1) 2024-25 in appearances": {"appearances": GB1_SEASON},
        "Premier League (GB1) 2024-25 in games, appearances belong to unknown games": {"games": GB1_SEASON},
        "Premier League (GB1) 2024-25 in games, the season is missing": {
            "games": GB1_SEASON,
            "appearances": GB1_SEASON,
        },
        "2025-26 in games, the season is missing": {"games": latest, "appearances": latest},
        "Premier League (GB1) 2024-25 in game_events": {"game_events": games_of(tables, GB1_SEASON)},
        "in players": {"players": pl.col("player_id") % 2 == 0},
        "2025-26 in player_valuations, no league has a valuation": {"player_valuations": silence},
    }
    for message, lost in losses.items():
        assert message in why_unusable(LAST, health_of(tables, **lost))


def test_valuations_that_end_long_before_the_games_are_damage(tables):
    health = health_of(tables, player_valuations=pl.col("date") > date(2026, 1, 31))
    assert health.filter(severity="damage")["table"].to_list() == ["player_valuations"]


def test_cup_line_ups_are_not_judged(tables):
    leagues = tables["competitions"].filter(type="domestic_league")["competition_id"].implode()
    lost = ~pl.col("competition_id").is_in(leagues) & (pl.col("player_id") % 2 == 0)
    assert tables["appearances"].filter(lost).height
    assert window(LAST, health_of(tables, appearances=lost)).is_empty()


def test_games_before_a_leagues_first_appearance_make_a_partial_window(tables):
    early = (pl.col("competition_id") == "GB1") & (pl.col("date") < BEFORE)
    flags = window(LAST, health_of(tables, appearances=early))
    assert flags.select("league", "severity").rows() == [("GB1", "partial")]
    verdict = window_is_fully_covered(flags)
    assert not verdict.passed
    assert "short in: Premier League (starts on 2024-" in verdict.message


def test_a_date_outside_the_release_gets_the_usable_range(tables):
    first, last = usable_range(tables["appearances"], tables["player_valuations"], tables["competitions"])
    health = health_of(tables)
    assert (last, why_unusable(first, health), why_unusable(last, health)) == (LAST, None, None)
    for day in (first - timedelta(1), last + timedelta(1)):
        with pytest.raises(UserError, match=f"from {first} to {last}"):
            window(day, health, accept_damage=True)


def test_a_snapshot_may_follow_the_last_valuation_up_to_the_last_game(tables):
    last_game = tables["appearances"]["date"].max()
    valuations = tables["player_valuations"].filter(pl.col("date") < last_game - timedelta(5))
    stray = (
        tables["appearances"]
        .head(1)
        .with_columns(date=last_game + timedelta(9), player_id=pl.col("player_id") + 1)
    )
    health = health_of(
        tables | {"player_valuations": valuations, "appearances": pl.concat([tables["appearances"], stray])}
    )
    assert f"to {last_game}." in why_unusable(last_game + timedelta(1), health)
    assert why_unusable(last_game, health, accept_damage=True) is None


@pytest.mark.real_data
def test_the_2024_release_passes_at_every_half_year(raw_tables_of, shared_data):
    health = health_of(raw_tables_of(shared_data / "release-2024"))
    days = pl.date_range(date(2017, 6, 1), date(2024, 6, 1), "6mo", eager=True).dt.month_end()
    assert len(days) == 15
    for day in days:
        assert set(window(day, health)["severity"]) == (
            {"partial"} if day.year < 2018 or day == days[2] else set()
        )
