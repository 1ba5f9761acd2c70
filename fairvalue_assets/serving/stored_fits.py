"""Reading a model's blind fits from a snapshot's results."""

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.features.encoding import Encoder
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.models.intervals import parts_of
from fairvalue_assets.models.rows import Rows
from fairvalue_assets.tracker.blind import BlindFits


def read_blind_fits(results: Results, model: str) -> BlindFits:
    served = results.table("served_models").filter(model=model)
    cv_models, error_models = results.table(f"cv_models_{model}"), results.table("error_models")
    if "part" in error_models:
        return BlindFits(served, cv_models, error_models, parts_of(_valuations_learnt_from(results, model)))

    # FairValue 0.1 stored one error model for each whole fold, and no encoder beside a published model's fit.
    no_part = pl.lit(None, pl.Int64).alias("part")
    if "encoder" not in cv_models:
        everyones = Encoder.model_validate_json(served["encoder"].item())
        encoders = [_fold_encoder(results, model, everyones, fold) for fold in cv_models["fold"]]
        cv_models = cv_models.with_columns(encoder=pl.Series([one.model_dump_json() for one in encoders]))
    parts = results.table("fold_assignments").with_columns(no_part)
    return BlindFits(served, cv_models, error_models.with_columns(no_part), parts)


def _valuations_learnt_from(results: Results, model: str) -> Rows:
    """Return them with their folds. The panel has them without the features, and is far quicker to read."""
    panel = results.optional("panel_residuals")
    if panel is not None and model in panel["model"]:
        return Rows(panel.filter(model=model), features=())
    return Rows(results.table(f"training_rows_{model}"), features=())


def _fold_encoder(results: Results, model: str, everyones: Encoder, fold: int) -> Encoder:
    """Return the encoder behind a fold's stored matrix: its training rows' medians, and every category."""
    matrices = results.table(f"fold_features_{model}").drop("player_id", "fold", "split")
    if matrices.columns != everyones.columns:
        raise UserError(f"The stored fits of {model} are too old to explain. `fairvalue run` rebuilds them.")
    held_out = results.table("fold_assignments").filter(fold=fold)
    training = results.table("player_features").join(held_out, on="player_id", how="anti")
    return Encoder(medians=Encoder.fit(training, everyones.features).medians, categories=everyones.categories)
