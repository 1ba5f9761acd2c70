"""The key numbers of the pricing study's tables."""

import polars as pl

from fairvalue_assets.orchestration.records import Numbers


def of_matches(matches: pl.DataFrame) -> Numbers:
    return {"unmatched": matches["player_id"].null_count(), "doubtful": matches.filter("doubtful").height}


def of_population(population: pl.DataFrame) -> Numbers:
    return dict(population["excluded"].fill_null("studied").value_counts().sort("excluded").rows())


def of_pruning(log: pl.DataFrame) -> Numbers:
    return {"features": log.height, "kept": log.filter("kept").height}


def of_models(metrics: pl.DataFrame) -> Numbers:
    best = metrics.filter("selected").select("algorithm", "test_r2", "test_rmse", "test_coverage")
    return best.row(0, named=True) | {"ridge_test_r2": metrics.filter(algorithm="ridge")["test_r2"].item()}


def of_hypotheses(tests: pl.DataFrame) -> Numbers:
    return {
        f"{name}_statistic": statistic for name, statistic in tests.select("hypothesis", "statistic").rows()
    }


def of_rolling(tests: pl.DataFrame) -> Numbers:
    return {"tested": tests["holds"].count(), "held": tests.filter("holds").height}
