"""The published audit: every measure of its one pair of groups, for every model that was built."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from fairvalue_assets.fairness import measures
from fairvalue_assets.fairness.adjusted import adjusted_measures
from fairvalue_assets.fairness.bootstrap import Comparison, compare_groups
from fairvalue_assets.fairness.contrasts import Row
from fairvalue_assets.fairness.groupings import PUBLISHED_PAIR
from fairvalue_assets.fairness.schemas import PUBLISHED_COLUMNS, FairnessSchema
from fairvalue_assets.fairness.significance import with_significance
from fairvalue_assets.models.plots import headline_model
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.models.tiers import PROBABILITIES
from fairvalue_assets.settings import FairnessSettings


@dataclass(frozen=True)
class AuditTables:
    oof_predictions: pl.DataFrame
    tier_predictions: pl.DataFrame
    prediction_intervals: pl.DataFrame
    group_proxies: pl.DataFrame
    population: pl.DataFrame
    player_features: pl.DataFrame
    audit_groups: pl.DataFrame


@dataclass(frozen=True)
class _Method:
    """One way in which a model predicts, and what is compared in its predictions."""

    algorithm: str
    predictions: pl.DataFrame
    comparisons: list[Comparison]
    selected: bool = True


def audit(tables: AuditTables, settings: FairnessSettings) -> pl.DataFrame:
    """Return the rows of `fairness_metrics`."""
    players = _joined(tables.population, tables.audit_groups)
    players = _joined(players, tables.player_features.select("player_id", "position", "minutes"))
    players = players.sort("player_id")
    built = tables.oof_predictions.filter("selected")["model"].unique().sort()
    models = [model for model in built if MODELS[model].audited]
    if not models:
        return FairnessSchema.no_rows()

    rows = [
        *_adjusted_rows(models, players, tables, settings),
        *_bootstrap_rows(models, players, tables, settings),
    ]
    renamed = [{PUBLISHED_COLUMNS.get(name, name): value for name, value in row.items()} for row in rows]
    adjust_within = ["model", "algorithm", "metric", pl.col("stratum") == "all"]
    return with_significance(FairnessSchema, renamed, adjust_within)


def headline(metrics: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of Model A, or without it of the next model that was built."""
    return metrics.filter("selected", model=headline_model(metrics))


def _adjusted_rows(
    models: list[str], players: pl.DataFrame, tables: AuditTables, settings: FairnessSettings
) -> Iterator[Row]:
    """Yield the rows whose errors are clustered by club, for each model's selected algorithm."""
    for model in models:
        predictions = tables.oof_predictions.filter("selected", model=model)
        proxies = tables.group_proxies.filter(model=model).drop("model")
        labels = {"model": model, "algorithm": predictions["algorithm"][0], "selected": True}
        for row in adjusted_measures(_joined(_joined(players, predictions), proxies), settings):
            yield labels | row


def _bootstrap_rows(
    models: list[str], players: pl.DataFrame, tables: AuditTables, settings: FairnessSettings
) -> list[Row]:
    """Return the rows with bootstrap intervals. All share one set of replicates, which is slow to draw."""
    labels, comparisons = [], []
    for model in models:
        for method in _methods(model, players, tables):
            table = _joined(players, method.predictions)
            for comparison in method.comparisons:
                labels.append({"model": model, "algorithm": method.algorithm, "selected": method.selected})
                comparisons.append(replace(comparison, table=table))
    results = compare_groups(players, PUBLISHED_PAIR, comparisons, settings)
    return [label | result for label, result in zip(labels, results, strict=True)]


def _methods(model: str, players: pl.DataFrame, tables: AuditTables) -> Iterator[_Method]:
    """Yield the model's selected regressor, its other regressors, its tier classifiers and its intervals."""
    predictions = tables.oof_predictions.filter(model=model)
    selected = predictions.filter("selected")
    algorithm = selected["algorithm"][0]
    yield _Method(algorithm, selected, measures.error_measures() + measures.stratum_measures(players))

    paired = tables.oof_predictions.filter("selected", model=MODELS[model].paired_with or "")
    if paired.height:
        both = _joined(selected, paired.select("player_id", other_log_value="predicted_log_value"))
        yield _Method(algorithm, both, [measures.paired_difference()])

    for (name,), other in predictions.filter(selected=False).group_by("algorithm", maintain_order=True):
        yield _Method(name, other, measures.error_measures(), selected=False)

    # A binned regressor has no probabilities, and is only the classifiers' yardstick.
    tiers = tables.tier_predictions.filter(model=model).drop_nulls(PROBABILITIES)
    for (name,), predicted in tiers.group_by("method", maintain_order=True):
        yield _Method(name, predicted.select("player_id", "predicted_tier"), measures.tier_measures())

    intervals = tables.prediction_intervals.filter(model=model)
    for (level,), at_level in intervals.group_by("level", maintain_order=True):
        yield _Method(algorithm, at_level, [measures.interval_coverage(level)])


def _joined(players: pl.DataFrame, more: pl.DataFrame) -> pl.DataFrame:
    """Return every player, in the same order, with the columns of `more`."""
    return players.join(more, on="player_id", how="left", maintain_order="left")
