"""The quick ways over millions of games, against the plain ones."""

from datetime import date, timedelta

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from fairvalue_assets.features.timeline import Timeline
from fairvalue_assets.frames import sorted_by
from fairvalue_assets.sources.line_ups import with_came_on

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
OWNERS, DAYS = st.integers(1, 4), st.integers(0, 30).map(lambda days: date(2021, 1, 1) + timedelta(days))
GAMES = st.lists(st.tuples(OWNERS, DAYS, st.none() | st.integers(0, 5)), max_size=25)
IDS = st.sampled_from([-(2**63), -1, 0, 1, 2**32, 2**63 - 1])


def games_of(rows):
    schema = {"club_id": pl.Int64, "date": pl.Date, "goals": pl.Int64}
    return pl.DataFrame(rows, schema, orient="row").with_row_index("game_id")


@quick
@given(GAMES, st.lists(st.tuples(OWNERS, DAYS), min_size=1, max_size=10))
@example([], [(1, date(2021, 1, 1))])
def test_a_decayed_sum_is_that_of_the_owners_games_so_far(games, asked):
    moments = pl.DataFrame(asked, ["club_id", "date"], orient="row")
    found = Timeline.of(games_of(games), "club_id", moments).decayed_sums(7, goals=pl.col("goals"))
    plain = [
        sum(
            (goals or 0) * 0.5 ** ((day - on).days / 7)
            for its, on, goals in games
            if its == club and on <= day
        )
        for club, day in asked
    ]
    assert found["goals"].to_list() == pytest.approx(plain)


@quick
@given(GAMES)
def test_sorting_a_key_at_a_time_is_a_stable_sort(games):
    table = games_of(games)
    assert_frame_equal(
        sorted_by(table, "club_id", "date"), table.sort("club_id", "date", maintain_order=True)
    )


@quick
@given(st.lists(st.tuples(IDS, IDS), unique=True), st.lists(st.tuples(IDS, IDS), unique=True))
def test_only_a_substitute_in_that_game_came_on_whatever_the_ids(played, substitutes):
    appearances, events = (
        pl.DataFrame(rows, {"game_id": pl.Int64, player: pl.Int64}, orient="row")
        for rows, player in [(played, "player_id"), (substitutes, "player_in_id")]
    )
    assert with_came_on(appearances, events)["came_on"].to_list() == [
        one in substitutes or None for one in played
    ]
