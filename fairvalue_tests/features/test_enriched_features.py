from dataclasses import fields, replace
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from fairvalue_assets.contract import ContractError
from fairvalue_assets.features import assets
from fairvalue_assets.features.career import describe_leagues
from fairvalue_assets.features.earlier import earlier_dates
from fairvalue_assets.features.enriched import enrich
from fairvalue_assets.features.enriched_schemas import FAMILIES
from fairvalue_assets.features.playing import Matches, describe_players
from fairvalue_assets.features.ratings import rate_clubs
from fairvalue_assets.features.schemas import (
    EarlierFeaturesSchema,
    EnrichedFeaturesSchema,
    PlayerFeaturesSchema,
)
from fairvalue_assets.features.timeline import Timeline
from fairvalue_assets.features.what_if import follow
from fairvalue_assets.population.eligibility import Tables, assess, select_eligible
from fairvalue_assets.settings import HistorySettings, PopulationSettings, WindowSettings
from fairvalue_assets.sources.window import why_unusable

LEAGUES = pl.DataFrame({"competition_id": ["GB1", "ES1"], "type": "domestic_league"})


def bundle(kind, table):
    return kind(**{part.name: table(part.name) for part in fields(kind)})


@pytest.fixture(scope="module")
def matches(table):
    return bundle(Matches, table)


@pytest.fixture(scope="module")
def snapshot(table):
    return table("release")["last_valuation"].item()


def described(population, matches):
    """From the raw tables, ratings included."""
    ratings = assets.club_ratings(
        matches.raw_games, matches.raw_competitions, matches.raw_appearances, matches.player_profiles
    )
    return enrich(describe_players(population, matches), population, matches, ratings)


def until(day, tables):
    dated = {"raw_transfers": "transfer_date"} | dict.fromkeys(
        ("raw_games", "raw_appearances", "raw_player_valuations"), "date"
    )
    cut = {
        name: getattr(tables, name).filter(pl.col(column) <= day)
        for name, column in dated.items()
        if hasattr(tables, name)
    }
    return replace(tables, **cut)


def earlier(table, tables, snapshot, population, rule="fixtures", count=2):
    settings = (
        PopulationSettings(league_rule=rule),
        HistorySettings(earlier_snapshots=count),
        WindowSettings(),
    )
    found = assets.earlier_populations(tables, population, table("release_health"), snapshot, *settings)
    return assets.earlier_populations.calculation.contract.conform(found)


def test_it_extends_the_published_features_of_the_same_players(table):
    published, enriched = table("player_features"), table("enriched_features")
    assert_frame_equal(enriched.select(published.columns), published)
    added = [name for family in FAMILIES.values() for name in family.dtypes()]
    assert sorted(EnrichedFeaturesSchema.features()) == sorted(PlayerFeaturesSchema.features() + added)
    assert all(enriched[name].drop_nulls().is_finite().all() for name in added)
    # The small release has the Big Five alone.
    assert [name for name in added if enriched[name].n_unique() == 1] == ["other_leagues_share"]


def test_league_shares_are_decayed_minutes_with_europe_in_none():
    day = date(2024, 1, 1)
    games = pl.DataFrame(
        {"competition_id": ["GB1", "PO1", "CL"], "in_league": [True, True, False], "game_id": [1, 2, 3]}
    ).with_columns(player_id=1, minutes_played=90, date=pl.Series([day, day - timedelta(900), day]))
    shares = describe_leagues(Timeline.of(games, "player_id", games.head(1))).row(0, named=True)
    found = {name: share for name, share in shares.items() if share}
    assert found == pytest.approx(
        {
            "premier_league_share": 1 / 3.5,
            "other_leagues_share": 0.5 / 3.5,
            "recent_premier_league_share": 1 / (3 + 1 / 32),
        }
    )


@pytest.mark.parametrize(
    ("populations", "features"),
    [("population", "enriched_features"), ("earlier_populations", "earlier_features")],
)
def test_no_game_after_a_valuation_moves_any_feature(table, matches, populations, features):
    days = table(populations)["valuation_date"].sort()
    days = days.filter(days < matches.raw_games["date"].max())
    for day in (days[0], days[len(days) // 2], days[-1]):
        chosen = (table(populations)["valuation_date"] == day).to_list()
        stored = table(features).filter(chosen).sort("player_id")
        blind = described(table(populations).filter(chosen), until(day, matches))
        assert_frame_equal(
            blind, stored.select(blind.columns), rel_tol=1e-12, abs_tol=1e-12, check_dtypes=False
        )


def test_values_national_team_games_and_row_order_move_nothing(table, matches):
    as_nations = {"competition_id": pl.lit("FIWC"), "game_id": -pl.col("game_id")}
    noisy = {
        name: pl.concat([rows, rows.with_columns(**as_nations)]).sample(fraction=1, shuffle=True, seed=0)
        for name, rows in (("raw_games", matches.raw_games), ("raw_appearances", matches.raw_appearances))
    }
    found = described(table("population").with_columns(market_value_eur=1), replace(matches, **noisy))
    assert_frame_equal(EnrichedFeaturesSchema.conform(found), table("enriched_features"), check_exact=True)


def test_features_read_no_valuation_transfer_or_demographic_table():
    barred = {"raw_player_valuations", "raw_transfers", "raw_players", "audit_groups"}
    for step in (assets.club_ratings, assets.enriched_features, assets.earlier_features):
        assert not barred & set(step.calculation.signature.assets)


@pytest.mark.parametrize("name", ["citizenship", "previous_market_value", "club_id", "earlier_rows"])
def test_an_unlisted_column_is_refused(table, name):
    for schema, asset in (
        (EnrichedFeaturesSchema, "enriched_features"),
        (EarlierFeaturesSchema, "earlier_features"),
    ):
        with pytest.raises(ContractError, match=name):
            schema.conform(table(asset).with_columns(pl.lit(1).alias(name)))


def test_earlier_rows_ignore_later_rows_and_the_recorded_rule(table, snapshot):
    tables, day = bundle(Tables, table), snapshot - timedelta(200)
    population = select_eligible(assess(tables, day, PopulationSettings(league_rule="fixtures")))
    rows = earlier(table, tables, day, population)
    assert rows.height
    assert_frame_equal(rows, earlier(table, until(day, tables), day, population, rule="recorded"))


def test_no_valuation_is_learnt_twice(table):
    rows = table("earlier_populations")
    assert (rows["valuation_date"] <= rows["snapshot"]).all()
    both = pl.concat([found.select("player_id", "valuation_date") for found in (rows, table("population"))])
    assert both.is_unique().all()


def test_earlier_dates_stop_where_the_release_does(table, snapshot):
    health = table("release_health")
    days = earlier_dates(snapshot, 40, health)
    assert 2 < len(days) < 40
    assert not any(why_unusable(day, health) for day in days.values())
    assert earlier(table, bundle(Tables, table), snapshot, table("population"), count=0).is_empty()


def test_a_decayed_sum_halves_with_each_half_life():
    first = date(2024, 1, 1)
    games = pl.DataFrame({"club_id": [1, 1, 2], "game_id": [1, 2, 3], "goals": [8, 1, 100]}).with_columns(
        date=pl.Series([first, first + timedelta(20), first])
    )
    asked = pl.DataFrame({"club_id": [1, 1, 1], "date": [first + timedelta(days) for days in (20, -1, 10)]})
    found = Timeline.of(games, "club_id", asked).decayed_sums(10, goals=pl.col("goals"))
    assert found["goals"].to_list() == pytest.approx([3, 0, 4])


def test_ratings_recover_margins_and_only_europe_moves_a_league():
    def rated(fixtures):
        games = pl.DataFrame(
            fixtures,
            ["competition_id", "home_club_id", "away_club_id", "home_club_goals", "away_club_goals"],
            orient="row",
        ).with_columns(game_id=pl.row_index(), season=2020, date=date(2020, 8, 1), attendance=0)
        last = rate_clubs(games, LEAGUES).sort("game_id").unique("club_id", keep="last")
        return last.sort("club_id")

    leagues = [("GB1", 1, 2, 2, 0), ("GB1", 2, 1, 0, 2), ("ES1", 3, 4, 1, 1), ("ES1", 4, 3, 1, 1)] * 100
    domestic = rated([*leagues, ("FAC", 2, 3, 9, 0)])
    assert domestic["rating"].to_list() == pytest.approx([1, -1, 0, 0], abs=0.02)
    assert domestic["league_level"].to_list() == [0] * 4
    levels = rated([*leagues, ("CL", 3, 1, 3, 0)])["league_level"]
    assert levels[0] < 0 < levels[2]


def test_a_what_if_that_changes_nothing_moves_nothing(table):
    rows = table("enriched_features")
    assert_frame_equal(follow(rows, rows), rows, check_exact=True)


def test_a_what_if_moves_features_about_as_the_real_games_would(table, matches):
    before, population = table("enriched_features"), table("population")
    scoring = replace(matches, raw_appearances=matches.raw_appearances.with_columns(pl.col("goals") + 1))
    real = described(population, scoring)
    guess = follow(before, before.with_columns(real.select(PlayerFeaturesSchema.features())))
    for name in ("goals_per90_180d", "goals_per90_540d", "rated_output_540d", "early_output"):
        assert np.median((guess[name] - before[name]) / (real[name] - before[name])) == pytest.approx(
            1, abs=0.1
        )


def test_a_what_if_stays_within_the_contract(table):
    before = table("enriched_features")
    after = follow(before, before.with_columns(minutes=1, minutes_last_365=0, goals_per90=0.0, age=45.0))
    EnrichedFeaturesSchema.conform(after)
    assert after.null_count().equals(before.null_count())
    assert (after["minutes_540d"] < before["minutes_540d"]).all()
    assert (after["debut_age"] + after["career_years"]).to_numpy() == pytest.approx(45)
