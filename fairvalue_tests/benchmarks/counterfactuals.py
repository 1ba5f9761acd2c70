"""Our search beside an exhaustive grid and stock DiCE, on the same served models and queries.

    python -m fairvalue_tests.benchmarks.counterfactuals [SNAPSHOT]

It reads the home's `counterfactual_sample`, by default of the snapshot built last.
"""

import time

import numpy as np

from fairvalue_assets.explanations import dice  # noqa: F401  imported before any timing starts
from fairvalue_assets.explanations.counterfactuals import ask_dice
from fairvalue_assets.explanations.questions import Questions
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.serving.served_snapshot import ServedSnapshot
from fairvalue_assets.settings import CounterfactualSettings

MINUTES_STEP = 45


def grid(questions, row):
    """Every possible count of goals, assists and starts, at every half of a match: a slice at a time."""
    goals, assists, minutes, starts = questions.room[row]
    for added in [minutes, *reversed(range(0, minutes, MINUTES_STEP))]:
        axes = np.meshgrid(np.arange(goals + 1), np.arange(assists + 1), [added], np.arange(starts + 1))
        more = np.column_stack([axis.ravel() for axis in axes])
        more = more[questions.possible(np.full(len(more), row), more)]
        yield np.full(len(more), row), more


def grid_solves(questions, row):
    return any((questions.score(*part) >= questions.targets[row]).any() for part in grid(questions, row))


def timed(questions, method):
    start = time.process_time()
    answers = ask_dice(questions, CounterfactualSettings(counterfactual_method=method))
    return answers, 1000 * (time.process_time() - start) / answers.height


def measure(home, snapshot=None, stock_queries=60):
    """One row a model. The grid is run on every query that the search left unsolved."""
    tables = ServedSnapshot.open(Ledger(home), snapshot).results
    features, sample = tables.table("player_features"), tables.table("counterfactual_sample")
    rows = []
    for stored in tables.table("served_models").join(sample, on="model", how="semi").to_dicts():
        model = ServedModel.load(stored)
        players = features.join(sample.filter(model=model.name), on="player_id", how="semi").sort("player_id")
        questions = Questions(model, players, features)
        ours, our_ms = timed(questions, "batched")
        missed = sum(grid_solves(questions, row) for row in (~ours["found"]).arg_true())
        some = players.sample(min(stock_queries, players.height), seed=0)
        stock, stock_ms = timed(Questions(model, some, features), "dice_random")
        both = stock.join(ours, on="player_id", suffix="_ours").filter("found", "found_ours")
        rows.append(
            {
                "model": model.name,
                "queries": players.height,
                "found": ours["found"].sum(),
                "only_the_grid_found": missed,
                "stock_queries": some.height,
                "stock_found": stock["found"].sum(),
                "we_found_of_those": ours.join(some, on="player_id", how="semi")["found"].sum(),
                "mean_size": both["size_ours"].mean(),
                "stock_mean_size": both["size"].mean(),
                "cpu_ms_a_query": our_ms,
                "stock_cpu_ms_a_query": stock_ms,
                "speed_up": stock_ms / our_ms,
            }
        )
    return rows
