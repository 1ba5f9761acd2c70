"""What each part of the enriched model adds, and how it ages, on a home's latest features.

python -m fairvalue_tests.benchmarks.enriched [SNAPSHOT]
"""

import sys
from dataclasses import replace

import numpy as np
import polars as pl

from fairvalue_assets.features.enriched_schemas import FAMILIES
from fairvalue_assets.models.catalogue.enriched import ENRICHED
from fairvalue_assets.models.cross_validation import fit
from fairvalue_assets.models.metrics import LOG_RMSE
from fairvalue_assets.models.rows import CURRENT
from fairvalue_assets.models.tiers import fit_classifier, score_tiers, with_probabilities
from fairvalue_assets.notebook import load
from fairvalue_assets.threads import side_by_side


def held_out_error(train, test, seed):
    def predict(fold):
        return fit(ENRICHED.algorithms[0].name, train.without(fold), seed).estimated(test.held_out(fold))

    return pl.concat(side_by_side(predict, test.folds)).select(LOG_RMSE).item()


def blinded(rows, *families):
    hidden = {name: pl.lit(0.0) for family in families for name in FAMILIES[family].dtypes()}
    return replace(rows, table=rows.table.with_columns(**hidden))


def classifier_on_every_row(rows, seed):
    """The rival of its tier probabilities, with all that the regressor has."""

    def classify(fold):
        others = rows.without(fold)
        players = rows.held_out(fold)
        chances = fit_classifier(others, seed).predict(others.encoder.matrix(players))
        return with_probabilities(players, chances.astype(np.float64), "enriched", "classifier")

    return score_tiers(pl.concat(side_by_side(classify, rows.folds)))[0]


def measure(home=None, snapshot=None, seed=0):
    """One row per variant. Every one is scored on the snapshot's players, with all their rows held out."""
    rows = ENRICHED.rows(load("training_rows_enriched", snapshot, home=home))
    variants = {
        "everything": rows,
        "this snapshot alone": rows.where(CURRENT),
        "trained a year before": rows.where(pl.col("years_ago") >= 1),
        "Model A's features alone": blinded(rows, *FAMILIES),
        **{f"only {name}": blinded(rows, *FAMILIES.keys() - {name}) for name in FAMILIES},
        **{f"without {name}": blinded(rows, name) for name in FAMILIES},
    }
    errors = [
        {"variant": name, "log_rmse": held_out_error(train, rows, seed)}
        for name, train in variants.items()
        if train.table.height
    ]
    scores = classifier_on_every_row(rows, seed)
    tiers = {"accuracy": scores["accuracy"], "log_loss": scores["log_loss"]}
    return [*errors, {"variant": "tier classifier on every row", **tiers}]


if __name__ == "__main__":
    print(pl.DataFrame(measure(None, *sys.argv[1:])).write_csv(float_precision=3))
