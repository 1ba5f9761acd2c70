"""Upstream's `competitions`, `clubs`, `players`, `player_valuations` and `transfers`.

As upstream, every "current" column describes the day of publication, even on an old valuation's row.
"""

import numpy as np
import polars as pl

from fairvalue_assets.simulation import names
from fairvalue_assets.simulation.geography import UEFA_COUNTRIES
from fairvalue_assets.simulation.mark import SIMULATED_MARK
from fairvalue_assets.simulation.match_tables import DATE, look_up
from fairvalue_assets.simulation.matches import History
from fairvalue_assets.simulation.timeline import SEASONS, season_of
from fairvalue_assets.simulation.tournaments import NATIONAL_TEAM_IDS, TOURNAMENTS
from fairvalue_assets.simulation.world import SQUAD, World, contract_end_year

# Each competition without a country: its name, type and confederation.
INTERNATIONAL_COMPETITIONS = {
    "CL": ("uefa-champions-league", "international_cup", "europa"),
    "EL": ("uefa-europa-league", "other", "europa"),
    "UCOL": ("uefa-conference-league", "other", "europa"),
    "FIWC": ("world-cup", "national_team_competition", "fifa"),
    "EURO": ("uefa-euro", "national_team_competition", "europa"),
    "COPA": ("copa-america", "national_team_competition", "amerika"),
    "AFCN": ("africa-cup-of-nations", "national_team_competition", "afrika"),
    "AFAC": ("afc-asian-cup", "national_team_competition", "asien"),
    SIMULATED_MARK: ("simulated-release", "other", "europa"),
}
BLANK = pl.lit(None, pl.String)


def competitions_table(world: World) -> pl.DataFrame:
    rows: list[tuple] = [
        (key, name, name.replace("-", "_"), kind, -1, None, None, confederation, None)
        for key, (name, kind, confederation) in INTERNATIONAL_COMPETITIONS.items()
    ]
    for league in world.leagues:
        confederation = "europa" if league.country in UEFA_COUNTRIES else "amerika"
        where = (league.country_id, league.country, league.id, confederation, league.clubs)
        rows.append((league.id, league.name, "first_tier", "domestic_league", *where))
        if league.cup:
            rows.append((league.cup, f"{league.country} cup", "domestic_cup", "domestic_cup", *where))
    columns = ["competition_id", "name", "sub_type", "type", "country_id", "country_name"]
    columns += ["domestic_league_code", "confederation", "total_clubs"]
    code = names.slug(pl.col("name"))
    return (
        pl.DataFrame(rows, schema=columns, orient="row")
        .select("competition_id", code.alias("competition_code"), code, *columns[2:], url=BLANK)
        .sort("competition_id")
    )


def clubs_table(world: World, history: History) -> pl.DataFrame:
    """Return the clubs that have been in a top flight; as upstream, a relegated one keeps its league."""
    squads = world.squads[-1]
    countries = np.array([league.country for league in world.leagues])[world.clubs["league"]]
    foreigners = (world.players["citizenship"].to_numpy()[squads] != countries[:, None]).sum(axis=1)
    birth_years = 1970 + world.players["born"].to_numpy()[squads].mean(axis=1) / 365.25
    return world.clubs.select(
        "club_id",
        club_code=names.slug(pl.col("club_name")),
        name="club_name",
        domestic_competition_id="league_id",
        total_market_value=BLANK,
        squad_size=len(SQUAD),
        average_age=(SEASONS.stop + 0.5 - birth_years).round(1),
        foreigners_number=foreigners,
        foreigners_percentage=(100 * foreigners / len(SQUAD)).round(1),
        national_team_players=pl.lit(None, pl.Int64),
        stadium_name=pl.col("town") + " Arena",
        stadium_seats="seats",
        net_transfer_record=pl.lit("+-0"),
        coach_name="coach",
        last_season=SEASONS[-1] - history.top_flight[::-1].argmax(axis=0),
        filename=BLANK,
        url=BLANK,
    ).filter(history.top_flight.sum(axis=0) > 0)


def players_table(
    rng: np.random.Generator,
    world: World,
    history: History,
    valuations: pl.DataFrame,
    appearances: pl.DataFrame,
) -> pl.DataFrame:
    values = valuations.group_by("player").agg(latest=pl.col("value").last(), peak=pl.col("value").max())
    caps = (
        appearances.filter(pl.col("competition_id").is_in([tournament[0] for tournament in TOURNAMENTS]))
        .group_by("player_id")
        .agg(caps=pl.len(), goals=pl.col("goals").sum())
    )
    players, count = world.players, len(world.players)
    is_active = world.club_of[::-1] >= 0  # by period, from the last, which has no games
    periods_since_playing = is_active[1:].argmax(axis=0)
    last_season = SEASONS[-1] - periods_since_playing // 2
    return (
        pl.concat([players, _current_clubs(world, history)], how="horizontal")
        .with_columns(player=np.arange(count), contract_end=contract_end_year(players, SEASONS.stop))
        .join(values, on="player", how="left", maintain_order="left")
        .join(caps, on="player_id", how="left", maintain_order="left")
        .select(
            "player_id",
            "first_name",
            "last_name",
            "name",
            last_season=last_season,
            current_club_id="club_id",
            player_code=names.slug(pl.col("name")),
            country_of_birth=pl.when(pl.col("player") % 8 == 0)  # one in eight takes another's country
            .then(pl.col("citizenship").shift())
            .otherwise("citizenship"),
            city_of_birth=world.clubs["town"].gather(rng.integers(len(world.clubs), size=count)),
            country_of_citizenship="citizenship",
            date_of_birth=pl.format("{} 00:00:00", pl.col("born").cast(pl.Date)),
            sub_position="sub_position",
            position="position",
            foot="foot",
            height_in_cm="height",
            contract_expiration_date=pl.when(pl.Series(is_active[0])).then(
                pl.format("{}-06-30 00:00:00", "contract_end")
            ),
            agent_name=names.last_names(rng, 50).gather(rng.integers(50, size=count)) + " Sports",
            image_url=BLANK,
            international_caps="caps",
            international_goals="goals",
            current_national_team_id=pl.when(pl.col("caps") > 0).then(
                pl.col("citizenship").replace_strict(NATIONAL_TEAM_IDS)
            ),
            url=BLANK,
            current_club_domestic_competition_id="league_id",
            current_club_name="club_name",
            market_value_in_eur="latest",
            highest_market_value_in_eur="peak",
        )
        .sort("player_id")
    )


def valuations_table(world: World, history: History, valuations: pl.DataFrame) -> pl.DataFrame:
    current = _current_clubs(world, history)
    return valuations.select(
        player_id=look_up(world.players["player_id"], "player"),
        date=DATE,
        market_value_in_eur="value",
        current_club_name=look_up(current["club_name"], "player"),
        current_club_id=look_up(current["club_id"], "player"),
        player_club_domestic_competition_id=look_up(current["league_id"], "player"),
    ).sort("date", "player_id")


def transfers_table(world: World, transfers: pl.DataFrame) -> pl.DataFrame:
    year = pl.lit(pl.Series(season_of(transfers["day"].to_numpy()) % 100))
    return transfers.select(
        player_id=look_up(world.players["player_id"], "player"),
        transfer_date=DATE,
        transfer_season=pl.format("{}/{}", year, year + 1),
        from_club_id=look_up(world.clubs["club_id"], "club"),
        to_club_id=look_up(world.clubs["club_id"], "to_club"),
        from_club_name=look_up(world.clubs["club_name"], "club"),
        to_club_name=look_up(world.clubs["club_name"], "to_club"),
        transfer_fee=pl.col("fee").cast(pl.Float64),
        market_value_in_eur=pl.col("value").cast(pl.Float64),
        player_name=look_up(world.players["name"], "player"),
    ).sort("transfer_date", "player_id", descending=[True, False])


def _current_clubs(world: World, history: History) -> pl.DataFrame:
    """Return each player's last club. One outside the last season's top flights has no league."""
    league = pl.when(pl.Series(history.top_flight[-1])).then("league_id")
    return world.clubs.select("club_id", "club_name", league)[world.last_club]
