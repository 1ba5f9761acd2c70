"""How long a run has left. Steps differ a hundredfold in cost, so counting them would mislead."""

from collections.abc import Iterable

# What the costliest steps take, in seconds on two cores for six leagues. Only their proportions matter.
COSTS = {
    "club_ratings": 0.7,
    "cv_models_enriched": 3,
    "model_decay": 2,
    "cv_models_performance": 3,
    "cv_models_context": 4.5,
    "tier_classifiers": 1,
    "unseen_club_errors": 4,
    "error_models": 1.5,
    "served_models": 2.5,
    "counterfactuals": 2,
    "counterfactual_comparison": 0.7,
    "shap_values": 2,
    "group_gaps": 1.5,
    "tracker_models": 1.5,
    "tracker_estimates": 0.8,
    "earlier_features": 1.2,
    "earlier_populations": 0.7,
    "season_predictions": 2,
}
_ANY_OTHER = 0.3
_ASSUMED = 3.0  # seconds taken to have gone as expected, so that the first step does not set the pace
_NEXT_TO_NOTHING = 0.15  # of a step's expected time


class Forecast:
    def __init__(self, steps: Iterable[str]) -> None:
        self.running, self._since = "", 0.0
        self._unfinished = {step: COSTS.get(step, _ANY_OTHER) for step in steps}
        self._taken = self._expected = _ASSUMED

    def start(self, step: str, now: float) -> None:
        self.running, self._since = step, now

    def finish(self, step: str, now: float) -> None:
        taken, cost = now - self._since, self._unfinished.pop(step, 0)
        if taken > _NEXT_TO_NOTHING * cost * self._pace:  # else it was reused, and says nothing of the pace
            self._taken += taken
            self._expected += cost

    def left(self, now: float) -> float:
        """In seconds, if every step that is left has to be computed."""
        most_done = (1 - _NEXT_TO_NOTHING) * self._unfinished.get(self.running, 0) * self._pace
        return sum(self._unfinished.values()) * self._pace - min(now - self._since, most_done)

    @property
    def _pace(self) -> float:
        return self._taken / self._expected
