"""Who plays whom, and when: leagues, domestic cups and European competitions."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from fairvalue_assets.simulation.timeline import first_saturday
from fairvalue_assets.simulation.world import World

# Every league plays as many rounds, whatever its size, so that games grow linearly with clubs.
ROUNDS_PER_PERIOD = 17
CUP_WEEKS = (4, 10)
EUROPEAN_WEEKS = (3, 6, 9, 12)
# Each competition takes the clubs that finished between these shares of the way down their league.
EUROPEAN_PLACES = {"CL": (0.0, 0.12), "EL": (0.12, 0.26), "UCOL": (0.26, 0.34)}
SECOND_DIVISION = "second division"


def schedule(rng: np.random.Generator, world: World, ladders: list[np.ndarray], period: int) -> pl.DataFrame:
    """Return a period's games. A ladder is a country's clubs, best first, the top flight at its head."""
    rounds = []
    saturday = first_saturday(period)

    def add(competition: str, number: int, day: int, pairs: np.ndarray) -> None:
        rounds.append((competition, number + 1, day, pairs))

    qualified: dict[str, list[int]] = {competition: [] for competition in EUROPEAN_PLACES}
    for league, ladder in zip(world.leagues, ladders, strict=True):
        divisions = {league.id: ladder[: league.clubs], SECOND_DIVISION: ladder[league.clubs :]}
        for competition, clubs in divisions.items():
            if len(clubs) == 0:  # an uncovered league has no second division
                continue
            for week, number in _numbered(range(ROUNDS_PER_PERIOD), period):
                add(competition, number, saturday + 7 * week, _round_robin(clubs, number))
        if league.cup:
            for week, number in _numbered(CUP_WEEKS, period):
                survivors = ladder[: max(2, len(ladder) // 2**number)]
                add(league.cup, number, saturday + 7 * week + 4, draw_pairs(rng, survivors))
        if world.clubs["covered"][int(ladder[0])]:
            for competition, places in EUROPEAN_PLACES.items():
                first, last = np.ceil(np.multiply(places, league.clubs)).astype(int)
                qualified[competition].extend(ladder[first:last])
    for competition, entrants in qualified.items():
        for week, number in _numbered(EUROPEAN_WEEKS, period):
            add(competition, number, saturday + 7 * week + 4, draw_pairs(rng, np.array(entrants, dtype=int)))

    competitions, numbers, days, pairs = zip(*rounds, strict=True)
    sizes = [len(round_pairs) for round_pairs in pairs]
    home, away = np.concatenate(pairs).T
    return pl.DataFrame(
        {
            "competition_id": np.repeat(competitions, sizes),
            "round": np.repeat(numbers, sizes),
            "day": np.repeat(days, sizes) + rng.integers(-1, 2, len(home)),
            "home": home,
            "away": away,
        }
    )


def draw_pairs(rng: np.random.Generator, teams: np.ndarray) -> np.ndarray:
    """Return random pairs of home and away teams; an odd one out has a bye."""
    return rng.permutation(teams)[len(teams) % 2 :].reshape(-1, 2)


def promote_and_relegate(ladder: np.ndarray, top_flight_size: int, points: np.ndarray) -> np.ndarray:
    """Return next season's ladder: each division in its finishing order, after some clubs have swapped."""
    top, second = np.split(ladder, [top_flight_size])
    top = top[np.argsort(-points[top], kind="stable")]
    second = second[np.argsort(-points[second], kind="stable")]
    swapped = len(second) // 2
    staying = len(top) - swapped
    return np.concatenate([top[:staying], second[:swapped], top[staying:], second[swapped:]])


def _numbered(weeks: range | tuple[int, ...], period: int) -> Iterator[tuple[int, int]]:
    """Yield each week with the number of its round, which carries on after the winter break."""
    for number, week in enumerate(weeks, start=period % 2 * len(weeks)):
        yield week, number


def _round_robin(clubs: np.ndarray, number: int) -> np.ndarray:
    """Return one round's pairs, by the circle method: the first club stays put while the others rotate."""
    circle = np.concatenate([clubs[:1], np.roll(clubs[1:], number)])
    pairs = np.column_stack([circle, circle[::-1]])[: len(clubs) // 2]
    return pairs[:, ::-1] if number % 2 else pairs
