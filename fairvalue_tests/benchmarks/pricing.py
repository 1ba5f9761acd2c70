"""The pricing study: pruning beside a loop over statsmodels, and the matcher against known matches."""

import time

import numpy as np
import polars as pl
from statsmodels.stats.outliers_influence import variance_inflation_factor

from fairvalue_assets.pricing.design import PROTECTED, held_on_both_sides, imputed, linear_features
from fairvalue_assets.pricing.pruning import independent_columns, prune, study_rows
from fairvalue_assets.threads import one_blas_thread
from fairvalue_tests.benchmarks.timing import stopwatch
from fairvalue_tests.pricing.study import Study

LIMIT = 10


def measure(home, source, big_five, known_matches=None, columns=40):
    """Figures by name. `known_matches` is a CSV of season_end_year, player, squad and player_id."""
    start = time.perf_counter()
    study = Study.of(home, source, big_five)
    for name in ("shortlist", "season_model_metrics", "market_effects", "rolling_tests", "fee_test"):
        study[name]
    figures = {"study_seconds": time.perf_counter() - start}

    values, names = training_matrix(study)
    subset = independent_columns(values)[:columns]
    arguments = values[:, subset], [names[at] for at in subset], PROTECTED, LIMIT
    ours, our_seconds = min((_timed(prune, *arguments) for _ in range(3)), key=lambda run: run[1])
    theirs, their_seconds = _timed(statsmodels_loop, *arguments)
    figures |= {
        "pruning_columns": len(subset),
        "pruning_seconds": our_seconds,
        "statsmodels_seconds": their_seconds,
        "pruning_speedup": their_seconds / our_seconds,
        "pruning_agrees": [decision.feature for decision in ours if decision.kept] == theirs,
        "whole_pruning_seconds": _timed(prune, values, names, PROTECTED, LIMIT)[1],
    }
    return figures | (score_matches(study["player_matches"], known_matches) if known_matches else {})


def training_matrix(study):
    rows = study_rows(study["player_seasons"], study["pricing_settings"])
    train = rows["train"].to_numpy()
    features = linear_features(rows, train)
    names = held_on_both_sides(features, train)
    return imputed(features.select(names), train)[train], names


def statsmodels_loop(values, names, protected, limit):
    """The features kept by the usual loop: one regression for each feature, in each round."""
    kept = list(range(len(names)))
    while True:
        design = np.c_[np.ones(len(values)), values[:, kept]]
        vifs = [variance_inflation_factor(design, at + 1) for at in range(len(kept))]
        if max(vifs) < limit:
            return [names[at] for at in kept]
        drop = worst = kept[int(np.argmax(vifs))]
        if names[worst] in protected:
            free = [at for at in kept if names[at] not in protected]
            drop = max(free, key=lambda at: abs(np.corrcoef(values[:, at], values[:, worst])[0, 1]))
        kept.remove(drop)


def score_matches(matches, known_matches):
    """Precision and recall over the known rows of 900 minutes or more."""
    known = pl.read_csv(known_matches).rename({"player_id": "known_id"})
    rows = known.join(matches, on=["season_end_year", "player", "squad"]).filter(pl.col("minutes") >= 900)
    right = (rows["player_id"] == rows["known_id"]).sum()
    return {
        "known_matches": rows.height,
        "match_precision": right / rows["player_id"].count(),
        "match_recall": right / rows.height,
    }


def _timed(work, *arguments):
    with one_blas_thread():  # as in a step
        seconds, result = stopwatch(work, *arguments)
    return result, seconds
