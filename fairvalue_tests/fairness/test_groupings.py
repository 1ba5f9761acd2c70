"""Who is in which group, and what became of him, on players made by hand."""

from datetime import date

import polars as pl
import pytest

from fairvalue_assets.fairness.groupings import BUILT_IN
from fairvalue_assets.fairness.outcomes import FollowUpTables, follow_up
from fairvalue_assets.fairness.valuations import STRATA, People, describe_valuations
from fairvalue_assets.population.people import groups_of

VALUED = date(2022, 6, 1)


def described(citizenship="Spain", born="Spain", league="ES1", debut=date(2021, 8, 1)):
    player = {"player_id": [1]}
    population = pl.DataFrame(
        player | {"valuation_date": VALUED, "league": league, "market_value_eur": 1_000_000}
    )
    countries = {"country_of_citizenship": [citizenship], "country_of_birth": [born]}
    return describe_valuations(
        People(
            population,
            population.clear(),
            pl.DataFrame(player | {"position": "Attack", "date_of_birth": date(2000, 7, 1)}),
            groups_of(pl.DataFrame(player | countries, schema_overrides=dict.fromkeys(countries, pl.String))),
            pl.DataFrame({"player_id": [1, 2], "competition_id": league, "date": [debut, date(2019, 8, 1)]}),
        )
    )


@pytest.mark.parametrize(
    ("player", "origin", "birthplace"),
    [
        (("Spain", "Spain", "ES1"), "domestic", "born in the league's country"),
        (("Spain", "Spain", "GB1"), "UEFA foreign", "born abroad"),
        (("Morocco", "Spain", "ES1"), "non-UEFA", "born in the league's country"),
        (("Turkey", "Turkey", "TR1"), "domestic", "born in the league's country"),
        (("Wales", "England", "GB1"), "UEFA foreign", "born in the league's country"),
        (("Germany", "East Germany (GDR)", "L1"), "domestic", "born in the league's country"),
        (("Russia", "UdSSR", "RU1"), "domestic", None),
        (("Russia", "UdSSR", "L1"), "UEFA foreign", "born abroad"),
        (("Spain", "Spain", "XX1"), None, None),
        ((None, None, "ES1"), None, None),
    ],
)
def test_origin_and_birthplace_follow_the_league(player, origin, birthplace):
    found = described(*player).select(**{one.name: one.label for one in BUILT_IN}).row(0, named=True)
    assert (found["origin"], found["birthplace"], found["birth_half"]) == (
        origin,
        birthplace,
        "July to December",
    )


@pytest.mark.parametrize(
    ("debut", "band"), [(date(2021, 8, 1), "0-1.5"), (date(2020, 9, 1), "1.5-4"), (date(2019, 9, 1), None)]
)
def test_a_debut_as_the_record_starts_may_be_no_debut(debut, band):
    assert described(debut=debut).select(STRATA["years_covered"]).item() == band


def followed(snapshot, games, fee=3_000_000.0):
    later = FollowUpTables(
        pl.DataFrame(
            {
                "player_id": 1,
                "date": [date(2022, 12, 1), date(2023, 6, 10)],
                "market_value_in_eur": [5, 2_000_000],
            }
        ),
        pl.DataFrame(
            {"player_id": 1, "date": [VALUED, *games], "competition_id": "ES1", "minutes_played": 90}
        ),
        pl.DataFrame({"player_id": [1], "transfer_date": date(2023, 1, 5), "transfer_fee": fee}),
    )
    later = FollowUpTables(*(table.cast({"player_id": pl.Int64}) for table in vars(later).values()))
    outcomes = follow_up(described(), later, snapshot)
    return outcomes.select(pl.col("next_value", "next_fee").exp().round(6), "next_minutes", "leaves").rows()


def test_outcomes_are_of_the_next_year_and_of_nothing_after_the_snapshot():
    autumn, spring, next_autumn = date(2022, 9, 1), date(2023, 3, 1), date(2023, 9, 1)
    assert followed(date(2024, 1, 1), [autumn, spring, next_autumn]) == [(2, 3, 180, False)]
    assert followed(date(2024, 1, 1), [autumn, next_autumn], fee=0.0) == [(2, None, None, True)]
    assert followed(date(2023, 6, 5), [spring]) == [(None, 3, 90, False)]
    assert followed(date(2023, 5, 31), [spring]) == []
