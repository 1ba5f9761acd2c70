"""The route to the next tier, as changes that reach it when they are sent back."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from math import exp

import numpy as np

from fairvalue_assets.errors import UserError
from fairvalue_assets.explanations.output import LEVERS, in_words
from fairvalue_assets.explanations.questions import Questions
from fairvalue_assets.explanations.search import search
from fairvalue_assets.population.football import TIERS, tier_of
from fairvalue_assets.serving.answers import Route
from fairvalue_assets.serving.profiles import COMPUTED, TOTALS, Given, Inputs

# The search holds all else still. Sent back, a profile's filled inputs move too, so it may take more.
_FURTHER = np.array([0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 0.8, 1])[:, None]
_NOT_FOUND = (
    "No rise in match output, in the same games and within the range seen in his position, "
    "was found to lift it a tier."
)


def find_route(
    questions: Questions, given: Given, estimate: Callable[[Given], np.ndarray], seed: int
) -> Route:
    """Of one player, whose log value `estimate` gives for what is sent."""
    if not np.isfinite(target := questions.targets[0]):
        return Route(found=False, summary=f"The estimate is in the top tier, {TIERS[-1]}, already.")
    kept = {name: value for name, value in given.items() if name not in COMPUTED}
    for more in _candidates(questions, seed):
        changes = _changes(questions, more, given)
        with suppress(UserError):
            logs = estimate(kept | changes)
            if logs[0] >= target:
                words = in_words(
                    {f"more_{lever}": int(count) for lever, count in zip(LEVERS, more, strict=True)}
                )
                tier = tier_of(np.exp(logs))[0]
                return Route(
                    found=True,
                    summary=f"{words} over two years would lift the estimate to {tier}.",
                    to_tier=tier,
                    value_eur=round(exp(logs[0])),
                    changes=changes,
                )
    return Route(found=False, summary=_NOT_FOUND)


def _candidates(questions: Questions, seed: int) -> Iterator[np.ndarray]:
    """What the search found, then more of the same, then more goals and assists too."""
    if not (best := search(questions, seed)).any():
        return
    yield best[0]
    spare = questions.room - best
    more = np.vstack([best + np.ceil(_FURTHER * spare * lever) for lever in (best > 0, [1, 1, 0, 0])])
    more = np.unique(more.astype(int), axis=0)[1:]
    rows = np.zeros(len(more), int)
    order = questions.size(rows, more).argsort(kind="stable")
    yield from more[order][questions.possible(rows, more)[order]]


def _changes(questions: Questions, more: np.ndarray, given: Given) -> Inputs:
    """Those that rise, as totals unless their rates were given. More minutes must not bring goals along."""
    after = dict(zip(LEVERS, (questions.counts[0] + more).tolist(), strict=True))
    rises, games = dict(zip(LEVERS, more, strict=True)), questions.players["appearances"][0]
    changes = {}
    for lever, total in after.items():
        if rises[lever] or (rises["minutes"] and lever in ("goals", "assists") and total):
            if TOTALS.get(lever) in given:
                changes[TOTALS[lever]] = total / (games if lever == "starts" else after["minutes"] / 90)
            else:
                changes[lever] = total
    return changes
