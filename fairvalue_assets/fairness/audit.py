"""The published audit: every measure of its one pair of groups, for every model that was built."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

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


def audit(tables: AuditTables, settings: FairnessSettings) -> pl.DataFrame:
    players = _beside(tables.population, tables.audit_groups)
    players = _beside(players, tables.player_features.select("player_id", "position", "minutes"))
    selected = tables.oof_predictions.filter("selected").select("model", "algorithm").unique().sort("model")
    rows = [
        {"model": model, "algorithm": algorithm, "selected": True, **row}
        for model, algorithm in selected.iter_rows()
        if MODELS[model].audited
        for row in _audit_model(model, players.sort("player_id"), tables, settings)
    ]
    named = [{PUBLISHED_COLUMNS.get(name, name): value for name, value in row.items()} for row in rows]
    return with_significance(
        FairnessSchema, named, ["model", "algorithm", "metric", pl.col("stratum") == "all"]
    )


def headline(metrics: pl.DataFrame) -> pl.DataFrame:
    """The rows of Model A, or without it of the next model that was built."""
    return metrics.filter("selected", model=headline_model(metrics))


def _audit_model(
    model: str, players: pl.DataFrame, tables: AuditTables, settings: FairnessSettings
) -> Iterator[Row]:
    def compare(beside: pl.DataFrame, comparisons: Iterable[Comparison]) -> list[Row]:
        return compare_groups(_beside(players, beside), PUBLISHED_PAIR, list(comparisons), settings)

    predictions = tables.oof_predictions.filter(model=model)
    chosen = predictions.filter("selected")
    comparisons = measures.error_measures() + measures.stratum_measures(players)
    other = tables.oof_predictions.filter("selected", model=MODELS[model].paired_with or "")
    if other.height:
        chosen = _beside(chosen, other.select("player_id", other_log_value="predicted_log_value"))
        comparisons.append(measures.paired_difference())
    yield from compare(chosen, comparisons)

    for (algorithm,), rival in predictions.filter(selected=False).group_by("algorithm"):
        for row in compare(rival, measures.error_measures()):
            yield {**row, "algorithm": algorithm, "selected": False}

    # A binned regressor has no probabilities, and is only the classifiers' yardstick.
    tiers = tables.tier_predictions.filter(model=model).drop_nulls(PROBABILITIES)
    for (method,), predicted in tiers.group_by("method"):
        for row in compare(predicted.select("player_id", "predicted_tier"), measures.tier_measures()):
            yield {**row, "algorithm": method}

    for (level,), intervals in tables.prediction_intervals.filter(model=model).group_by("level"):
        yield from compare(intervals, [measures.interval_coverage(level)])

    proxies = tables.group_proxies.filter(model=model).drop("model")
    yield from adjusted_measures(_beside(_beside(players, chosen), proxies), settings)


def _beside(players: pl.DataFrame, more: pl.DataFrame) -> pl.DataFrame:
    return players.join(more, on="player_id", how="left", maintain_order="left")
