"""How long a run has left. Steps differ a hundredfold in cost, so counting them would mislead."""

from collections.abc import Iterable

from fairvalue_assets.runs.costs import COSTS

_ANY_OTHER = 0.3
_ASSUMED = (
    5.0  # seconds that are taken to have gone as expected, so that the first step does not set the pace
)
_NEXT_TO_NOTHING = 0.15  # of a step's expected time


class Forecast:
    """Steps that overlap share the time that passes."""

    def __init__(self, steps: Iterable[str]) -> None:
        self.running: dict[str, float] = {}  # and the seconds that each has had
        self._unfinished = {step: COSTS.get(step, _ANY_OTHER) for step in steps}
        self._taken = self._expected = _ASSUMED
        self._now = 0.0

    def start(self, step: str, now: float) -> None:
        self._pass(now)
        self.running[step] = 0

    def finish(self, step: str, now: float) -> None:
        self._pass(now)
        taken, cost = self.running.pop(step, 0), self._unfinished.pop(step, 0)
        if taken > _NEXT_TO_NOTHING * cost * self._pace:  # else it was reused, and says nothing of the pace
            self._taken += taken
            self._expected += cost

    def left(self, now: float) -> float:
        """In seconds, if every step that is left has to be computed."""
        self._pass(now)
        expected = {step: cost * self._pace for step, cost in self._unfinished.items()}
        return sum(
            max(seconds - self.running.get(step, 0), _NEXT_TO_NOTHING * seconds)
            for step, seconds in expected.items()
        )

    @property
    def _pace(self) -> float:
        return self._taken / self._expected

    def _pass(self, now: float) -> None:
        for step in self.running:
            self.running[step] += (now - self._now) / len(self.running)
        self._now = now
