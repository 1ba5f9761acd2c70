"""One served model at work: estimates, their explanations and routes, for any inputs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import exp
from statistics import NormalDist

import numpy as np
import polars as pl

from fairvalue_assets.estimates.answers import Contribution, Estimate, Explanation, Interval, Route
from fairvalue_assets.estimates.cases import PEERS, CaseBuilder, Cases
from fairvalue_assets.estimates.profiles import COMPUTED, PUBLISHED, Given, inputs_in, totals_of
from fairvalue_assets.estimates.routes import find_route
from fairvalue_assets.estimates.waterfall import spell, steps_of
from fairvalue_assets.estimates.words import label_of
from fairvalue_assets.explanations.contributions import Shap
from fairvalue_assets.explanations.questions import Questions
from fairvalue_assets.models.registry import MODEL_LABELS
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.population.football import TIERS, tier_ranks


@dataclass(frozen=True)
class Estimator:
    cases: CaseBuilder
    seed: int

    @property
    def model(self) -> ServedModel:
        return self.cases.model

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        numbers = self.cases.features.select(PUBLISHED).select(pl.selectors.numeric())
        ends = zip(numbers.columns, numbers.min().row(0), numbers.max().row(0), strict=True)
        return {name: (low, high) for name, low, high in ends if low is not None}

    def filled(self, typed: Iterable[str]) -> list[str]:
        """The model's inputs that a typed profile leaves to comparable players."""
        settled = {*inputs_in(tuple(typed)), *COMPUTED}
        return [name for name in self.model.encoder.features if name not in settled]

    def bounded(self, cases: Cases) -> dict[float, np.ndarray]:
        """The model's intervals in euros, widened for what was not typed."""
        logs, intervals = cases.logs, {}
        for level, (low, high) in cases.distribution.intervals().items():
            doubt = NormalDist().inv_cdf((1 + level) / 2) * cases.spread
            intervals[level] = np.exp(
                [logs - np.hypot(logs - low, doubt), logs + np.hypot(high - logs, doubt)]
            ).round()
        return intervals

    def estimate(self, case: Cases) -> Estimate:
        logs, intervals = case.logs, self.bounded(case)
        return Estimate(
            model=self.model.name,
            log_value=logs[0],
            value_eur=round(exp(logs[0])),
            tier=TIERS[tier_ranks(logs)[0]],
            intervals=[
                Interval(level=level, low_eur=low[0], high_eur=high[0])
                for level, (low, high) in intervals.items()
            ],
        )

    def what_if(self, player_id: int, given: Given, *, route: bool) -> Explanation:
        return self.explain(self.cases.changed(player_id, given), route=route)

    def explain(self, case: Cases, *, route: bool) -> Explanation:
        """Of a single case."""
        player, given = case.table, case.given[0]
        (shap, base), inputs = self._shap.values(player, case.logs), player.row(0, named=True)
        sizes = zip(self.model.encoder.features, shap[0].tolist(), strict=True)
        ranked = sorted(sizes, key=lambda pair: -abs(pair[1]))
        contributions = [
            Contribution(feature=name, value=inputs[name], contribution=size) for name, size in ranked
        ]
        filled = [] if case.alternatives is None else self.filled(given)
        estimate = self.estimate(case)
        return Explanation(
            **dict(estimate),
            tier_probabilities=dict(zip(TIERS, self._chances(case), strict=True)),
            base_log_value=base,
            contributions=contributions,
            waterfall=steps_of(contributions),
            inputs={name: inputs[name] for name in PUBLISHED},
            totals=totals_of(inputs),
            filled=filled,
            notes=list(self._notes(case, filled, estimate.log_value)),
            route=self._route(case) if route else None,
        )

    def _chances(self, case: Cases) -> np.ndarray:
        """Of each tier; for a typed profile, the mean over its alternatives."""
        rows = case.alternatives or case
        if self.model.classifier:
            return self.model.tier_probabilities(rows.table).mean(axis=0)
        return rows.distribution.tier_probabilities().mean(axis=0)

    @cached_property
    def _shap(self) -> Shap:
        return Shap(self.model, self.cases.features)

    def _route(self, case: Cases) -> Route:
        def estimate(given: Given) -> np.ndarray:
            if case.alternatives is None:
                return self.cases.changed(case.table["player_id"][0], given).logs
            return self.cases.profile(given).logs

        return find_route(
            Questions(self.model, case.table, self.cases.features), case.given[0], estimate, self.seed
        )

    def _notes(self, case: Cases, filled: list[str], log_value: float) -> Iterator[str]:
        inputs, given = case.table.row(0, named=True), case.given[0]
        if case.new_club:
            yield f"He joins {case.new_club}, the club nearest in points. His past games stay as they were."
        if filled:
            yield (
                f"Inputs that were not given ({len(filled)}) come from one of the {PEERS} most comparable "
                "players, and the intervals are wider for it."
            )
        elif given and self.cases.has_derived_inputs:
            yield "Form, career and club ratings come from games, so they follow your changes only roughly."
        for name in given:
            if name in PUBLISHED and name not in self.model.encoder.features:
                yield f"{MODEL_LABELS[self.model.name]} does not use this input: {label_of(name)}."
        if exp(log_value) > self.cases.dearest:
            yield "The estimate is above every market value that the model saw: distrust it."
        for name, (low, high) in self.ranges.items():
            if inputs[name] is not None and not low <= inputs[name] <= high:
                seen = f"the {spell(low)} to {spell(high)} that the model saw"
                yield f"{label_of(name)} is outside {seen}: distrust the estimate."
