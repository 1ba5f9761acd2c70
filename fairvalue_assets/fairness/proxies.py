"""How far a model's features stand in for the group. These fits see the group, and no estimate uses them."""

import polars as pl

from fairvalue_assets.fairness.gap import gap_weight
from fairvalue_assets.models.algorithm import Parameters
from fairvalue_assets.models.rows import Rows
from fairvalue_assets.models.trees import Trees, binned
from fairvalue_assets.population.people import NON_UEFA, UEFA, UNKNOWN
from fairvalue_assets.store.threads import side_by_side

_TREES: Parameters = {
    "rounds": 80,
    "learning_rate": 0.05,
    "max_depth": 3,
    "min_child_weight": 30,
    "colsample_bytree": 0.5,
}


def predict_groups(
    features: pl.DataFrame, players: pl.DataFrame, folds: pl.DataFrame, seed: int
) -> list[pl.DataFrame]:
    """Held-out predictions by fold; none unless every fold can train on both groups.

    `players` has league and group.
    """
    known = players.filter(pl.col("group") != UNKNOWN).join(folds, on="player_id").sort("player_id")
    if any(known.filter(group=group)["fold"].n_unique() < 2 for group in (UEFA, NON_UEFA)):
        return []
    targets = known.select("player_id", "fold", is_other=pl.col("group") == NON_UEFA, weight=gap_weight())
    table = targets.join(features, on="player_id", maintain_order="left")
    return _cross_fit(Rows(table, features.drop("player_id").columns), seed)


def _cross_fit(rows: Rows, seed: int) -> list[pl.DataFrame]:
    from sklearn.linear_model import LogisticRegression, Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer, StandardScaler

    def predict(fold: int) -> pl.DataFrame:
        others, players = rows.without(fold), rows.table.filter(fold=fold)
        held_out = others.encoder.matrix(players)
        is_other, weight = (others.table[name].to_numpy() for name in ("is_other", "weight"))
        scaler = StandardScaler().fit(others.matrix)
        train, test = scaler.transform(others.matrix), scaler.transform(held_out)
        # The line catches what is smooth, which few trees cannot; the trees catch the rest.
        # Shrinking the inputs strengthens the penalty, whose own option is changing its name.
        shrink = FunctionTransformer(lambda inputs: inputs * 0.1**0.5)
        line = make_pipeline(shrink, LogisticRegression(solver="newton-cholesky")).fit(train, is_other)
        missed = is_other - line.predict_proba(train)[:, 1]
        trees = Trees.fit(binned(others.matrix, missed), _TREES, seed)
        probability = line.predict_proba(test)[:, 1] + trees.predict(held_out)
        return players.select(
            "player_id",
            non_uefa_probability=probability.clip(0, 1),
            expected_weight=Ridge(alpha=10).fit(train, weight).predict(test),
        )

    return side_by_side(predict, rows.folds)
