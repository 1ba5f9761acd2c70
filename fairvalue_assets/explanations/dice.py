"""Questions in dice-ml's terms, and the two explainers that answer them. Slow to import.

DiCE varies the four counts alone. Its model fills in what depends on them and what is fixed, so neither
explainer can sample dependent inputs apart, or touch a fixed one.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from typing import Any

import dice_ml
import numpy as np
import pandas as pd
from dice_ml.counterfactual_explanations import CounterfactualExplanations
from dice_ml.diverse_counterfactuals import CounterfactualExamples
from dice_ml.explainer_interfaces.explainer_base import ExplainerBase
from raiutils.exceptions import UserConfigValidationException

from fairvalue_assets.explanations.global_random import seeded_global_generators
from fairvalue_assets.explanations.output import COUNTS, LEVERS
from fairvalue_assets.explanations.questions import Questions
from fairvalue_assets.explanations.search import search

_COLUMNS = ["question", *LEVERS]
_OUTCOME = "log_value"
_NO_CEILING = 100.0


@dataclass(frozen=True)
class CountsModel:
    """The served regressor as a function of counts. An impossible record is worth nothing."""

    questions: Questions

    def changes(self, records: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Return the records as `Questions` takes them: whose each is, and what it adds to his counts."""
        values = records[_COLUMNS].to_numpy(dtype=float).round().astype(int)  # DiCE hands back objects
        return values[:, 0], values[:, 1:] - self.questions.counts[values[:, 0]]

    def predict(self, records: pd.DataFrame) -> np.ndarray:
        rows, more = self.changes(records)
        possible, scores = self.questions.possible(rows, more), np.zeros(len(rows))
        scores[possible] = self.questions.score(rows[possible], more[possible])
        return scores


class BatchedExplainer(ExplainerBase):
    """Our search as a DiCE explainer. Each query's desired range is its own next tier."""

    def generate_counterfactuals(
        self, query_instances: pd.DataFrame, total_CFs: int = 1, random_seed: int = 0
    ) -> CounterfactualExplanations:
        questions = self.model.model.questions
        rows = query_instances["question"].to_numpy()
        more = search(questions, random_seed)[rows]
        before = query_instances.assign(**{_OUTCOME: questions.estimates[rows]})
        after = query_instances.assign(**{_OUTCOME: questions.score(rows, more)})
        after[list(LEVERS)] += more
        return CounterfactualExplanations(
            [
                CounterfactualExamples(
                    self.data_interface,
                    final_cfs_df=after[place : place + 1] if more[place].any() else None,
                    test_instance_df=before[place : place + 1],
                    posthoc_sparsity_param=None,
                    desired_range=[questions.targets[row], _NO_CEILING],
                    model_type=self.model.model_type,
                )
                for place, row in enumerate(rows)
            ]
        )

    def _generate_counterfactuals(self, query_instance: pd.DataFrame, *_: Any, **__: Any) -> Any:
        return self.generate_counterfactuals(query_instance).cf_examples_list[0]


def explain(questions: Questions, method: str, seed: int) -> CounterfactualExplanations:
    """Return DiCE's explanations, by our batched search or by its own random one."""
    queries = pd.DataFrame(questions.counts, columns=LEVERS).reset_index(names="question")
    observed = pd.DataFrame(questions.population.select(**COUNTS).to_numpy(), columns=LEVERS)
    data = dice_ml.Data(
        dataframe=observed.reset_index(names="question").assign(**{_OUTCOME: 0.0}),
        continuous_features=_COLUMNS,
        outcome_name=_OUTCOME,
    )
    model = dice_ml.Model(CountsModel(questions), backend="sklearn", model_type="regressor")
    if method == "batched":
        return BatchedExplainer(data, model).generate_counterfactuals(queries, random_seed=seed)
    stock, examples = dice_ml.Dice(data, model, method="random"), []
    for row, (counts, room) in enumerate(zip(questions.counts, questions.room, strict=True)):
        # DiCE raises that exception when it finds nothing.
        with seeded_global_generators(seed), _silenced(), suppress(UserConfigValidationException):
            examples += stock.generate_counterfactuals(
                queries[row : row + 1],
                total_CFs=1,
                desired_range=[questions.targets[row], _NO_CEILING],
                features_to_vary=list(LEVERS),
                permitted_range=dict(zip(LEVERS, np.column_stack([counts, counts + room]), strict=True)),
                limit_steps_ls=200,  # its trimming can otherwise run for minutes
            ).cf_examples_list
    return CounterfactualExplanations(examples)


def changes_in(explanations: CounterfactualExplanations, questions: Questions) -> np.ndarray:
    """Return each player's change, the sparse one if it is still valid; all zeros where there is none."""
    model, more = CountsModel(questions), np.zeros_like(questions.counts)
    for kind in ("final_cfs_df", "final_cfs_df_sparse"):
        answers = [getattr(examples, kind) for examples in explanations.cf_examples_list]
        if any(answer is not None for answer in answers):
            records = pd.concat(answers)
            rows, changes = model.changes(records)
            valid = model.predict(records) >= questions.targets[rows]
            more[rows[valid]] = changes[valid]
    return more


@contextmanager
def _silenced() -> Iterator[None]:
    """Stock DiCE prints its progress."""
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        yield
