"""Each result beside the published study's. The published figures are quoted, and never used as results."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date

import polars as pl

from fairvalue_assets.drift.coverage import describe_scope
from fairvalue_assets.drift.psi import MONITORED
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.orchestration.decorators import settings_table
from fairvalue_assets.population.checks import PUBLISHED_FUNNEL, PUBLISHED_SETTINGS, is_published_snapshot
from fairvalue_assets.population.football import STEPS, TIERS
from fairvalue_assets.settings import Settings

# The study's figures. Each model's are in the order of the algorithms, or of the columns above them.
_PUBLISHED_ALGORITHMS = ("ridge", "random_forest", "xgboost", "xgboost_tuned")
_TIER_PLAYERS = (2_776, 1_856, 843, 345)
_PSI = (0.002, 0.002, 0.001, 0.041, 0.007)  # of the MONITORED features
_LOG_RMSE = {"context": (0.604, 0.646, 0.539, 0.525), "performance": (1.026, 0.986, 0.922, 0.917)}
_ERROR_COLUMNS = {"log_r2": "log R²", "log_mae": "log MAE", "median_error_eur": "median error in euros"}
_ERRORS = {"context": (0.891, 0.406, 618_000), "performance": (0.669, 0.725, 1_060_000)}
_SCORE_COLUMNS = {
    "accuracy": "tier accuracy",
    "balanced_accuracy": "balanced tier accuracy",
    "macro_f1": "tier macro F1",
    "within_one_tier": "share within one tier",
    "roc_auc": "tier AUC",
}
_SCORES = {"context": (0.793, 0.721, 0.737, 0.999, 0.946), "performance": (0.665, 0.568, 0.590, 0.969, 0.862)}
_DECAY_COLUMNS = {
    "reference_log_rmse": "log RMSE in the reference year",
    "current_log_rmse": "log RMSE a year on",
    "decay": "decay",
}
_DECAY = {"context": (0.538, 0.570, 0.060), "performance": (0.939, 1.059, 0.129)}


@dataclass(frozen=True)
class Figure:
    name: str
    published: float
    ours: pl.Series  # one value, or none if it was not built


@dataclass(frozen=True)
class OurFigures:
    population_funnel: pl.DataFrame
    population: pl.DataFrame
    model_metrics: pl.DataFrame
    tier_metrics: pl.DataFrame
    unseen_club_errors: pl.DataFrame
    fairness_metrics: pl.DataFrame
    drift_leagues: pl.DataFrame
    drift_psi: pl.DataFrame
    model_decay: pl.DataFrame
    retraining_decision: pl.DataFrame


@dataclass(frozen=True)
class RunConditions:
    release: pl.DataFrame
    population_settings: pl.DataFrame
    training_settings: pl.DataFrame
    fairness_settings: pl.DataFrame

    def why_unlike(self, snapshot: date) -> str | None:
        """Return why this run's figures are not comparable with the study's, or None if they are."""
        if self.release["simulated"].item():
            return "Not like for like: these players are simulated."
        if not is_published_snapshot(self.release, snapshot):
            return "Not like for like: the study used another release or date."
        defaults = settings_table(Settings(**PUBLISHED_SETTINGS.model_dump()).model_dump(mode="json"))
        used = pl.concat([self.population_settings, self.training_settings, self.fairness_settings])
        changed = used.join(defaults, on=["setting", "value"], how="anti")["setting"].unique().sort()
        return f"Not like for like: this run changes {', '.join(changed)}." if len(changed) else None


def compare_with_published(results: OurFigures, why_unlike: str | None) -> pl.DataFrame:
    """Return a row for each published figure, with ours beside it."""
    # Each kind of figure, under how our method differs from the study's.
    kinds = [
        ("", _population(results)),
        (" ".join(describe_scope(results.drift_leagues)), _shifts(results)),
        (
            "Our folds are dealt another way, and our trees are XGBoost's, not scikit-learn's.",
            _models(results),
        ),
        ("The gap is in our own model's errors, and the AUC is of our own classifier.", _audit(results)),
        (
            "We measure decay with untuned XGBoost; the study used its tuned scikit-learn boosting.",
            _by_model(results.model_decay, _DECAY_COLUMNS, _DECAY),
        ),
    ]
    rows = []
    for difference, figures in kinds:
        like_for_like = not why_unlike and not difference
        note = _note(why_unlike, difference)
        rows += [
            (figure.name, figure.ours.first(), figure.published, like_for_like, note) for figure in figures
        ]
    schema = {"result": str, "ours": float, "published": float, "like_for_like": bool, "note": str}
    return pl.DataFrame(rows, schema=schema, orient="row").with_row_index("order", 1)


def _note(why_unlike: str | None, difference: str) -> str:
    if why_unlike:
        return f"{why_unlike} {difference}".strip()
    if difference:
        return f"The same players, by another method. {difference}"
    return "Like for like: the study's data and method."


def _population(results: OurFigures) -> Iterator[Figure]:
    funnel = results.population_funnel
    for step, published in zip(STEPS, PUBLISHED_FUNNEL, strict=True):
        yield Figure(f"Players {step.replace('_', ' ')}", published, funnel.filter(step=step)["players"])
    yield Figure("UEFA players", 4_324, funnel.filter(step=STEPS[-1])["uefa"])
    yield Figure("Non-UEFA players", 1_496, funnel.filter(step=STEPS[-1])["non_uefa"])
    for tier, published in zip(TIERS, _TIER_PLAYERS, strict=True):
        yield Figure(f"{tier} players", published, pl.Series([results.population.filter(tier=tier).height]))
    yield Figure("Players in the reference year", 5_278, results.retraining_decision["reference_players"])


def _models(results: OurFigures) -> Iterator[Figure]:
    for model, errors in _LOG_RMSE.items():
        metrics = results.model_metrics.filter(model=model)
        for algorithm, published in zip(_PUBLISHED_ALGORITHMS, errors, strict=True):
            ours = metrics.filter(algorithm=algorithm)["log_rmse"]
            yield Figure(f"{MODEL_LABELS[model]}: log RMSE, {algorithm}", published, ours)
    yield from _by_model(results.model_metrics.filter("selected"), _ERROR_COLUMNS, _ERRORS)
    yield from _by_model(results.tier_metrics.filter(method="classifier"), _SCORE_COLUMNS, _SCORES)
    unseen = {"rise": "rise in error on unseen clubs"}
    yield from _by_model(results.unseen_club_errors, unseen, {"context": (0.087,)})


def _audit(results: OurFigures) -> Iterator[Figure]:
    overall = results.fairness_metrics.filter("selected", stratum="all")
    gap = {"estimate": "signed gap", "ci_low": "signed gap, lower end", "ci_high": "signed gap, upper end"}
    yield from _by_model(overall.filter(metric="signed_gap"), gap, {"context": (0.093, 0.063, 0.124)})
    yield from _by_model(overall.filter(metric="proxy_auc"), {"estimate": "proxy AUC"}, {"context": (0.67,)})


def _shifts(results: OurFigures) -> Iterator[Figure]:
    for feature, published in zip(MONITORED, _PSI, strict=True):
        yield Figure(f"PSI of {feature}", published, results.drift_psi.filter(feature=feature)["psi"])


def _by_model(
    table: pl.DataFrame, labels: dict[str, str], published: Mapping[str, tuple[float, ...]]
) -> Iterator[Figure]:
    """Yield a figure for each model and column. `labels` gives the columns, and what to call them."""
    for model, figures in published.items():
        for (name, label), figure in zip(labels.items(), figures, strict=True):
            yield Figure(f"{MODEL_LABELS[model]}: {label}", figure, table.filter(model=model)[name])
