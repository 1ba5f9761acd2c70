"""Predictions for the players whom a fit never saw, and picking each model's algorithm by them."""

import json
from collections.abc import Mapping, Sequence

import polars as pl

from fairvalue_assets.features.folds import assign_club_folds
from fairvalue_assets.models.fitted import Fitted, Stored
from fairvalue_assets.models.metrics import mean_fold_errors
from fairvalue_assets.models.registry import ALGORITHMS, MODELS
from fairvalue_assets.models.rows import CURRENT, Rows
from fairvalue_assets.threads import side_by_side


def fit(algorithm: str, rows: Rows, seed: int, parameters: Stored | None = None) -> Fitted:
    """Return a fit with the given parameters, or else the algorithm's own. Nothing is searched for."""
    chosen = ALGORITHMS[algorithm]
    return Fitted(rows.encoder, chosen.fit(rows, parameters or chosen.parameters_for(rows), seed))


def predict_held_out(cv_models: Sequence[Stored], rows: Mapping[str, Rows]) -> pl.DataFrame:
    """Return this snapshot's players, estimated by each fit that was without them. `rows` is by model."""

    def predict(stored: Stored) -> pl.DataFrame:
        its_rows = rows[stored["model"]]
        test = _with_estimates(stored, its_rows, its_rows.held_out(stored["fold"]))
        labels = {name: pl.lit(stored[name]) for name in ("model", "algorithm")}
        return test.select("player_id", "fold", "log_value", "predicted_log_value", **labels)

    return pl.concat(side_by_side(predict, cv_models))


def predict_panel(cv_models: pl.DataFrame, rows: Rows) -> pl.DataFrame:
    """Return every row, earlier ones too, estimated by the one of these fits that was without its player."""

    def predict(stored: Stored) -> pl.DataFrame:
        return _with_estimates(stored, rows, rows.table.filter(fold=stored["fold"]))

    return pl.concat(side_by_side(predict, cv_models.to_dicts()))


def _with_estimates(stored: Stored, rows: Rows, test: pl.DataFrame) -> pl.DataFrame:
    fitted = Fitted.load(stored)
    matrix = rows.matrix_in_fold(test, stored["fold"], fitted.encoder)
    return test.with_columns(predicted_log_value=fitted.predict_matrix(matrix))


def mark_selected(predictions: pl.DataFrame) -> pl.DataFrame:
    """Return them with `selected`. The rule was fixed in advance: a model's lowest mean fold error wins."""
    ranked = mean_fold_errors(predictions).sort("mean_fold_log_rmse", "algorithm")
    best = dict(ranked.unique("model", keep="first").select("model", "algorithm").iter_rows())
    winners = dict(best)
    for model, algorithm in best.items():
        if pair := MODELS[model].paired_with:  # Model B takes Model A's
            winners[pair] = algorithm
    return predictions.with_columns(selected=pl.col("algorithm") == pl.col("model").replace(winners))


def predict_unseen_clubs(cv_models: pl.DataFrame, rows: Mapping[str, Rows], seed: int) -> pl.DataFrame:
    """Return estimates by refits that saw neither a player's club nor its players, whenever they played."""
    by_club = {
        model: its_rows.with_folds(assign_club_folds(its_rows.table.filter(CURRENT), seed))
        for model, its_rows in rows.items()
    }

    def refit(job: tuple[str, int]) -> pl.DataFrame:
        model, fold = job
        test = by_club[model].held_out(fold)
        at_a_test_club = pl.col("club_id").is_in(test["club_id"].implode(), nulls_equal=True)
        train = by_club[model].where(pl.col("fold").ne_missing(fold) & ~at_a_test_club)
        fits = cv_models.filter(model=model)
        stored = fits.row(fold % fits.height, named=True)  # it lends its parameters, so nothing is tuned
        estimated = fit(stored["algorithm"], train, seed, json.loads(stored["parameters"])).estimated(test)
        return estimated.select("player_id", "log_value", "predicted_log_value", model=pl.lit(model))

    # Small fits come last, to fill the core that the last large one leaves idle.
    largest_first = sorted(rows, key=lambda model: -rows[model].table.height)
    jobs = [(model, fold) for model in largest_first for fold in by_club[model].folds]
    return pl.concat(side_by_side(refit, jobs))
