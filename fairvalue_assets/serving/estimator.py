"""One served model at work: estimates, their explanations and routes, for any inputs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import exp

import numpy as np
import polars as pl

from fairvalue_assets.explanations.contributions import Shap
from fairvalue_assets.explanations.questions import Questions
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.population.football import TIERS, tier_ranks
from fairvalue_assets.serving.answers import Contribution, Explanation, Interval, Route
from fairvalue_assets.serving.cases import PEERS, CaseBuilder, ScoredInputs, WhatIf
from fairvalue_assets.serving.profiles import COMPUTED, PUBLISHED, Given, inputs_in, totals_of
from fairvalue_assets.serving.routes import find_route
from fairvalue_assets.serving.waterfall import spell, steps_of
from fairvalue_assets.serving.words import label_of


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

    def what_ifs(self, asked: Sequence[WhatIf], *, route: bool = False) -> list[Explanation]:
        return self._explain(self.cases.changed(asked), route)

    def profiles(self, asked: Sequence[Given], *, route: bool = False) -> list[Explanation]:
        return self._explain(self.cases.profiles(asked), route)

    def _explain(self, cases: ScoredInputs, route: bool) -> list[Explanation]:
        (shap, base), intervals = self._shap.values(cases.table, cases.logs), cases.intervals()
        chances, explanations = self._chances(cases).tolist(), []
        for row, inputs in enumerate(cases.table.to_dicts()):
            sizes = zip(self.model.encoder.features, shap[row].tolist(), strict=True)
            contributions = [
                Contribution(feature=name, value=inputs[name], contribution=size)
                for name, size in sorted(sizes, key=lambda pair: -abs(pair[1]))
            ]
            filled, log = self.filled(cases.given[row]) if cases.alternatives else [], cases.logs[row]
            explanation = Explanation(
                model=self.model.name,
                log_value=log,
                value_eur=round(exp(log)),
                tier=TIERS[tier_ranks(np.exp(log))],
                intervals=[
                    Interval(level=level, low_eur=low[row], high_eur=high[row])
                    for level, (low, high) in intervals.items()
                ],
                tier_probabilities=dict(zip(TIERS, chances[row], strict=True)),
                base_log_value=base,
                contributions=contributions,
                waterfall=steps_of(contributions),
                inputs={name: inputs[name] for name in PUBLISHED},
                totals=totals_of(inputs),
                filled=filled,
                notes=list(self._notes(cases, row, inputs, filled)),
                route=self._route(cases, row) if route else None,
            )
            explanations.append(explanation)
        return explanations

    def _chances(self, cases: ScoredInputs) -> np.ndarray:
        """Of each tier; for a typed profile, the mean over its alternatives."""
        rows = cases.alternatives or cases
        if self.model.classifier:
            chances = self.model.tier_probabilities(rows.table)
        else:
            chances = rows.distribution.tier_probabilities()
        return chances.reshape(cases.table.height, -1, len(TIERS)).mean(axis=1)

    @cached_property
    def _shap(self) -> Shap:
        return Shap(self.model, self.cases.features)

    def _route(self, cases: ScoredInputs, row: int) -> Route:
        def estimate(given: Given) -> np.ndarray:
            if cases.alternatives:
                return self.cases.profiles([given]).logs
            return self.cases.changed([(cases.table["player_id"][row], given)]).logs

        questions = Questions(self.model, cases.table[row], self.cases.features)
        return find_route(questions, cases.given[row], estimate, self.seed)

    def _notes(self, cases: ScoredInputs, row: int, inputs: Given, filled: list[str]) -> Iterator[str]:
        given = cases.given[row]
        if club := cases.new_clubs.get(row):
            yield f"He joins {club}, the club nearest in points. His past games stay as they were."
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
        if exp(cases.logs[row]) > self.cases.dearest:
            yield "The estimate is above every market value that the model saw: distrust it."
        for name, (low, high) in self.ranges.items():
            if inputs[name] is not None and not low <= inputs[name] <= high:
                seen = f"the {spell(low)} to {spell(high)} that the model saw"
                yield f"{label_of(name)} is outside {seen}: distrust the estimate."
