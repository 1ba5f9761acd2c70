"""The enriched model: networks, then boosted trees, on this snapshot's players and on earlier ones."""

import math

import numpy as np
import polars as pl

from fairvalue_assets.models.algorithm import Algorithm, Parameters
from fairvalue_assets.models.boosted_network import BoostedNetwork
from fairvalue_assets.models.model import HISTORY, Model
from fairvalue_assets.models.network import Network, Terms
from fairvalue_assets.models.rows import CURRENT, Rows
from fairvalue_assets.models.trees import Trees, binned_quickly

# Earlier rows repeat the same players at other prices, so they count for less, and less with age.
_WEIGHT = pl.when(CURRENT).then(2).otherwise(0.5 * 0.5 ** (pl.col("years_ago") / 4))
_PARAMETERS: Parameters = {
    "network": {"members": 5, "units": 40, "effort": 6, "penalty": 3, "rate": 0.015},
    "network_share": 0.85,  # the trees must find the rest for themselves, which averages the two
    "tree_columns": 64,  # those that sway the network most; the rest would double the time, and add nothing
    "trees": {
        "rounds": 120,
        "learning_rate": 0.08,
        "max_depth": 6,
        "min_child_weight": 10,
        "reg_lambda": 30,
        "colsample_bytree": 0.25,
    },
}
_USUAL_ROWS = 45_000  # about the public release's
_PIECES = {"age": 8, "calendar_year": 14}
# Columns that change the worth of all the others. Trees draw them this much more often.
_FAVOURED = {"age": 50} | dict.fromkeys(
    (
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


def fit(rows: Rows, parameters: Parameters, seed: int) -> BoostedNetwork:
    # Seven digits, which is all that the trees read. Figures that differ only in their last bits then tie,
    # as they must where `Terms` asks whether a column has two values, or roots a distance from its lowest.
    matrix = rows.encoder.matrix(rows.table, np.float32)
    target, columns = rows.log_value, rows.encoder.columns
    weights = rows.table.select(_WEIGHT).to_series().to_numpy()
    draws = np.array([_FAVOURED.get(name, 1) for name in columns])
    pieces = {place: _PIECES[name] for place, name in enumerate(columns) if name in _PIECES}
    terms = Terms.fit(matrix, draws**0.4, pieces)
    inputs = terms.of(matrix)
    network = Network.fit(inputs, target, weights, parameters["network"], seed)
    network = network._replace(outputs=network.outputs * parameters["network_share"])
    importance = np.bincount(terms.columns, network.importance(inputs)) * draws
    kept = np.sort(np.argsort(-importance, kind="stable")[: parameters["tree_columns"]])
    left = binned_quickly(
        matrix.take(kept, axis=1),
        target - network.predict(inputs),
        weight=weights,
        feature_weights=draws[kept],
    )
    return BoostedNetwork(terms, network, Trees.fit(left, parameters["trees"], seed), kept).named(columns)


def _grown(parameters: Parameters, rows: int) -> Parameters:
    """Return them with a level more depth and a third more learning rate for each tripling of the rows."""
    triplings = max(0, round(math.log(rows / _USUAL_ROWS, 3)))
    trees = dict(parameters["trees"])
    trees["max_depth"] += triplings
    trees["learning_rate"] *= (4 / 3) ** triplings
    return {**parameters, "trees": trees}


ENRICHED = Model(
    "enriched",
    label="Enriched",
    features=HISTORY.contract.features(),
    source=HISTORY,
    algorithms=[Algorithm("boosted_network", fit, BoostedNetwork.load, _PARAMETERS, grow=_grown)],
    default_for="known players",
    takes_own=True,
    meaning="Reads his age, position, form and career, and the strength of his club and opponents.",
)
