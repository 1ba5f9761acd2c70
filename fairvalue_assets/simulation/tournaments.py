"""National-team games. They follow citizenship, so they have no bearing on anything else."""

import numpy as np
import polars as pl

from fairvalue_assets.simulation import geography
from fairvalue_assets.simulation.fixtures import draw_pairs
from fairvalue_assets.simulation.timeline import day_of, period_of
from fairvalue_assets.simulation.world import World

NATIONAL_TEAM_IDS = {country: number for number, country in enumerate(geography.COUNTRIES, start=1)}
# Each tournament's id, the season that upstream files it under, its first day and its entrants.
TOURNAMENTS = (
    ("FIWC", 2021, day_of(2022, 12, 12), geography.COUNTRIES),
    ("AFAC", 2022, day_of(2024, 1, 2), geography.ASIAN_COUNTRIES),
    ("EURO", 2023, day_of(2024, 6, 15), geography.UEFA_COUNTRIES),
    ("COPA", 2023, day_of(2024, 6, 21), geography.SOUTH_AMERICAN_COUNTRIES),
    ("AFCN", 2024, day_of(2025, 12, 22), geography.AFRICAN_COUNTRIES),
)
ROUNDS = 3


def play_tournaments(
    rng: np.random.Generator, world: World, first_game: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return games and line-ups. A country fields its eleven best players, or as many as there are."""
    rows, squads = [], []
    for competition, season, start, countries in TOURNAMENTS:
        for number in range(ROUNDS):
            for home, away in draw_pairs(rng, np.array(list(countries))).tolist():
                rows.append((competition, season, number + 1, start + 3 * number, home, away))
        squads.append(
            world.players.with_row_index("player")
            .filter(world.club_of[period_of(np.array(start))] >= 0)
            .filter(pl.col("talent").rank("ordinal", descending=True).over("citizenship") <= 11)
            .select("player", "position", country="citizenship", competition_id=pl.lit(competition))
        )
    columns = ["competition_id", "season", "round", "day", "home_club_name", "away_club_name"]
    games = pl.DataFrame(rows, schema=columns, orient="row").with_columns(
        game=np.arange(len(rows)) + first_game
    )
    lineups = (
        games.unpivot(columns[-2:], index=["game", "competition_id"], value_name="country")
        .join(pl.concat(squads), on=["competition_id", "country"])
        .sort("game", "player")
    )
    lineups = lineups.with_columns(
        club_id=pl.col("country").replace_strict(NATIONAL_TEAM_IDS),
        goals=rng.poisson(0.13 * (lineups["position"] != "Goalkeeper").to_numpy()),
    )
    for side in ("home", "away"):
        scorers = lineups.filter(pl.col("variable") == f"{side}_club_name")
        goals = np.bincount(scorers["game"] - first_game, scorers["goals"], len(games)).astype(int)
        games = games.with_columns(
            pl.Series(f"{side}_goals", goals),
            pl.col(f"{side}_club_name").replace_strict(NATIONAL_TEAM_IDS).alias(f"{side}_club_id"),
        )
    return games, lineups.select(
        "game", "player", "club_id", "goals", club_name="country",
        on=0, off=90, minutes=90, replaces=-1, assists=0, yellow_cards=0, red_cards=0,
    )  # fmt: skip
