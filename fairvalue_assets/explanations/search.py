"""The batched search: every player's candidates of a round are scored in one call of the model.

Each player keeps one best candidate. Until it reaches his next tier, a higher estimate is better; from then
on, a smaller change is. All players share the random draws, so an answer does not depend on the batch.
"""

from dataclasses import dataclass

import numpy as np

from fairvalue_assets.explanations.output import LEVERS
from fairvalue_assets.explanations.questions import Questions

_DRAWN, _SCORED = 160, 48  # for each player and round: most draws are impossible, repeated or too large
_OUT_OF_REACH = 1.2  # in logs, divided by the rounds so far: a player further from his target is given up
_CUTS = np.array([1, 2, 3, 5, 8, 15, 30, 60, 120, 250, 500])  # taken off a lever, to shrink a change


@dataclass
class _Best:
    """Each player's best candidate so far, and its estimate."""

    questions: Questions
    more: np.ndarray
    scores: np.ndarray

    @property
    def found(self) -> np.ndarray:
        return self.scores >= self.questions.targets

    def consider(self, players: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        """Try a row of candidates for each of these players, and return those whose best got better."""
        rows, more = self._worth_scoring(
            players.repeat(candidates.shape[1]), candidates.reshape(-1, len(LEVERS))
        )
        scores = self.questions.score(rows, more)
        reached = scores >= self.questions.targets[rows]
        is_closer = ~self.found[rows] & (scores >= self.scores[rows])
        rows, more, scores, reached = _where(reached | is_closer, rows, more, scores, reached)
        # By player. Those that reach the target come first, smallest first; then the rest, highest first.
        rank = np.where(reached, self.questions.size(rows, more), -scores)
        order = np.lexsort((rank, ~reached, rows))
        improved, first = np.unique(rows[order], return_index=True)
        winners = order[first]
        self.more[improved], self.scores[improved] = more[winners], scores[winners]
        return improved

    def _worth_scoring(self, rows: np.ndarray, more: np.ndarray) -> list[np.ndarray]:
        """Return each player's first few distinct, possible candidates that are smaller than any found."""
        best_size = self.questions.size(np.arange(len(self.more)), self.more)
        size_to_beat = np.where(self.found, best_size, np.inf)
        rows, more = _where(self.questions.size(rows, more) < size_to_beat[rows], rows, more)
        rows, more = _where(_first_occurrences(rows, more), rows, more)
        rows, more = _where(self.questions.possible(rows, more), rows, more)
        number_within_player = np.arange(len(rows)) - np.searchsorted(rows, rows)
        return _where(number_within_player < _SCORED, rows, more)


def search(questions: Questions, seed: int) -> np.ndarray:
    """Return the smallest change found for each player; all zeros where there is none."""
    random = np.random.default_rng(seed)
    best = _Best(questions, np.zeros_like(questions.room), questions.estimates.copy())
    # A random local search, for everyone below the top tier.
    players = np.flatnonzero(np.isfinite(questions.targets))
    for done in range(questions.search_rounds):
        best.consider(players, _vary(best.more[players], questions.room[players], random, afresh=done == 0))
        shortfall = (questions.targets - best.scores)[players]
        players = players[shortfall < _OUT_OF_REACH / (done + 1)]
    # Then each change that was found is cut, one lever at a time, for as long as it still reaches the tier.
    players = np.flatnonzero(best.found)
    cuts = (_CUTS[:, None, None] * np.eye(len(LEVERS), dtype=int)).reshape(-1, len(LEVERS))
    while len(players):
        players = best.consider(players, (best.more[players, None] - cuts).clip(0))
    return np.where(best.found[:, None], best.more, 0)


def _vary(more: np.ndarray, room: np.ndarray, random: np.random.Generator, *, afresh: bool) -> np.ndarray:
    """Return new candidates for each player. Each lever stays, moves a little, or is drawn again."""
    more, room, shape = more[:, None], room[:, None], (_DRAWN, len(LEVERS))
    # The clipping makes no rise, and the largest, likely. Half are squared, to favour small rises.
    share_of_room = random.uniform(-0.2, 1.1, shape).clip(0, 1) ** random.choice([1, 2], (_DRAWN, 1))
    anywhere = room * share_of_room
    nearby = more + random.normal(size=shape) * (1 + random.choice([0.1, 0.4], shape) * (more + room / 10))
    move = random.choice(3, shape, p=[0, 0, 1] if afresh else [0.4, 0.35, 0.25])
    return np.choose(move, [more, nearby, anywhere]).round().clip(0, room).astype(int)


def _first_occurrences(rows: np.ndarray, more: np.ndarray) -> np.ndarray:
    """Return the positions of the candidates that repeat no earlier one of the same player."""
    keys = np.column_stack([rows, more])
    codes = np.ravel_multi_index(tuple(keys.T), keys.max(axis=0, initial=0) + 1)  # quicker than unique rows
    return np.sort(np.unique(codes, return_index=True)[1])


def _where(chosen: np.ndarray, *arrays: np.ndarray) -> list[np.ndarray]:
    """Return the chosen entries of each array."""
    return [array[chosen] for array in arrays]
