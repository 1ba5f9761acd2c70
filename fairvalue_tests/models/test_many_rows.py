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


def test_a_search_on_a_sample_finds_its_parameters_with_more_trees(monkeypatch):
    rows, settings = rows_of(900, 3), TrainingSettings(trials=3)
    sampled, trials = xgboost_tuned.tune(Rows(rows.table[::3], rows.features), settings)
    monkeypatch.setattr(xgboost_tuned, "_MOST_SEARCHED", 400)
    found, same_trials = xgboost_tuned.tune(rows, settings)
    assert same_trials == trials
    assert found == sampled | {"rounds": pytest.approx(sampled["rounds"] * 3**0.3, abs=2)}


@pytest.mark.parametrize(("usual", "depth"), [(1000, 6), (300, 7)])
def test_the_trees_read_the_columns_that_matter_and_deepen_with_the_rows(monkeypatch, usual, depth):
    monkeypatch.setattr(enriched, "_USUAL_ROWS", usual)
    monkeypatch.setitem(enriched._PARAMETERS, "tree_columns", 2)
    rows = rows_of(1000, 8)
    stored = train(ALGORITHMS["boosted_network"], rows, TrainingSettings())
    assert json.loads(stored["parameters"])["trees"]["max_depth"] == depth
    assert fit("boosted_network", rows, 0).predict(rows.table) == pytest.approx(
        Fitted.load(stored).predict(rows.table)
    )
    fitted = fit(
        "boosted_network", rows, 0, json.loads(stored["parameters"])
    ).regressor  # they grow only once
    assert fitted.tree_columns.tolist() == [6, 7]
    assert f'"max_depth":"{depth}"' in fitted.trees.booster.save_config()
