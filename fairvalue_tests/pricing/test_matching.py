from datetime import date

import polars as pl
import pytest

from fairvalue_assets.errors import UserError
from fairvalue_assets.pricing.matching import match_players

CAPTAIN = ("Ivo Captain", 1990, 38, 3400)
SEASON = {"season_end_year": 2024, "league": "Serie A"}


def match(ours, theirs, overrides=None):
    """One squad on each side, as (name, born, matches, minutes). Their ids count from 1."""
    overrides = overrides or {}
    rows = pl.DataFrame(
        [
            {"row_id": at, **SEASON, "squad": "Ours", "player": name, "born": born, "matches": matches}
            | {"minutes": minutes, "overridden": at in overrides, "override_id": overrides.get(at)}
            for at, (name, born, matches, minutes) in enumerate([*ours, CAPTAIN])
        ],
        schema_overrides={"override_id": pl.Int64},
    )
    played = pl.DataFrame(
        {"player_id": at, **SEASON, "club_id": 5, "name": name, "date_of_birth": date(born, 1, 1)}
        | {"games": games, "played": minutes}
        for at, (name, born, games, minutes) in enumerate([*theirs, CAPTAIN], 1)
    )
    found = match_players(rows, played.select("player_id", "name", "date_of_birth"), played.drop("name"))
    return found.sort("row_id").head(-1)


@pytest.mark.parametrize(
    ("theirs", "doubtful"),
    [
        (("Soren Djuric", 1999, 20, 1510), False),
        (("Đurić Søren", 1999, 20, 1500), False),
        (("Søren Peter Đurić", 1999, 20, 1500), False),
        (("Søren Đurić", 1998, 20, 1500), True),
        (("Søren Đurić", 1999, 10, 700), True),
        (("Pipo", 1999, 20, 1495), True),
    ],
)
def test_a_player_is_found_when_one_thing_differs(theirs, doubtful):
    found = match([("Søren Đurić", 1999, 20, 1500)], [theirs])
    assert found.select("player_id", "doubtful").row(0) == (1, doubtful)


def test_a_team_mate_of_the_same_age_is_only_a_candidate():
    found = match([("Aldo Neri", 1999, 20, 1500)], [("Aldo Rossi", 1999, 12, 600)])
    assert found.select("player_id", "candidate_id", "doubtful").row(0) == (None, 1, True)


def test_namesakes_are_told_apart_by_their_record():
    ours = [("Danilo", 1999, 20, 1500), ("Danilo", 1991, 20, 1500)]
    theirs = [("Danilo", 1991, 20, 1500), ("Danilo", 1999, 3, 90), ("Danilo", 1999, 20, 1500)]
    assert match(ours, theirs)["player_id"].to_list() == [3, 1]


def test_namesakes_with_like_records_wait_for_an_override():
    ours, theirs = [("Danilo", 1999, 20, 1500)], [("Danilo", 1999, 20, 1500), ("Danilo", 1999, 21, 1510)]
    assert match(ours, theirs).select("player_id", "method").row(0) == (None, "unmatched: namesakes")
    assert match(ours, theirs, {0: 2}).select("player_id", "method").row(0) == (2, "override")
    with pytest.raises(UserError, match="id 99, which is not in the release"):
        match(ours, theirs, {0: 99})


def test_an_empty_override_undoes_a_match():
    player = [("Aldo Neri", 1999, 20, 1500)]
    assert match(player, player, {0: None})["player_id"].to_list() == [None]


def test_a_release_without_these_leagues_matches_nobody(study):
    elsewhere = study.but(raw_appearances=study["raw_appearances"].filter(competition_id="PO1"))
    assert elsewhere["player_matches"]["method"].unique().to_list() == ["unmatched: club not in the release"]
    with pytest.raises(UserError, match=r"2021-22 has no player left to study.*unmatched"):
        elsewhere["season_population"]


def relabelled(study, *where):
    """The study with 2022-23's rows in place of 2021-22's, wherever `where` holds."""
    season, players = pl.col("season_end_year"), study["fbref_players"]
    gone, moved = (players.filter(season == year, *where)["row_id"].implode() for year in (2022, 2023))

    def edited(table):
        copies = table.filter(pl.col("row_id").is_in(moved)).with_columns(
            season - 1, pl.col("row_id") + 10**6
        )
        return pl.concat([table.filter(~pl.col("row_id").is_in(gone)), copies])

    return study.but(**{name: edited(study[name]) for name in ("fbref_players", "fbref_statistics")})


def test_a_training_season_with_the_rows_of_another_is_refused_by_name(study):
    with pytest.raises(UserError, match=r"2021-22 has other minutes.*another season's"):
        relabelled(study)["season_population"]


def test_one_league_with_the_rows_of_another_season_is_left_out_and_named(study):
    wrong = relabelled(study, pl.col("league") == "Serie A")
    kept = study["player_seasons"].filter(
        (pl.col("season_end_year") != 2022) | (pl.col("league") != "Serie A")
    )
    columns = ["season_end_year", "player_id", "goals_per90"]
    assert wrong["player_seasons"].select(columns).equals(kept.select(columns))
    verdict = wrong.verdict("player_matches", "regulars_are_matched")
    assert not verdict.passed
    assert verdict.message.startswith("2021-22 (Serie A)")
    assert study.verdict("player_matches", "regulars_are_matched").passed
