"""Clubs, players and who belongs where in each period. `club` and `player` are row numbers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fairvalue_assets.simulation import names
from fairvalue_assets.simulation.geography import UNCOVERED_LEAGUES, League, draw_citizenships
from fairvalue_assets.simulation.timeline import WINDOW_DAYS

# Every squad has the same places, and a player only ever moves to the same place in another squad.
SQUAD = (
    *[("Goalkeeper", "Goalkeeper")] * 3,
    *[("Defender", "Centre-Back")] * 5,
    *[("Defender", "Left-Back"), ("Defender", "Right-Back")] * 2,
    *[("Midfield", "Defensive Midfield"), ("Midfield", "Attacking Midfield")] * 2,
    *[("Midfield", "Central Midfield")] * 4,
    *[("Attack", "Left Winger"), ("Attack", "Right Winger")] * 2,
    *[("Attack", "Centre-Forward")] * 3,
)
SUMMER_MOVE_SHARE, WINTER_MOVE_SHARE, AGREED_MOVE_SHARE = 0.18, 0.05, 0.05
NAMESAKE_EVERY = 150


@dataclass(frozen=True)
class World:
    leagues: list[League]
    clubs: pl.DataFrame
    players: pl.DataFrame
    squads: np.ndarray  # the player at [period, club, place]

    @cached_property
    def club_of(self) -> np.ndarray:
        """The club at [period, player], or -1 outside his career."""
        clubs = np.full((len(self.squads), len(self.players)), -1)
        for period, squads in enumerate(self.squads):
            clubs[period, squads] = np.arange(len(squads))[:, None]
        return clubs

    @cached_property
    def last_club(self) -> np.ndarray:
        """Each player's club on the day of publication, or the one at which he retired."""
        return _last_club(self.squads, len(self.players))


def create_world(rng: np.random.Generator, leagues: list[League]) -> World:
    clubs = _create_clubs(rng, leagues)
    squads, players = _run_careers(rng, clubs["stature"].to_numpy())
    played_in = clubs["league"].to_numpy()[_last_club(squads[:-1], len(players))]
    citizenships = pl.Series(draw_citizenships(rng, leagues, played_in), dtype=pl.String)
    return World(leagues, clubs, _describe(rng, players).with_columns(citizenship=citizenships), squads)


def _create_clubs(rng: np.random.Generator, leagues: list[League]) -> pl.DataFrame:
    """Return each league's clubs from the greatest down, with a small second division if it is covered."""
    divisions = []
    for number, league in enumerate(leagues):
        covered = league.id not in {other.id for other in UNCOVERED_LEAGUES}
        second_division_clubs = 2 * max(1, league.clubs // 8) if covered else 0
        rank = np.arange(league.clubs + second_division_clubs)
        division = {
            "league": number,
            "league_id": league.id,
            "covered": covered,
            "stature": league.level - 0.85 * np.log((rank + 1) / league.clubs).clip(-2.6) - 0.8,
        }
        divisions.append(pl.DataFrame(division))
    clubs = pl.concat(divisions)
    towns = names.towns(rng, len(clubs))
    return clubs.with_columns(
        club_id=np.arange(len(clubs)) + 101,
        town=towns,
        club_name=names.club_names(rng, towns),
        coach=names.full_names(rng, len(clubs)),
        stature=pl.col("stature") + rng.normal(0, 0.1, len(clubs)),
        seats=(22_000 * (0.35 * pl.col("stature") + rng.normal(0, 0.25, len(clubs))).exp()).cast(pl.Int64),
    )


def _run_careers(rng: np.random.Generator, stature: np.ndarray) -> tuple[np.ndarray, pl.DataFrame]:
    """Return the player at [period, club, place], and the table of players.

    A seat is one place in one club's squad. The seats are filled, and then in each transfer window some
    players move, and those who retire are replaced.
    """
    size = len(stature) * len(SQUAD)
    seat_stature = np.repeat(stature, len(SQUAD))

    def recruit(seats: np.ndarray, ages: np.ndarray, day: int) -> pl.DataFrame:
        return pl.DataFrame(
            {
                "place": seats % len(SQUAD),
                "born": day - (ages * 365.25).astype(int),
                "joined": np.full(len(seats), day),
                "talent": seat_stature[seats] + rng.normal(0, 0.5, len(seats)),
            }
        )

    players = recruit(np.arange(size), rng.triangular(17, 22, 37, size), WINDOW_DAYS[0])
    periods = [np.arange(size)]
    for period, day in enumerate(WINDOW_DAYS[1:], start=1):
        is_last = day == WINDOW_DAYS[-1]
        is_summer = period % 2 == 0
        share = SUMMER_MOVE_SHARE if is_summer else WINTER_MOVE_SHARE
        if is_last:
            share = AGREED_MOVE_SHARE
        holders = _trade(rng, periods[-1], players["talent"].to_numpy(), seat_stature, share)
        if is_summer and not is_last:
            ages = (day - players["born"].to_numpy()[holders]) / 365.25
            vacant = np.flatnonzero(rng.random(size) < 0.04 + 0.1 * (ages - 31).clip(0))
            # An even number keeps the total even, and so never the pinned release's 50,149.
            vacant = vacant[len(vacant) % 2 :]
            holders[vacant] = len(players) + np.arange(len(vacant))
            players = pl.concat([players, recruit(vacant, 16.5 + rng.gamma(2, 1.4, len(vacant)), day)])
        periods.append(holders)
    return np.reshape(periods, (len(periods), len(stature), len(SQUAD))), players


def _trade(
    rng: np.random.Generator, holders: np.ndarray, talent: np.ndarray, stature: np.ndarray, share: float
) -> np.ndarray:
    """Return each seat's player once a share have moved. The better tend to get the greater clubs."""
    seats = np.flatnonzero(rng.random(len(holders)) < share)
    places = seats % len(SQUAD)
    by_talent = np.lexsort((talent[holders[seats]] + rng.normal(0, 0.5, len(seats)), places))
    by_stature = np.lexsort((stature[seats], places))
    traded = holders.copy()
    traded[seats[by_stature]] = holders[seats[by_talent]]
    return traded


def _last_club(squads: np.ndarray, player_count: int) -> np.ndarray:
    clubs = np.full(player_count, -1)
    for period in squads:
        clubs[period] = np.arange(len(period))[:, None]
    return clubs


def _describe(rng: np.random.Generator, players: pl.DataFrame) -> pl.DataFrame:
    count = len(players)
    positions, sub_positions = np.array(SQUAD)[players["place"].to_numpy()].T
    named_as = np.arange(count)
    named_as[NAMESAKE_EVERY::NAMESAKE_EVERY] = rng.integers(count, size=(count - 1) // NAMESAKE_EVERY)
    is_tall = np.isin(sub_positions, ["Goalkeeper", "Centre-Back"])
    is_goalkeeper = np.asarray(positions) == "Goalkeeper"
    mean_height = 180 + 8 * is_tall + 3 * is_goalkeeper
    return players.with_columns(
        player_id=10_001 + rng.permutation(count),
        first_name=names.first_names(rng, count).gather(named_as),
        last_name=names.last_names(rng, count).gather(named_as),
        position=pl.Series(positions),
        sub_position=pl.Series(sub_positions),
        foot=pl.Series(_feet(rng, np.asarray(sub_positions))),
        height=rng.normal(mean_height, 5).round().astype(int),
        flair=rng.normal(0, 0.35, count),  # how much more he scores and creates than others in his place
        reputation=rng.normal(0, 0.33, count),  # what the market sees in him and no table records
        contract_term=rng.integers(3, 6, count),
        contract_phase=rng.integers(60, size=count),
    ).with_columns(name=pl.concat_str("first_name", "last_name", separator=" "))


def contract_end_year(players: pl.DataFrame, season: np.ndarray | int) -> np.ndarray:
    """Return the year in which each one's contract of `season` ends. It runs down, and is then renewed."""
    return season + 1 + (players["contract_phase"].to_numpy() - season) % players["contract_term"].to_numpy()


def _feet(rng: np.random.Generator, sub_positions: np.ndarray) -> np.ndarray:
    """Return each player's foot. A full-back plays on the side of his."""
    feet = rng.choice(["right", "left", "both"], len(sub_positions), p=[0.72, 0.24, 0.04])
    return np.select([sub_positions == "Left-Back", sub_positions == "Right-Back"], ["left", "right"], feet)
