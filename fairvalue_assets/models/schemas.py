"""Contracts of the models' tables."""

from datetime import date

import polars as pl

from fairvalue_assets.contract import Table, column, optional
from fairvalue_assets.models.intervals import COVERAGE_SEGMENTS
from fairvalue_assets.models.metrics import SEGMENTS
from fairvalue_assets.models.uncertainty import LEVELS
from fairvalue_assets.population.football import TIERS
from fairvalue_assets.settings import MODEL_NAMES


class Targets(Table):
    """What `training_rows_` assets hold beside the features."""

    years_ago: float = column("From the row's snapshot to this one.", ge=0)
    valued_on: date = column("The day of the valuation.")
    fold: int = column("The fold that holds out every row of the player's.")
    club_id: int = column("His club at the valuation.", nullable=True)
    tier: str = column("The tier of his market value.", isin=TIERS)
    log_value: float = column("The log of his market value in euros.")

    class Config:
        unique = ("years_ago", "player_id")


class ByModel(Table):
    model: str = column("The model: context is Model A, and performance Model B.", isin=MODEL_NAMES)

    class Config:
        unique = ("model",)


class ByAlgorithm(ByModel):
    algorithm: str = column("How the model was fitted.")

    class Config:
        unique = ("model", "algorithm")


class StoredFit(ByAlgorithm):
    parameters: str = column("What it was fitted with, as JSON.")
    trials: str = column("The search behind those parameters, as JSON.")
    regressor: pl.Binary = column("In its algorithm's own format, which runs no code on load.")


class CvModelsSchema(StoredFit):
    fold: int = column("The fold that it never saw.")
    encoder: str = column("Medians and categories, as JSON.")

    class Config:
        unique = ("model", "algorithm", "fold")


class ErrorColumns(Table):
    size_encoder: str = column("Medians and categories of what predicts an error's size, as JSON.")
    size_regressor: pl.Binary = column("The trees that predict it, in XGBoost's own format.")
    scores: str = column("Held-out errors, each over its predicted size, as JSON.")
    margins: str = column("How many such sizes each level's interval reaches, by segment, as JSON.")


class ErrorModelsSchema(ErrorColumns, ByModel):
    fold: int = column("The fold whose errors it learnt; missing for the served model's.", nullable=True)
    part: int = column("The part of that fold which it never saw, and gives intervals to.", nullable=True)

    class Config:
        unique = ("model", "fold", "part")


class ServedModelsSchema(ErrorColumns, StoredFit):
    features: str = column("Its inputs, separated by commas.")
    encoder: str = column("Medians and categories, as JSON.")
    classifier: pl.Binary = column("The tier classifier, if any, in XGBoost's own format.", nullable=True)
    cv_log_rmse: float = column("Cross-validated, as in model_metrics.")
    cv_log_mae: float = column("Cross-validated, as in model_metrics.")
    cv_log_r2: float = column("Cross-validated, as in model_metrics.", nullable=True)

    class Config:
        unique = ("model", "algorithm")


class TrialsSchema(ByAlgorithm):
    """Another algorithm's search may lack these parameters; `cv_models_` assets keep all of its own."""

    fold: int = column("The outer fold.")
    trial: int = column("Its number in the search.")
    rounds: int = optional("Trees, at the search's learning rate.")
    max_depth: int = optional("Depth of each tree.")
    min_child_weight: float = optional("Fewest rows in a leaf.")
    reg_lambda: float = optional("L2 penalty on leaves.")
    subsample: float = optional("Share of rows for each tree.")
    colsample_bytree: float = optional("Share of columns for each tree.")
    score: float = column("Mean inner-fold log RMSE; the first fold's alone if pruned.")
    pruned: bool = column("Stopped after the first inner fold.")

    class Config:
        unique = ("model", "algorithm", "fold", "trial")


class PlayerRows(Table):
    player_id: int = column("Transfermarkt's id.")


class PredictionsSchema(ByAlgorithm, PlayerRows):
    selected: bool = column("Whether this is the algorithm that the model goes on with.")
    fold: int = column("The fold that held him out.")
    log_value: float = column("The log of his market value in euros.")
    predicted_log_value: float = column("Its estimate by a model that never saw him.")

    class Config:
        unique = ("model", "algorithm", "player_id")


class PanelSchema(ByModel, PlayerRows):
    valuation_date: date = column("The day of the valuation: `valued_on` in the model's training rows.")
    snapshot: date = column("The date of the latest population that holds this valuation.")
    fold: int = column("The fold that holds out every row of his.")
    league: str = column("His club's league.")
    club_id: int = column("His club at the valuation.", nullable=True)
    log_value: float = column("The log of his market value in euros.")
    predicted_log_value: float = column("Its estimate by a fit that saw no row of his.")

    class Config:
        unique = ("model", "player_id", "valuation_date")


class MetricsSchema(ByAlgorithm):
    selected: bool = column("Whether this is the algorithm that the model goes on with.")
    players: int = column("Held-out predictions scored.")
    log_rmse: float = column("Root mean squared error in logs.", ge=0)
    log_mae: float = column("Mean absolute error in logs.", ge=0)
    log_r2: float = column("R² in logs.", nullable=True, le=1)
    mean_fold_log_rmse: float = column("The mean of the folds' log RMSE: what selection goes by.", ge=0)
    rmse_eur: float = column("Root mean squared error in euros.", ge=0)
    mae_eur: float = column("Mean absolute error in euros.", ge=0)
    eur_r2: float = column("R² in euros.", nullable=True, le=1)
    median_error_eur: float = column("Median absolute error in euros.", ge=0)


class SegmentErrorsSchema(ByModel):
    segment: str = column("What the players are split by.", isin=SEGMENTS)
    value: str = column("The part.")
    players: int = column("Players in it.")
    log_rmse: float = column("Root mean squared error in logs.")
    log_mae: float = column("Mean absolute error in logs.")
    mean_residual: float = column("Actual less predicted, in logs; above zero is under-predicted.")

    class Config:
        unique = ("model", "segment", "value")


class UnseenClubsSchema(ByAlgorithm):
    log_rmse: float = column("With players held out.")
    unseen_club_log_rmse: float = column("With whole clubs held out.")
    rise: float = column("The second over the first, less one.")


class ClassifiersSchema(ByModel):
    fold: int = column("The fold that it never saw.")
    classifier: pl.Binary = column("In XGBoost's own format.")

    class Config:
        unique = ("model", "fold")


class ByMethod(ByModel):
    method: str = column("How the tier was predicted.")

    class Config:
        unique = ("model", "method")


class TierPairs(ByMethod):
    tier: str = column("The tier of the market value.", isin=TIERS)
    predicted_tier: str = column("The held-out prediction of it.", isin=TIERS)


class TierPredictionsSchema(TierPairs, PlayerRows):
    p_emerging: float = column("Probability, where the method gives one.", nullable=True, ge=0, le=1)
    p_established: float = column("Probability, where the method gives one.", nullable=True, ge=0, le=1)
    p_elite: float = column("Probability, where the method gives one.", nullable=True, ge=0, le=1)
    p_world_class: float = column("Probability, where the method gives one.", nullable=True, ge=0, le=1)

    class Config:
        unique = ("model", "method", "player_id")


class TierMetricsSchema(ByMethod):
    accuracy: float = column("Share of players given the right tier.")
    balanced_accuracy: float = column("The mean of that share over tiers.")
    macro_f1: float = column("The mean of F1 over tiers.")
    within_one_tier: float = column("Share given the right tier or a neighbour.")
    roc_auc: float = column("Mean one-against-the-rest AUC.", nullable=True)
    log_loss: float = column("Of the tier probabilities.", nullable=True)


class ConfusionSchema(TierPairs):
    players: int = column("Players in this cell.", ge=0)

    class Config:
        unique = ("model", "method", "tier", "predicted_tier")


class CalibrationSchema(ByMethod):
    tier: str = column("The tier whose probability is binned.", isin=TIERS)
    bin: int = column("Tenth of the probability scale, from 0.")
    players: int = column("Players in the bin.")
    mean_probability: float = column("Their mean probability of the tier.")
    observed_share: float = column("The share of them who are in it.")

    class Config:
        unique = ("model", "method", "tier", "bin")


class ByLevel(ByModel):
    level: float = column("The share of values that the interval is meant to hold.", isin=LEVELS)


class IntervalsSchema(ByLevel, PlayerRows):
    low_eur: float = column("The lower end, around his held-out estimate.", gt=0)
    high_eur: float = column("The upper end.", gt=0)

    class Config:
        unique = ("model", "player_id", "level")


class CoverageSchema(ByLevel):
    segment: str = column("What the players are split by.", isin=COVERAGE_SEGMENTS)
    value: str = column("The part.")
    players: int = column("Players in it.")
    coverage: float = column("The share of them whose value lies in their interval.", ge=0, le=1)
    standard_error: float = column("Of that share, if the true one is the level.", ge=0)
    median_ratio: float = column("The median of the upper end over the lower.", ge=1)

    class Config:
        unique = ("model", "level", "segment", "value")
