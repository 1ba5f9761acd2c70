"""The tracker's ridge regression."""

from itertools import permutations

import numpy as np
import polars as pl
import pytest

from fairvalue_assets.models.catalogue.tracker import TRACKER
from fairvalue_assets.tracker.slopes import Slopes


@pytest.fixture
def rows(table):
    return table("tracker_features").drop_nulls(["share_since", "league"])


def test_it_learns_that_playing_matters_more_to_the_young(rows):
    share, age = pl.col("share_since"), pl.col("age")
    change = rows.select(0.1 + (share - 0.5) * (30 - age) / 10).to_series().to_numpy()
    missed = change - Slopes.fit(rows, change).predict(rows)
    assert abs(missed.mean()) < 1e-4
    assert missed.std() < change.std() / 2


def test_contributions_are_shapley_values_by_their_definition(rows, table):
    slopes, features = (
        Slopes.model_validate_json(table("tracker_models")["slopes"][-1]),
        list(TRACKER.features),
    )
    median = slopes.scaler.encoder.medians | {"position": "", "league": ""}
    his = rows.select("age", "share_since", "last_valuation_log", "recent_output", "league").row(
        7, named=True
    )
    expected, orders = dict.fromkeys(features, 0.0), list(permutations(his))
    for order in orders:
        steps = [median | {name: his[name] for name in order[:known]} for known in range(len(his) + 1)]
        for name, gain in zip(order, np.diff(slopes.predict(pl.DataFrame(steps))), strict=True):
            expected[name] += gain / len(orders)
    (values,), base = slopes.contributions(pl.DataFrame([median | his]), features)
    assert dict(zip(features, values, strict=True)) == pytest.approx(expected)
    assert base == pytest.approx(slopes.predict(pl.DataFrame([median]))[0])
