"""One served model at work: estimates, their explanations and routes, for any inputs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import exp

import numpy as np
import polars as pl

from fairvalue_assets.explanations.contributions import Shap
from fairvalue_assets.explanations.questions import Questions
from fairvalue_assets.league_names import in_words
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.population.football import TIERS, tier_ranks
from fairvalue_assets.serving.answers import Contribution, Explanation, Interval, Route
from fairvalue_assets.serving.input_builder import InputBuilder, WhatIf
from fairvalue_assets.serving.next_tier import ProfileQuestions, find_route
from fairvalue_assets.serving.profile_scorer import ProfileScorer
from fairvalue_assets.serving.profiles import COMPUTED, PUBLISHED, Given, inputs_in, totals_of
from fairvalue_assets.serving.scored_inputs import ScoredInputs
from fairvalue_assets.serving.waterfall import steps_of, value_in_words
from fairvalue_assets.serving.words import label_of


@dataclass(frozen=True)
class Estimator:
    builder: InputBuilder
    seed: int

    @property
    def model(self) -> ServedModel:
        return self.builder.model

    @cached_property
    def profile_scorer(self) -> ProfileScorer:
        return ProfileScorer(self.builder)

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The lowest and highest value in the population of each numeric input that can be typed."""
        numbers = self.builder.features.select(PUBLISHED).select(pl.selectors.numeric())
        ends = zip(numbers.columns, numbers.min().row(0), numbers.max().row(0), strict=True)
        return {name: (low, high) for name, low, high in ends if low is not None}

    def filled(self, typed: Iterable[str]) -> list[str]:
        """Return the model's inputs that a profile with these fields leaves to comparable players."""
        known = {*inputs_in(tuple(typed)), *COMPUTED}
        return [name for name in self.model.encoder.features if name not in known]

    def what_ifs(self, asked: Sequence[WhatIf], *, route: bool = False) -> list[Explanation]:
        """Return an explained estimate for each real player with changes."""
        scored = self.builder.score_what_ifs(asked)
        explanations = self._explain(scored, route)
        for row, (player_id, _) in enumerate(asked):
            explanations[row].as_of = self.builder.known.as_of(player_id)
            explanations[row].joins = scored.new_clubs.get(row)
        return explanations

    def profiles(self, asked: Sequence[Given], *, route: bool = False) -> list[Explanation]:
        """Return an explained estimate for each typed profile."""
        return self._explain(self.profile_scorer.score_possible(asked), route)

    def _explain(self, scored: ScoredInputs, route: bool) -> list[Explanation]:
        shap, base = self._contributions(scored)
        intervals = scored.intervals()
        probabilities = self._tier_probabilities(scored).tolist()
        explanations = []
        for row, inputs in enumerate(scored.table.to_dicts()):
            sizes = zip(self.model.encoder.features, shap[row].tolist(), strict=True)
            contributions = [
                Contribution(feature=name, value=inputs[name], contribution=size)
                for name, size in sorted(sizes, key=lambda pair: -abs(pair[1]))
            ]
            filled = self.filled(scored.given[row]) if scored.imputations else []
            log_value = scored.log_values[row]
            explanation = Explanation(
                model=self.model.name,
                log_value=log_value,
                value_eur=round(exp(log_value)),
                tier=TIERS[tier_ranks(np.exp(log_value))],
                intervals=[
                    Interval(level=level, low_eur=low[row], high_eur=high[row])
                    for level, (low, high) in intervals.items()
                ],
                tier_probabilities=dict(zip(TIERS, probabilities[row], strict=True)),
                base_log_value=base,
                contributions=contributions,
                waterfall=steps_of(contributions),
                inputs={name: inputs[name] for name in PUBLISHED},
                totals=totals_of(inputs),
                filled=filled,
                notes=list(self._notes(scored, row, inputs, filled)),
                route=self._route(scored, row) if route else None,
            )
            explanations.append(explanation)
        return explanations

    def _tier_probabilities(self, scored: ScoredInputs) -> np.ndarray:
        """Return each row's probability of each tier. A profile's come from its intervals' distribution."""
        if self.model.classifier and not scored.imputations:
            return self.model.tier_probabilities(scored.table)
        return scored.distribution.tier_probabilities()

    def _contributions(self, scored: ScoredInputs) -> tuple[np.ndarray, float]:
        """Return each row's SHAP values, and the base. A profile's are the means over its imputations."""
        if not (imputations := scored.imputations):
            return self._shap.values(scored.table, scored.log_values)
        values, base = self._shap.values(imputations.table, imputations.log_values)
        return values[imputations.rows].mean(axis=1), base

    @cached_property
    def _shap(self) -> Shap:
        return Shap(self.model, self.builder.features)

    def _route(self, scored: ScoredInputs, row: int) -> Route:
        def estimate(given: Given) -> np.ndarray:
            if scored.imputations:
                return self.profile_scorer.score_possible([given]).log_values
            return self.builder.score_what_ifs([(scored.table["player_id"][row], given)]).log_values

        start = (self.model, scored.table[row], self.builder.features)
        questions = Questions(*start)
        if scored.imputations:
            questions = ProfileQuestions(*start, scored.given[row], self.profile_scorer.score)
        return find_route(questions, scored.given[row], estimate, self.seed)

    def _notes(self, scored: ScoredInputs, row: int, inputs: Given, filled: list[str]) -> Iterator[str]:
        """Yield what a reader should know before trusting this row's estimate."""
        given = scored.given[row]
        if club := scored.new_clubs.get(row):
            yield f"He joins {club}, the club nearest in points. His past games stay as they were."
        if filled:
            yield (
                f"The estimate is an average over what comparable players have for the {len(filled)} inputs "
                "that were not given, and the intervals are wider for it. Their typical values are shown."
            )
        elif given and self.builder.has_derived_inputs:
            yield "Form, career and club ratings come from games, so they follow your changes only roughly."
        if scored.imputations and "league" not in given:
            league = in_words("league", inputs["league"])
            yield f"No league was given, so a middling one is assumed: {league}."
        unused = [name for name in given if name in PUBLISHED and name not in self.model.encoder.features]
        for name in unused:
            yield f"{MODEL_LABELS[self.model.name]} does not use this input: {label_of(name)}."
        if unused and filled:
            yield "The inputs that were not given follow all that was typed, so the estimate may still move."
        if "league" in unused:
            yield "Its errors differ by league, so its intervals do too."
        if exp(scored.log_values[row]) > self.builder.highest_value_eur:
            yield "The estimate is above every market value that the model saw: distrust it."
        for name, (low, high) in self.ranges.items():
            if inputs[name] is not None and not low <= inputs[name] <= high:
                seen = f"the {value_in_words(low)} to {value_in_words(high)} that the model saw"
                yield f"{label_of(name)} is outside {seen}: distrust the estimate."
