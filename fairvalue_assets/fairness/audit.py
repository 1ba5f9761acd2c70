"""The published audit: every measure of its one pair of groups, for every model that was built."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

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
    players = players.sort("player_id")
    selected = tables.oof_predictions.filter("selected").select("model", "algorithm").unique().sort("model")
    asked, rows = [], []
    for model, algorithm in selected.iter_rows():
        if MODELS[model].audited:
            label = {"model": model, "algorithm": algorithm, "selected": True}
            asked += [(label | its, comparison) for its, comparison in _comparisons(model, players, tables)]
            proxies = tables.group_proxies.filter(model=model).drop("model")
            chosen = _beside(players, tables.oof_predictions.filter("selected", model=model))
            rows += [label | row for row in adjusted_measures(_beside(chosen, proxies), settings)]
    if not asked:
        return FairnessSchema.no_rows()
    # All at once, as drawing the replicates takes longer than using them.
    gaps = compare_groups(players, PUBLISHED_PAIR, [comparison for _, comparison in asked], settings)
    rows += [label | row for (label, _), row in zip(asked, gaps, strict=True)]
    named = [{PUBLISHED_COLUMNS.get(name, name): value for name, value in row.items()} for row in rows]
    return with_significance(
        FairnessSchema, named, ["model", "algorithm", "metric", pl.col("stratum") == "all"]
    )


def headline(metrics: pl.DataFrame) -> pl.DataFrame:
    """The rows of Model A, or without it of the next model that was built."""
    return metrics.filter("selected", model=headline_model(metrics))


def _comparisons(model: str, players: pl.DataFrame, tables: AuditTables) -> Iterator[tuple[Row, Comparison]]:
    """Each after the labels of its row, where those are not the selected regressor's."""

    def on(
        more: pl.DataFrame, comparisons: Iterable[Comparison], **labels: Any
    ) -> list[tuple[Row, Comparison]]:
        table = _beside(players, more)
        return [(labels, replace(comparison, table=table)) for comparison in comparisons]

    predictions = tables.oof_predictions.filter(model=model)
    chosen = predictions.filter("selected")
    yield from on(chosen, measures.error_measures() + measures.stratum_measures(players))

    other = tables.oof_predictions.filter("selected", model=MODELS[model].paired_with or "")
    if other.height:
        both = _beside(chosen, other.select("player_id", other_log_value="predicted_log_value"))
        yield from on(both, [measures.paired_difference()])

    for (algorithm,), rival in predictions.filter(selected=False).group_by("algorithm", maintain_order=True):
        yield from on(rival, measures.error_measures(), algorithm=algorithm, selected=False)

    # A binned regressor has no probabilities, and is only the classifiers' yardstick.
    tiers = tables.tier_predictions.filter(model=model).drop_nulls(PROBABILITIES)
    for (method,), predicted in tiers.group_by("method", maintain_order=True):
        yield from on(
            predicted.select("player_id", "predicted_tier"), measures.tier_measures(), algorithm=method
        )

    for (level,), intervals in tables.prediction_intervals.filter(model=model).group_by(
        "level", maintain_order=True
    ):
        yield from on(intervals, [measures.interval_coverage(level)])


def _beside(players: pl.DataFrame, more: pl.DataFrame) -> pl.DataFrame:
    return players.join(more, on="player_id", how="left", maintain_order="left")
