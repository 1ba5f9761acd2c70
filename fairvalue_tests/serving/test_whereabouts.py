"""Where a player is said to be, from his games and transfers."""

from datetime import date

import polars as pl
import pytest

from fairvalue_assets.serving.whereabouts import whereabouts
from fairvalue_assets.sources.vocabulary import NATIONAL_TEAM_COMPETITIONS
from fairvalue_assets.tracker.sightings import find_last_sightings

SNAPSHOT = date(2024, 6, 30)
CLUBS = {1: "Old", 2: "New"}  # 3 has no name, and 9 is a national side


def said(games, transfers=(), valued_on="2024-06-01"):
    """`games` are (day, club), and `transfers` are (day, from, to)."""
    appearances = pl.DataFrame(games, {"date": pl.String, "player_club_id": pl.Int64}, orient="row")
    competition = pl.when(player_club_id=9).then(pl.lit(min(NATIONAL_TEAM_COMPETITIONS))).fill_null("GB1")
    columns = {"transfer_date": pl.String, "from_club_id": pl.Int64, "to_club_id": pl.Int64}
    moves = pl.DataFrame(list(transfers), columns, orient="row")
    sightings = find_last_sightings(
        appearances.with_columns(pl.col("date").str.to_date("%F"), player_id=7, competition_id=competition),
        moves.with_columns(pl.col("transfer_date").str.to_date("%F"), player_id=7),
        SNAPSHOT,
    )
    named = sightings.with_columns(
        last_club=pl.col("club_id").replace_strict(CLUBS, default=None),
        previous_club=pl.col("previous_club_id").replace_strict(CLUBS, default=None),
        valuation_date=date.fromisoformat(valued_on),
    )
    return named.select(whereabouts(SNAPSHOT)).item()


@pytest.mark.parametrize(
    ("games", "transfers", "expected"),
    [
        ([("2024-05-19", 1)], [], "Old"),
        ([("2023-05-19", 1), ("2023-08-12", 2), ("2024-05-19", 2)], [], "New"),
        ([("2023-11-06", 1), ("2024-06-15", 9)], [], "last seen at Old on 2023-11-06"),
        ([("2023-11-06", 1), ("2024-08-15", 2)], [("2024-07-01", 1, 2)], "last seen at Old on 2023-11-06"),
        ([("2024-05-19", 1)], [("2024-06-30", 1, 2)], "New (moved from Old on 2024-06-30)"),
        (
            [("2024-05-19", 1)],
            [("2024-06-30", 1, 3), ("2024-06-30", 3, 2)],
            "New (moved from Old on 2024-06-30)",
        ),
        (
            [("2024-01-02", 1), ("2024-05-19", 2)],
            [("2024-01-31", 1, 2)],
            "New (moved from Old on 2024-01-31)",
        ),
        ([("2024-01-02", 1), ("2024-02-03", 2), ("2024-05-19", 2)], [], "New (moved from Old by 2024-02-03)"),
        ([("2023-05-19", 2), ("2024-01-02", 1), ("2024-05-19", 2)], [], "New (moved from Old by 2024-05-19)"),
        ([("2024-01-02", 3), ("2024-05-19", 2)], [("2024-01-31", 3, 2)], "New (joined on 2024-01-31)"),
        ([("2023-05-19", 1)], [("2023-08-01", 1, 3)], "left Old on 2023-08-01"),
        (
            [("2023-05-19", 1)],
            [("2023-08-01", 1, 2)],
            "New (moved from Old on 2023-08-01; last seen playing on 2023-05-19)",
        ),
        ([("2023-08-12", 2), ("2024-05-19", 2)], [("2024-01-30", 2, 1), ("2024-01-31", 1, 2)], "New"),
        ([], [("2019-08-01", 1, 2)], "New (no game on record)"),
    ],
)
def test_his_club_is_named_with_his_move_or_his_absence(games, transfers, expected):
    assert said(games, transfers) == expected


def test_an_older_move_is_told_if_he_has_not_been_valued_since():
    games = [("2023-05-19", 1), ("2023-08-12", 2), ("2024-05-19", 2)]
    assert said(games, valued_on="2023-07-01") == "New (moved from Old by 2023-08-12)"


def test_those_playing_were_last_seen_at_their_club_on_the_day_that_their_features_give(table):
    playing = table("current_players").join(table("current_features"), on="player_id")
    seen = playing.join(table("last_sightings"), on="player_id", how="left", suffix="_seen")
    assert seen["club_id"].equals(seen["club_id_seen"])
    assert (seen["as_of"] - seen["last_played_on"]).dt.total_days().equals(seen["days_since_last_match"])
