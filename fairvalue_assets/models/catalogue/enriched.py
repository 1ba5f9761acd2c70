"""The enriched model: curves, then boosted trees, on this snapshot's players and on earlier ones."""

import polars as pl

from fairvalue_assets.models.algorithm import Algorithm, Parameters
from fairvalue_assets.models.curves import fit_curves
from fairvalue_assets.models.model import HISTORY, Model
from fairvalue_assets.models.rows import CURRENT, Rows
from fairvalue_assets.models.trees import Trees, binned

# Earlier rows repeat the same players at other prices, so they count for less, and less with age.
_WEIGHT = pl.when(CURRENT).then(2).otherwise(0.5 * 0.5 ** (pl.col("years_ago") / 4))
_PARAMETERS: Parameters = {
    "tree_method": "hist",
    "rounds": 360,
    "learning_rate": 0.06,
    "max_bin": 64,
    "max_depth": 7,
    "min_child_weight": 20,
    "reg_lambda": 150,
    "colsample_bytree": 0.15,
}
# A tree sees few columns. Those that change the worth of all the others are drawn this much more often.
_FAVOURED = {"age": 50} | dict.fromkeys(
    (
        "calendar_year",
        "career_years",
        "club_lasting_rating",
        "club_rating",
        "early_promise",
        "league_level",
        "position=Goalkeeper",
        "rated_minutes_180d",
        "rated_minutes_540d",
        "squad_pedigree",
    ),
    10,
)


def fit(rows: Rows, parameters: Parameters, seed: int) -> Trees:
    matrix, target, weights = rows.matrix, rows.log_value, rows.table.select(_WEIGHT).to_series().to_numpy()
    curves = fit_curves(matrix, target, weights)
    draws = [_FAVOURED.get(name, 1) for name in rows.encoder.columns]
    bins = binned(matrix, target, weight=weights, feature_weights=draws, max_bin=parameters["max_bin"])
    # Boosting reads the curves at its bins' edges. The target moves with them, so what is left is right.
    bins.set_label(target + curves.booster.predict(bins) - curves.predict(matrix))
    return Trees.fit(bins, parameters, seed, start=curves)


ENRICHED = Model(
    "enriched",
    "Enriched",
    HISTORY.contract.features(),
    HISTORY,
    [Algorithm("xgboost_history", fit, Trees.load, _PARAMETERS)],
    default_for="known players",
    takes_own=True,
    meaning="Reads his age, position, form and career, and the strength of his club and opponents.",
)
