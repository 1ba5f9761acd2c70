"""The one training path: a fit for each fold, its predictions for those it never saw, and picking one."""

import json
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import polars as pl

from fairvalue_assets.features.folds import assign_club_folds
from fairvalue_assets.models.fitted import Fitted, Stored
from fairvalue_assets.models.metrics import mean_fold_errors
from fairvalue_assets.models.registry import ALGORITHMS, MODELS
from fairvalue_assets.models.rows import CURRENT, Rows
from fairvalue_assets.settings import TrainingSettings
from fairvalue_assets.threads import side_by_side


def fit(algorithm: str, rows: Rows, seed: int, parameters: Stored | None = None) -> Fitted:
    chosen = ALGORITHMS[algorithm]
    return Fitted(rows.encoder, chosen.fit(rows, parameters or chosen.parameters_for(rows), seed))


def train(algorithm: str, rows: Rows, settings: TrainingSettings) -> dict[str, Any]:
    """Search if the algorithm does, then fit; as the columns of a stored model."""
    chosen = ALGORITHMS[algorithm]
    parameters, trials = chosen.search(rows, settings) if chosen.search else (chosen.parameters_for(rows), [])
    return {
        "algorithm": algorithm,
        "parameters": json.dumps(parameters),
        "trials": json.dumps(trials),
        "encoder": rows.encoder.model_dump_json(),
        "regressor": chosen.fit(rows, parameters, settings.seed).dump(),
    }


def train_folds(model: str, rows: Rows, settings: TrainingSettings) -> list[dict[str, Any]]:
    def train_one(job: tuple[str, int]) -> dict[str, Any]:
        algorithm, fold = job
        return {"model": model, "fold": fold, **train(algorithm, rows.without(fold), settings)}

    algorithms = [own.name for own in MODELS[model].algorithms] or settings.algorithms
    # Searches are slowest; starting with them leaves no core idle at the end.
    searches_first = sorted(algorithms, key=lambda name: not ALGORITHMS[name].search)
    return side_by_side(train_one, product(searches_first, rows.folds))


def predict_held_out(cv_models: Sequence[Stored], rows: Mapping[str, Rows]) -> pl.DataFrame:
    """This snapshot's players, by each fit that was without them. `rows` is by model."""

    def predict(stored: Stored) -> pl.DataFrame:
        test = Fitted.load(stored).estimated(rows[stored["model"]].held_out(stored["fold"]))
        labels = {name: pl.lit(stored[name]) for name in ("model", "algorithm")}
        return test.select("player_id", "fold", "log_value", "predicted_log_value", **labels)

    return pl.concat(side_by_side(predict, cv_models))


def predict_panel(cv_models: pl.DataFrame, rows: Rows) -> pl.DataFrame:
    """Every row, earlier ones too, by the one of these fits that was without its player."""

    def predict(stored: Stored) -> pl.DataFrame:
        return Fitted.load(stored).estimated(rows.table.filter(fold=stored["fold"]))

    return pl.concat(side_by_side(predict, cv_models.to_dicts()))


def mark_selected(predictions: pl.DataFrame) -> pl.DataFrame:
    """The rule, fixed in advance: a model's lowest mean fold error wins, for its pair too."""
    ranked = mean_fold_errors(predictions).sort("mean_fold_log_rmse", "algorithm", descending=True)
    best = dict(ranked.select("model", "algorithm").iter_rows())
    winners = best | {pair: best[name] for name in best if (pair := MODELS[name].paired_with)}
    return predictions.with_columns(selected=pl.col("algorithm") == pl.col("model").replace(winners))


def predict_unseen_clubs(cv_models: pl.DataFrame, rows: Mapping[str, Rows], seed: int) -> pl.DataFrame:
    """Refit, parameters unchanged, without the held-out clubs' players wherever and whenever they played."""
    by_club = {
        model: its.with_folds(assign_club_folds(its.table.filter(CURRENT), seed))
        for model, its in rows.items()
    }

    def refit(job: tuple[str, int]) -> pl.DataFrame:
        model, fold = job
        fits, test = cv_models.filter(model=model), by_club[model].held_out(fold)
        stored, clubs = fits.row(fold % fits.height, named=True), test["club_id"].implode()
        others = by_club[model].without(fold).where(~pl.col("club_id").is_in(clubs, nulls_equal=True))
        found = fit(stored["algorithm"], others, seed, json.loads(stored["parameters"])).estimated(test)
        return found.select("player_id", "log_value", "predicted_log_value", model=pl.lit(model))

    # Small fits come last, to fill the core that the last large one leaves idle.
    largest_first = sorted(rows, key=lambda model: -rows[model].table.height)
    jobs = [(model, fold) for model in largest_first for fold in by_club[model].folds]
    return pl.concat(side_by_side(refit, jobs))
