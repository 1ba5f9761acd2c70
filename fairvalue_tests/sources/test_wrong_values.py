"""Releases whose row counts look right, and whose values are not."""

from datetime import date
from itertools import permutations

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from fairvalue_assets.features.ratings import rate_clubs
from fairvalue_assets.sources.leagues import season_of, settle_games
from fairvalue_assets.sources.window import why_unusable, window_flags
from fairvalue_tests.sources.faults import (
    CITIZENSHIP,
    DAY,
    FAULTS,
    SUBTLE_FAULTS,
    Season,
    day_for_month,
    findings_of,
    last_rounds_as_play_offs,
)
from fairvalue_tests.tables import population_and_features

LAST, REAL_LAST = date(2026, 6, 12), date(2024, 6, 12)


def damage(tables, day=LAST):
    return window_flags(day, findings_of(tables)).filter(severity="damage")


def changed(tables, name, **columns):
    return tables | {name: tables[name].with_columns(**columns)}


@pytest.fixture(scope="module")
def clean_snapshot(small_tables):
    return population_and_features(small_tables, LAST)


def assert_same_snapshot(edited, findings, clean_snapshot):
    for found, clean in zip(population_and_features(edited, LAST), clean_snapshot, strict=True):
        assert_frame_equal(found, clean, check_row_order=False)
    assert window_flags(LAST, findings).filter(severity="damage").is_empty()


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_stops_the_snapshot_and_is_named(small_tables, fault):
    table, column, plant = FAULTS[fault]
    found = damage(small_tables | plant(Season(small_tables, "ES1", 2025)))
    assert column in " ".join(found.filter(table=table, league="ES1", season=2025)["column"])


def test_the_refusal_names_the_fault_and_spares_earlier_snapshots(small_tables):
    _, _, plant = FAULTS["assists zeroed"]
    health = findings_of(small_tables | plant(Season(small_tables, "GB1", 2025)))
    assert (
        "Premier League (GB1) 2025-26 in appearances, assists a goal are implausible (column assists)"
        in why_unusable(LAST, health)
    )
    assert why_unusable(date(2025, 6, 30), health) is None


def copies_in(tables):
    found = findings_of(tables).filter(pl.col("message").str.contains("a copy of"), severity="damage")
    return {
        (frozenset(columns.split(", ")), *where)
        for columns, *where in found["column", "league", "season"].rows()
    }


@pytest.mark.parametrize(
    ("table", "copy", "original"),
    [
        *(("appearances", *pair) for pair in permutations(("goals", "assists", "yellow_cards"), 2)),
        ("appearances", "red_cards", "assists"),
        ("games", "away_club_goals", "home_club_goals"),
    ],
)
def test_a_count_copied_in_one_season_of_one_league_is_damage_there(small_tables, table, copy, original):
    edits = Season(small_tables, "ES1", 2025).set(table, **{copy: pl.col(original)})
    assert copies_in(small_tables | edits) == {(frozenset([copy, original]), "ES1", 2025)}


@pytest.mark.parametrize(
    "rows",
    [pl.lit(True), pl.col("competition_id") == "CL", date(2026, 1, 1) < DAY],
    ids=["everywhere", "in Europe alone", "since the winter"],
)
def test_assists_that_copy_goals_stop_the_snapshot(small_tables, rows):
    copied = changed(
        small_tables, "raw_appearances", assists=pl.when(rows).then("goals").otherwise("assists")
    )
    assert "a copy of the other (column goals, assists)" in why_unusable(LAST, findings_of(copied))


def test_one_citizenship_for_most_of_every_league_is_damage(small_tables):
    most = pl.when(pl.col("player_id") % 4 > 0).then(pl.lit("England")).otherwise(CITIZENSHIP)
    found = damage(changed(small_tables, "raw_players", **{CITIZENSHIP: most}))
    assert (set(found["column"]), found["league"].n_unique()) == ({CITIZENSHIP}, 5)


def test_a_league_cannot_vanish_by_having_all_its_line_ups_filed_under_a_cup(small_tables):
    edited = changed(
        small_tables, "raw_appearances", competition_id=pl.col("competition_id").replace("L1", "DFB")
    )
    assert ("appearances", "competition_id", "L1") in damage(edited)["table", "column", "league"].rows()


def test_values_are_compared_across_a_year_where_a_release_has_one_round_a_season(small_tables):
    yearly = small_tables["raw_player_valuations"].filter(DAY.dt.month() == 6)
    tables = small_tables | {"raw_player_valuations": yearly}
    column = FAULTS["values times 3"][1]
    assert column not in damage(tables)["column"]
    season = Season(tables, "ES1", 2025)
    assert (
        column in damage(tables | season.set("player_valuations", **{column: pl.col(column) * 4}))["column"]
    )


def test_a_season_without_the_champions_league_is_damage(small_tables):
    renamed = pl.when(season_of(DAY) == 2024, competition_id="CL").then(pl.lit("UCL"))
    for name in ("raw_games", "raw_appearances"):
        small_tables = changed(small_tables, name, competition_id=renamed.otherwise("competition_id"))
    assert damage(small_tables).select("table", "column", "season").rows() == [
        ("games", "competition_id", 2024)
    ]


@pytest.mark.parametrize(
    ("competition", "stray"),
    [
        ("ES1", {"season": 2027}),
        ("ES1", {"season": 2021}),
        ("ES1", {"competition_id": "GB1"}),
        ("CL", {"competition_id": "GB1"}),
    ],
)
def test_one_stray_game_moves_nothing(small_tables, clean_snapshot, competition, stray):
    games = small_tables["raw_games"]
    last = games.filter(competition_id=competition).sort("date", "game_id").tail(1)
    strayed = last.with_columns(pl.lit(value, games[name].dtype).alias(name) for name, value in stray.items())
    edited = small_tables | {"raw_games": games.update(strayed, on="game_id")}
    findings = findings_of(edited)
    assert_same_snapshot(edited, findings, clean_snapshot)
    assert ("games", *stray) in window_flags(LAST, findings)["table", "column"].rows()


def test_play_offs_count_as_their_leagues_games(small_tables, clean_snapshot):
    edits = last_rounds_as_play_offs(Season(small_tables, "ES1", 2025))
    findings = findings_of(small_tables | edits)
    assert_same_snapshot(small_tables | edits, findings, clean_snapshot)
    rated = (rate_clubs(of["raw_games"], of["raw_competitions"]) for of in (small_tables, edits))
    assert_frame_equal(*rated)
    notes = findings.filter(league="ES1", season=2025, column="competition_id")
    assert notes["message"].to_list() == ["the play-off games of PLAY count as the league's"]


@pytest.mark.parametrize("day", [date(2023, 8, 31), date(2024, 10, 20), date(2025, 2, 1)])
def test_a_release_made_in_mid_season_raises_no_alarm(small_tables, day):
    dated = ("raw_games", "raw_appearances", "raw_player_valuations")
    last = small_tables["raw_player_valuations"].filter(day >= DAY)["date"].max()
    cut = small_tables | {name: small_tables[name].filter(last >= DAY) for name in dated}
    assert set(findings_of(cut)["severity"]) == {"note", "partial"}


@pytest.mark.real_data
@pytest.mark.parametrize("release", ["real_tables", "real_tables_2025"])
def test_the_real_releases_raise_no_alarm_and_no_game_is_moved(request, release):
    tables = request.getfixturevalue(release)
    assert set(findings_of(tables)["severity"]) == {"note", "partial"}
    assert_frame_equal(settle_games(tables["raw_games"], tables["raw_competitions"]), tables["raw_games"])


@pytest.mark.real_data
@pytest.mark.parametrize(("table", "column"), [("players", "date_of_birth"), ("player_valuations", "date")])
def test_day_for_month_shows_against_the_real_calendar(real_tables, table, column):
    swapped = changed(real_tables, f"raw_{table}", **{column: day_for_month(pl.col(column))})
    assert (table, column) in damage(swapped, REAL_LAST)["table", "column"].rows()


@pytest.mark.real_data
@pytest.mark.parametrize("fault", SUBTLE_FAULTS)
def test_a_subtle_fault_shows_in_a_real_league(real_tables_2025, fault):
    table, column, plant = SUBTLE_FAULTS[fault]
    found = damage(real_tables_2025 | plant(Season(real_tables_2025, "ES1", 2023)), date(2025, 6, 30))
    assert (table, column, "ES1", 2023) in found["table", "column", "league", "season"].rows()
