from datetime import date, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from fairvalue_assets.contract import ContractError
from fairvalue_assets.errors import UserError
from fairvalue_assets.pricing.contracts import observed_contracts, with_contract_years, with_days_injured
from fairvalue_assets.pricing.schemas import PlayerSeasonsSchema
from fairvalue_assets.settings import PricingSettings

VALUED = date(2024, 6, 1)
SEASONS = pl.DataFrame(
    {"row_id": [1, 2], "player_id": [1, 2], "valuation_date": VALUED, "season_end_year": 2024}
)


def day(offset):
    return None if offset is None else VALUED + timedelta(days=offset)


def spells(*days):
    rows = [(1, day(start), day(end)) for start, end in days]
    return pl.DataFrame(rows, {"player_id": int, "from_date": pl.Date, "to_date": pl.Date}, orient="row")


@pytest.mark.parametrize(
    ("sightings", "years"),
    [
        ([(-400, 30), (0, 1461), (1, 2000)], 4),
        ([(1, 1461)], None),
        ([(-400, -30)], None),
        ([(-400, 1461), (-10, None)], None),
    ],
)
def test_only_the_last_contract_seen_by_the_valuation_counts(sightings, years):
    found = with_contract_years(SEASONS, spells(*sightings)).sort("row_id")
    assert found["contract_years"].to_list() == [years, None]


def test_each_injured_day_up_to_the_valuation_counts_once():
    injuries = spells(
        (-400, -360), (-100, -91), (-100, -91), (-98, -97), (-95, -86), (-2, 50), (5, 9), (-900, None)
    )
    found = with_days_injured(SEASONS, injuries).sort("row_id")
    assert found.select("days_injured", "injured_now").rows() == [(5 + 15 + 3, 1), (0, 0)]
    assert with_days_injured(SEASONS, spells())["days_injured"].to_list() == [None, None]


def test_a_release_is_dated_by_its_last_deals_and_not_by_those_agreed_ahead():
    players = pl.DataFrame({"player_id": [1, 2], "contract_expiration_date": [day(900), day(30)]})
    dated = pl.DataFrame({"date": [VALUED]})
    transfers = pl.DataFrame({"transfer_date": [*map(day, [180, 181, 183, 184, 186, 213, 394, 395])]})
    assert observed_contracts(players, dated, dated, transfers).rows() == [
        (1, "contract", day(187), day(900))
    ]
    assert observed_contracts(players, dated, dated, transfers.clear())["from_date"][0] == day(1)


def test_nothing_after_a_season_changes_its_features(study):
    def until_july(name, column="date"):
        return study[name].filter(pl.col(column) < date(2024, 7, 1))

    earlier = study.but(
        **{name: until_july(name) for name in ("raw_appearances", "raw_games", "raw_player_valuations")},
        contracts_and_injuries=until_july("contracts_and_injuries", "from_date"),
        fbref_players=study["fbref_players"].filter(pl.col("season_end_year") <= 2024),
    )
    expected = study["player_seasons"].filter(pl.col("season_end_year") <= 2024)
    assert_frame_equal(earlier["player_seasons"], expected, check_exact=True)


def test_neither_values_nor_citizenship_reach_a_feature(study):
    changed = study.but(
        raw_player_valuations=study["raw_player_valuations"].with_columns(pl.col("market_value_in_eur") * 3),
        raw_players=study["raw_players"].with_columns(pl.col("country_of_citizenship").reverse()),
    )
    assert changed["player_seasons"].drop("log_value").equals(study["player_seasons"].drop("log_value"))


@pytest.mark.parametrize(("name", "message"), [("Nation", "demographic"), ("origin", "origin")])
def test_a_column_off_the_allow_list_is_refused(study, name, message):
    with pytest.raises(ContractError, match=message):
        PlayerSeasonsSchema.conform(study["player_seasons"].with_columns(pl.lit("ENG").alias(name)))


def test_a_part_season_is_refused_in_the_split_and_left_out_elsewhere(study):
    def halved(season):
        minutes = pl.when(season_end_year=season).then(pl.col("minutes") // 2).otherwise("minutes")
        statistics = study["fbref_statistics"].with_columns(minutes=minutes)
        return study.but(fbref_statistics=statistics, player_matches=study["player_matches"])[
            "season_population"
        ]

    with pytest.raises(UserError, match="2023-24 is a part season"):
        halved(2024)
    assert halved(2026).filter(excluded="part season")["season_end_year"].unique().to_list() == [2026]


def test_a_season_outside_the_files_is_refused_with_those_inside(study):
    with pytest.raises(UserError, match=r"2029-30 is not in the FBref tables.*2022, 2023, 2024, 2025, 2026"):
        study.but(pricing_settings=PricingSettings(test_season=2030))["season_population"]
