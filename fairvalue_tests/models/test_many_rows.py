"""What changes in a fit when there are far more rows than any release has."""

import json

import numpy as np
import polars as pl
import pytest

from fairvalue_assets.models.algorithms import xgboost_tuned
from fairvalue_assets.models.catalogue import enriched
from fairvalue_assets.models.cross_validation import fit
from fairvalue_assets.models.fitted import Fitted
from fairvalue_assets.models.registry import ALGORITHMS
from fairvalue_assets.models.rows import Rows
from fairvalue_assets.models.training import train
from fairvalue_assets.settings import TrainingSettings


def rows_of(count, columns):
    """Value follows the last two columns, and the others are noise."""
    numbers = np.random.default_rng(0).normal(size=(count, columns))
    table = pl.DataFrame(numbers, orient="row")
    value = pl.Series(numbers[:, -1] + numbers[:, -2] ** 2)
    return Rows(table.with_columns(log_value=value, years_ago=0.0), table.columns)


def deepest_leaf(fitted):
    lines = "".join(fitted.regressor.trees.booster.get_dump()).splitlines()
    return max(line.count("\t") for line in lines)


def test_a_search_reads_only_a_sample_and_gives_the_refit_more_trees(monkeypatch):
    rows, settings = rows_of(900, 3), TrainingSettings(trials=3)
    on_the_sample, trials = xgboost_tuned.tune(Rows(rows.table[::3], rows.features), settings)
    monkeypatch.setattr(xgboost_tuned, "_MOST_SEARCHED", 400)
    found, same_trials = xgboost_tuned.tune(rows, settings)
    assert same_trials == trials
    assert found | {"rounds": None} == on_the_sample | {"rounds": None}
    # Three times the rows bear more trees, but far from three times as many.
    assert 1.1 < found["rounds"] / on_the_sample["rounds"] < 2


def test_trees_grow_deeper_on_many_rows_and_only_once(monkeypatch):
    rows = rows_of(1000, 8)
    on_the_usual_number = fit("boosted_network", rows, 0)
    monkeypatch.setattr(enriched, "_USUAL_ROWS", 300)
    stored = train(ALGORITHMS["boosted_network"], rows, TrainingSettings())
    on_many = Fitted.load(stored)
    assert deepest_leaf(on_many) > deepest_leaf(on_the_usual_number)

    for parameters in (None, json.loads(stored["parameters"])):  # as `unseen_club_errors` lends them
        refit = fit("boosted_network", rows, 0, parameters)
        assert refit.predict(rows.table) == pytest.approx(on_many.predict(rows.table))


def test_the_trees_read_the_columns_that_matter(monkeypatch):
    monkeypatch.setitem(enriched._PARAMETERS, "tree_columns", 2)
    assert fit("boosted_network", rows_of(1000, 8), 0).regressor.tree_columns.tolist() == [6, 7]
