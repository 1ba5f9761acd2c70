"""How long a run has left. Steps differ a hundredfold in cost, so counting them would mislead."""

from collections.abc import Iterable

# Seconds of a six-league snapshot on two cores. Only their proportions matter once a run has shown its pace.
COSTS = {
    "cv_models_enriched": 10,
    "unseen_club_errors": 9,
    "cv_models_context": 8,
    "cv_models_performance": 6,
    "shap_values": 6,
    "model_decay": 5,
    "served_models": 5,
    "counterfactuals": 4,
    "error_models": 4,
    "season_predictions": 3,
    "earlier_features": 2,
    "earlier_populations": 2,
    "fairness_metrics": 2,
    "group_gaps": 2,
    "report": 2,
    "tier_classifiers": 2,
    "tracker_estimates": 2,
    "tracker_models": 2,
}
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
