from datetime import date, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from fairvalue_assets.features.folds import assign_club_folds, assign_folds
from fairvalue_assets.features.playing import Matches, describe_players
from fairvalue_assets.models.rows import Rows
from fairvalue_assets.sources.schemas import AppearancesSchema, GamesSchema
from fairvalue_tests.benchmarks import plain_pandas
from fairvalue_tests.tables import population_and_features

DAY = date(2024, 6, 1)
SNAPSHOT = date(2025, 2, 10)


def test_a_small_career_gives_the_features_worked_out_by_hand():
    # days before the valuation, competition, club, minutes, goals, assists
    career = [
        (0, "GB1", 1, 90, 1, 0),
        (364, "CL", 1, 30, 0, 1),
        (365, "GB1", 2, 60, 1, 0),
        (730, "GB1", 2, 90, 5, 5),  # a day too old
        (-1, "GB1", 1, 90, 5, 5),
        (5, "EURO", 3, 90, 5, 5),
    ]
    names = ["competition_id", "player_club_id", "minutes_played", "goals", "assists"]
    appearances = AppearancesSchema.of(
        {"game_id": ago, "player_id": 7, "date": DAY - timedelta(ago), "yellow_cards": 1, "red_cards": 0}
        | dict(zip(names, rest, strict=True))
        for ago, *rest in career
    )
    results = [
        (0, "GB1", 1, 2, 2, 0),
        (9, "GB1", 2, 1, 1, 1),
        (365, "GB1", 1, 2, 0, 1),
        (3, "CL", 1, 2, 0, 1),
    ]
    names = ["competition_id", "home_club_id", "away_club_id", "home_club_goals", "away_club_goals"]
    games = GamesSchema.of(
        {"date": DAY - timedelta(ago), **dict(zip(names, rest, strict=True))} for ago, *rest in results
    )
    profile = {"position": "Attack", "sub_position": "Left Winger", "foot": "left", "height_cm": 180.0}
    matches = Matches(
        pl.DataFrame({"player_id": 7, "date_of_birth": DAY - timedelta(7305), **profile}),
        appearances,
        pl.DataFrame({"game_id": 364, "player_in_id": 7}),
        games,
        pl.DataFrame({"competition_id": ["GB1", "CL"], "type": ["domestic_league", "other"]}),
    )
    population = pl.DataFrame({"player_id": 7, "valuation_date": DAY, "club_id": 1, "league": "GB1"})
    assert describe_players(population, matches).row(0, named=True) == pytest.approx(
        {
            "player_id": 7,
            "league": "GB1",
            **profile,
            "age": 20,
            "appearances": 3,
            "minutes": 180,
            "minutes_per_appearance": 60,
            "start_share": 2 / 3,
            "goals_per90": 1,
            "assists_per90": 0.5,
            "goal_contributions_per90": 1.5,
            "yellow_cards_per90": 1.5,
            "red_cards_per90": 0,
            "european_minute_share": 1 / 6,
            "minutes_last_365": 120,
            "days_since_last_match": 0,
            "current_club_minute_share": 2 / 3,
            "club_points_per_game": 2,
        }
    )


def test_nothing_dated_after_the_snapshot_changes_a_feature(small_tables):
    dated = {
        "raw_appearances": "date",
        "raw_games": "date",
        "raw_player_valuations": "date",
        "raw_transfers": "transfer_date",
    }
    past = {name: small_tables[name].filter(pl.col(day) <= SNAPSHOT) for name, day in dated.items()}
    assert all(past[name].height < small_tables[name].height for name in dated)
    past["raw_game_events"] = small_tables["raw_game_events"].join(
        past["raw_games"], on="game_id", how="semi"
    )
    for whole, cut in zip(
        *(population_and_features(one, SNAPSHOT) for one in (small_tables, small_tables | past)), strict=True
    ):
        assert_frame_equal(whole, cut, check_exact=True)


def test_encoding_is_learnt_from_training_rows_alone():
    players = pl.DataFrame(
        {"player_id": range(5), "height_cm": [170, 180, None, 210, None], "league": list("AABCA")}
    )
    folds = pl.DataFrame({"player_id": range(5), "fold": [0, 0, 0, 1, 1]})
    encoded = Rows(players, ["height_cm", "league"]).with_folds(folds).encode_fold(1)
    assert encoded["split"].to_list() == ["train"] * 3 + ["test"] * 2
    assert encoded["height_cm"].to_list() == [170, 180, 175, 210, 175]
    assert "league=C" not in encoded


def crowd(size):
    return pl.DataFrame({"player_id": range(size)}).with_columns(
        tier=pl.col("player_id") % 3, club_id=pl.col("player_id") % 17
    )


@given(size=st.integers(60, 400), seed=st.integers(0, 99))
def test_folds_are_even_within_tiers_and_one_leaver_moves_few(size, seed):
    folds = assign_folds(crowd(size), seed)
    sizes = crowd(size).join(folds, on="player_id").group_by("tier", "fold").len()
    assert sizes.height == 15
    assert sizes.group_by("tier").agg(spread=pl.col("len").max() - pl.col("len").min())["spread"].max() <= 1
    both = folds.join(assign_folds(crowd(size)[1:].reverse(), seed), on="player_id")
    assert (both["fold"] != both["fold_right"]).sum() <= 4


def test_club_folds_keep_team_mates_together():
    dealt = crowd(200).join(assign_club_folds(crowd(200), 0), on="player_id")
    assert dealt.select("club_id", "fold").n_unique() == 17
    assert dealt["fold"].n_unique() == 5


def assert_pandas_agrees(tables, folder, snapshot):
    _, ours = population_and_features(tables, snapshot)
    theirs = pl.from_pandas(plain_pandas.population_and_features(folder, snapshot))
    shared = [name for name in ours.columns if name in theirs.columns]
    assert len(shared) == 17
    assert_frame_equal(ours.select(shared), theirs.select(shared), check_dtypes=False)


def test_a_separate_pandas_implementation_agrees(small_tables, small_release):
    assert_pandas_agrees(small_tables, small_release, SNAPSHOT)


@pytest.mark.real_data
def test_it_agrees_on_real_data_in_mid_season(real_tables, shared_data):
    assert_pandas_agrees(real_tables, shared_data / "release-2024", date(2021, 11, 20))
