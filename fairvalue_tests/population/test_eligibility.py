from datetime import date, timedelta

import polars as pl
import pytest

from fairvalue_assets.population.clubs import Seasons, club_at_valuation, ends_of_chains, league_at_valuation
from fairvalue_assets.population.eligibility import count_funnel, select_eligible
from fairvalue_assets.population.football import TIERS, tier_of
from fairvalue_assets.population.people import groups_of
from fairvalue_assets.sources.schemas import AppearancesSchema, GamesSchema, TransfersSchema
from fairvalue_tests.tables import eligibility_at

DAY = date(2024, 6, 1)
SNAPSHOT = date(2026, 6, 12)


def club(played=(), moves=()):
    """`played` holds (days before, club, competition), and `moves` (days before, from, to)."""
    appearances = AppearancesSchema.of(
        {"player_id": 1, "date": DAY - timedelta(ago), "player_club_id": side, "competition_id": competition}
        for ago, side, competition in played
    )
    transfers = TransfersSchema.of(
        {"player_id": 1, "transfer_date": DAY - timedelta(ago), "from_club_id": origin, "to_club_id": to}
        for ago, origin, to in moves
    )
    valued = pl.DataFrame({"player_id": [1], "valuation_date": [DAY]})
    return club_at_valuation(valued, appearances, ends_of_chains(transfers))["club_id"].item()


@pytest.mark.parametrize(
    ("played", "moves", "expected"),
    [
        ([(10, 5, "GB1")], [(20, 4, 6)], 5),
        ([(10, 9, "GB1")], [(10, 9, 6)], 6),  # on one day the transfer wins
        ([(10, 5, "GB1")], [(-1, 5, 6)], 5),  # tomorrow's transfer has not happened
        ([(10, 5, "GB1"), (2, 99, "FIWC")], [], 5),  # a country is no club
        ([], [(3, 1, 9), (3, 9, 2)], 2),  # back from a loan and sold on
        ([], [(3, 1, 9), (3, 9, 1)], 9),  # a loop has no end: the highest id
        ([(365, 5, "GB1")], [], 5),
        ([(366, 5, "GB1")], [], None),
    ],
)
def test_the_club_is_that_of_the_last_game_or_move(played, moves, expected):
    assert club(played, moves) == expected


def league(games, valued_on, seen_on):
    placed = pl.DataFrame({"player_id": 1, "valuation_date": valued_on, "club_id": 1, "seen_on": seen_on})
    return league_at_valuation(placed, Seasons.of(games))["league"].item()


@pytest.mark.parametrize(("days_into_next_season", "expected"), [(29, "GB1"), (30, None)])
def test_a_relegated_club_keeps_its_league_for_a_month(days_into_next_season, expected):
    restart = date(2024, 8, 10)
    games = GamesSchema.of(
        {
            "game_id": side,
            "competition_id": "GB1",
            "season": season,
            "date": day,
            "home_club_id": side,
            "away_club_id": 2,
        }
        for season, day, side in [(2023, date(2024, 5, 1), 1), (2024, restart, 3), (2024, restart, 4)]
    )
    assert league(games, restart + timedelta(days_into_next_season), seen_on=date(2024, 5, 1)) == expected


def test_one_game_opens_no_season():
    games = GamesSchema.of(
        {"game_id": side, "competition_id": "GB1", "season": season, "date": day}
        | {"home_club_id": side, "away_club_id": 2}
        for season, day, side in [(2023, date(2024, 5, 1), 1), (2024, date(2024, 7, 2), 3)]
    )
    assert league(games, date(2024, 8, 5), seen_on=date(2024, 5, 1)) == "GB1"


@pytest.mark.parametrize(
    ("valued_on", "seen_on", "expected"),
    [
        (date(2024, 8, 16), date(2024, 5, 1), "GB1"),  # he may have missed one game
        (date(2024, 8, 17), date(2024, 6, 30), None),
        (date(2024, 8, 17), date(2024, 7, 1), "GB1"),
    ],
)
def test_two_games_into_a_season_he_must_have_been_seen_since_1_july(valued_on, seen_on, expected):
    games = GamesSchema.of(
        {"game_id": day, "competition_id": "GB1", "season": 2024, "date": date(2024, 8, day)}
        | {"home_club_id": 1, "away_club_id": day}
        for day in (10, 17)
    )
    assert league(games, valued_on, seen_on) == expected


def test_a_tier_starts_at_its_floor():
    values = pl.Series([1_999_999, 2_000_000, 10_000_000, 29_999_999, 30_000_000])
    assert tier_of(values).to_list() == [TIERS[rank] for rank in (0, 1, 2, 2, 3)]


def test_the_minutes_threshold_is_inclusive(small_tables):
    eligible = eligibility_at(small_tables, SNAPSHOT).filter(pl.col("excluded_at").is_null())
    fewest = eligible.sort("minutes").row(0, named=True)
    for threshold, step in [(fewest["minutes"], None), (fewest["minutes"] + 1, "eligible")]:
        assessed = eligibility_at(small_tables, SNAPSHOT, min_minutes=threshold)
        assert assessed.filter(player_id=fewest["player_id"])["excluded_at"].item() == step


def test_spellings_of_a_country_agree_and_strangers_are_unknown():
    citizenships = ["Turkey", "Türkiye", " monaco", "Cameroon", "Atlantis", None]
    groups = groups_of(
        pl.DataFrame(
            {"player_id": range(6), "country_of_citizenship": citizenships, "country_of_birth": "Spain"}
        )
    ).sort("player_id")
    assert groups["group"].to_list() == ["UEFA", "UEFA", "UEFA", "non-UEFA", "unknown", "unknown"]
    assert groups["citizenship"][0] == groups["citizenship"][1]


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("snapshot", "counts"),
    [
        (date(2024, 6, 12), [32_419, 17_934, 3_399, 2_697]),
        (date(2023, 6, 30), [32_419, 19_835, 3_226, 2_590]),
    ],
)
def test_the_real_funnel_has_the_known_counts(real_tables, snapshot, counts):
    funnel = count_funnel(eligibility_at(real_tables, snapshot), groups_of(real_tables["raw_players"]))
    assert funnel["players"].to_list() == counts


@pytest.mark.real_data
def test_the_real_drift_reference_has_the_known_size(real_tables):
    assert select_eligible(eligibility_at(real_tables, date(2023, 6, 13))).height == 2_366


@pytest.mark.real_data
def test_the_thirteen_league_funnel_has_the_known_counts(real_tables_2025):
    groups = groups_of(real_tables_2025["raw_players"])
    funnel = count_funnel(eligibility_at(real_tables_2025, date(2025, 6, 30)), groups)
    assert funnel["players"].to_list() == [31_787, 25_964, 6_093, 4_693]
    assert funnel.select("uefa", "non_uefa", "unknown").row(-1) == (3_421, 1_272, 0)


@pytest.mark.real_data
def test_the_real_population_has_the_known_tiers_and_groups(real_tables):
    population = select_eligible(eligibility_at(real_tables, date(2024, 6, 12)))
    assert [population.filter(tier=tier).height for tier in TIERS] == [740, 1_049, 618, 290]
    groups = population.join(groups_of(real_tables["raw_players"]), on="player_id")["group"].value_counts()
    assert dict(groups.iter_rows()) == {"UEFA": 1_879, "non-UEFA": 789, "unknown": 29}


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("release", "counts"),
    [("release-2024", [24_712, 7_327, 380]), ("release-2026-partial", [32_234, 17_646, 269])],
)
def test_every_real_citizenship_has_a_confederation(shared_data, release, counts):
    groups = groups_of(pl.read_csv(shared_data / release / "players.csv.gz", infer_schema=False))
    assert groups.filter(group="unknown")["citizenship"].drop_nulls().is_empty()
    assert [groups.filter(group=group).height for group in ("UEFA", "non-UEFA", "unknown")] == counts


def test_a_missing_value_has_no_tier():
    assert tier_of(pl.Series([None, 2_000_000])).to_list() == [None, "Established"]
