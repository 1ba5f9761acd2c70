"""Typed profiles on real players with inputs hidden: `python -m fairvalue_tests.benchmarks.profiles HOME`.

Each player is scored by the fit that never saw him, with imputations learnt from that fit's training rows.
"""

import sys
from dataclasses import replace

import numpy as np
import polars as pl

from fairvalue_assets.explanations.output import COUNTS
from fairvalue_assets.models.fitted import Fitted
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.serving.batch import score
from fairvalue_assets.serving.profiles import PUBLISHED, REQUIRED
from fairvalue_assets.serving.served_snapshot import ServedSnapshot

_OUTPUT = (*REQUIRED, "goals", "assists")
TYPED = {
    "Age, position and minutes": REQUIRED,
    "With goals and assists": _OUTPUT,
    "With the league too": (*_OUTPUT, "league"),
    "With games and the club's points too": (*_OUTPUT, "league", "appearances", "club_points_per_game"),
    "Everything": PUBLISHED,
}


def held_out_estimators(served, model):
    """Yield each fold's estimator, with the ids of the players that it never saw."""
    estimator = served.estimator(model)
    folds = served.results.table("fold_assignments")
    fits = served.results.table(f"cv_models_{model}").filter(algorithm=estimator.model.algorithm)
    for stored in fits.iter_rows(named=True):
        fit, unseen = Fitted.load(stored), folds.filter(fold=stored["fold"]).select("player_id")
        builder = replace(
            estimator.builder,
            model=replace(estimator.model, encoder=fit.encoder, regressor=fit.regressor),
            features=estimator.builder.features.join(unseen, on="player_id", how="anti"),
        )
        yield replace(estimator, builder=builder), unseen


def hidden_inputs(served, model, typed):
    """Return the log RMSE, the share of values in the intervals, and how many players were refused."""
    players = (
        served.results.table("player_features")
        .with_columns(goals=COUNTS["goals"], assists=COUNTS["assists"])
        .join(served.results.table("population").select("player_id", "market_value_eur"), on="player_id")
    )
    parts = []
    for estimator, unseen in held_out_estimators(served, model):
        theirs = players.join(unseen, on="player_id")
        parts.append(score(estimator, theirs.select(typed).to_dicts()).hstack(theirs[["market_value_eur"]]))
    value = pl.col("market_value_eur")
    return pl.concat(parts).select(
        log_rmse=(value.log() - pl.col("log_value")).pow(2).mean().sqrt(),
        coverage_80=value.is_between("low_eur_80", "high_eur_80").mean(),
        coverage_90=value.is_between("low_eur_90", "high_eur_90").mean(),
        refused=pl.col("problem").count(),
    )


def goal_steps(estimator, profile, most_goals):
    """Return how far each further goal moves the estimate, in logs."""
    table = score(estimator, [profile | {"goals": goals} for goals in range(most_goals + 1)])
    return np.diff(table["log_value"].drop_nulls().to_numpy())


if __name__ == "__main__":
    served = ServedSnapshot.open(Ledger(Home.open(sys.argv[1])))
    striker = {"age": 25, "position": "Attack", "league": "ES1", "minutes": 4500}
    for model in ("context", "enriched"):
        for name, typed in TYPED.items():
            figures = hidden_inputs(served, model, typed).with_columns(pl.all().round(3)).row(0, named=True)
            print(model, name, figures, sep=" | ")
        steps = goal_steps(served.estimator(model), striker, 40)
        print(f"{model} | one more goal moves a striker by {steps.min():+.2f} to {steps.max():+.2f}")
