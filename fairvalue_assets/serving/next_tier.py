"""The route to the next tier, as changes that reach it when they are sent back."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from math import exp
from typing import ClassVar

import numpy as np

from fairvalue_assets.errors import UserError
from fairvalue_assets.explanations.output import LEVERS, in_words
from fairvalue_assets.explanations.questions import Questions
from fairvalue_assets.explanations.search import search
from fairvalue_assets.population.football import TIERS, tier_of
from fairvalue_assets.serving.answers import Route
from fairvalue_assets.serving.profiles import COMPUTED, TOTALS, Given, Inputs
from fairvalue_assets.serving.scored_inputs import ScoredInputs

# The search holds all else still. Sent back, what depends on a lever moves too, so it may take more:
# these shares of the room that each lever has left.
_FURTHER = np.array([0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 0.8, 1])[:, None]
_SCORING = ("goals", "assists")
_NOT_FOUND = (
    "No rise in match output, in the same games and within the range seen in his position, "
    "was found to lift it a tier."
)


@dataclass(frozen=True)
class ProfileQuestions(Questions):
    """The same for one typed profile. Each change is scored as it would be sent, with new imputations."""

    search_rounds: ClassVar[int] = 4  # each is costly, and a smooth estimate needs few

    given: Given
    score_profiles: Callable[[Sequence[Given]], ScoredInputs]

    @cached_property
    def estimates(self) -> np.ndarray:
        return self.score_profiles([self.given]).log_values

    def score(self, rows: np.ndarray, more: np.ndarray) -> np.ndarray:
        if not len(rows):
            return np.zeros(0)
        scored = self.score_profiles([_kept(self.given) | _changes(self, one, self.given) for one in more])
        is_refused = np.isin(np.arange(len(rows)), list(scored.refusals))
        return np.where(is_refused, -np.inf, scored.log_values)


def find_route(
    questions: Questions, given: Given, estimate: Callable[[Given], np.ndarray], seed: int
) -> Route:
    """Return the smallest rise in match output found that lifts one player's estimate a tier.

    `given` is what the user has sent so far, and `estimate` returns the log value for what would be sent.
    """
    target = questions.targets[0]
    if not np.isfinite(target):
        return Route(found=False, summary=f"The estimate is in the top tier, {TIERS[-1]}, already.")
    for more in _candidates(questions, seed):
        changes = _changes(questions, more, given)
        with suppress(UserError):
            log_values = estimate(_kept(given) | changes)
            if log_values[0] >= target:
                words = in_words(
                    {f"more_{lever}": int(count) for lever, count in zip(LEVERS, more, strict=True)}
                )
                tier = tier_of(np.exp(log_values))[0]
                return Route(
                    found=True,
                    summary=f"{words} over two years would lift the estimate to {tier}.",
                    to_tier=tier,
                    value_eur=round(exp(log_values[0])),
                    changes=changes,
                )
    return Route(found=False, summary=_NOT_FOUND)


def _candidates(questions: Questions, seed: int) -> Iterator[np.ndarray]:
    """Yield rises to try, each a count for every lever: what the search found, then larger ones by size."""
    best = search(questions, seed)
    if not best.any():
        return
    yield best[0]
    steps = np.ceil(_FURTHER * (questions.room - best))
    more_of_the_same = best + np.where(best > 0, steps, 0)
    more_goals_and_assists = best + np.where(np.isin(LEVERS, _SCORING), steps, 0)
    distinct = np.unique(np.vstack([more_of_the_same, more_goals_and_assists]).astype(int), axis=0)
    larger = distinct[1:]  # the first is `best` itself
    players = np.zeros(len(larger), int)  # each is for the one player, in row 0
    smallest_first = questions.size(players, larger).argsort(kind="stable")
    is_possible = questions.possible(players, larger)
    yield from (larger[index] for index in smallest_first if is_possible[index])


def _kept(given: Given) -> Inputs:
    """Return what was sent, less the inputs that are computed from a lever."""
    return {name: value for name, value in given.items() if name not in COMPUTED}


def _changes(questions: Questions, more: np.ndarray, given: Given) -> Inputs:
    """Return what to send for those rises: new totals, or rates where the user gave rates."""
    rises = dict(zip(LEVERS, more, strict=True))
    totals = dict(zip(LEVERS, (questions.counts[0] + more).tolist(), strict=True))
    games, nineties = questions.players["appearances"][0], totals["minutes"] / 90
    changes = {}
    for lever, total in totals.items():
        # Unless they are sent too, goals and assists would keep their rates, and rise with the minutes.
        must_be_held = rises["minutes"] and lever in _SCORING and total
        if not (rises[lever] or must_be_held):
            continue
        if TOTALS.get(lever) in given:
            changes[TOTALS[lever]] = total / (games if lever == "starts" else nineties)
        else:
            changes[lever] = total
    return changes
