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
_DEFAULT_COST = 0.3
_PRIOR_SECONDS = 3.0  # taken to have gone as expected, so that the first step does not set the pace
_NEGLIGIBLE = 0.15  # as a share of a step's expected time


class Forecast:
    """Estimates the time left from the unfinished steps' costs, at the pace of those that have finished."""

    def __init__(self, steps: Iterable[str]) -> None:
        self.running = ""
        self._started_at = 0.0
        self._unfinished = {step: COSTS.get(step, _DEFAULT_COST) for step in steps}
        self._seconds_taken = self._seconds_expected = _PRIOR_SECONDS

    def start(self, step: str, now: float) -> None:
        self.running, self._started_at = step, now

    def finish(self, step: str, now: float) -> None:
        taken = now - self._started_at
        cost = self._unfinished.pop(step, 0)
        if taken > _NEGLIGIBLE * cost * self._pace:  # else it was reused, and says nothing of the pace
            self._seconds_taken += taken
            self._seconds_expected += cost

    def left(self, now: float) -> float:
        """Return the seconds left, if every unfinished step has to be computed."""
        # However long the running step has taken, a little of it is still to come.
        most_done = (1 - _NEGLIGIBLE) * self._unfinished.get(self.running, 0) * self._pace
        return sum(self._unfinished.values()) * self._pace - min(now - self._started_at, most_done)

    @property
    def _pace(self) -> float:
        """How many times longer than their costs the steps take on this machine."""
        return self._seconds_taken / self._seconds_expected
