"""Asking the audit a question of stored predictions. Nothing is refitted, and nothing is written."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Protocol

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.fairness.gaps import POOLED, SNAPSHOT, WITHIN, HeldOutPredictions, measure_gaps
from fairvalue_assets.fairness.groupings import ORIGIN, Grouping, every_grouping, own_groupings
from fairvalue_assets.fairness.groups_file import read_groups
from fairvalue_assets.fairness.own_files import count_matches
from fairvalue_assets.fairness.prediction_checks import compare_with_ours, refuse_impossible
from fairvalue_assets.fairness.predictions_file import read_predictions
from fairvalue_assets.fairness.schemas import GapsSchema
from fairvalue_assets.fairness.valuations import People, describe_valuations
from fairvalue_assets.features.enriched_schemas import EarlierPopulationsSchema
from fairvalue_assets.models.registry import MODELS, by_preference
from fairvalue_assets.orchestration.records import Record
from fairvalue_assets.population.people import groups_of
from fairvalue_assets.settings import Settings
from fairvalue_assets.sources.reader import column_name
from fairvalue_assets.sources.schemas import with_every_column


class StoredResults(Protocol):
    """What the audit needs of `lineage.results.Results`."""

    @property
    def record(self) -> Record: ...

    @property
    def settings(self) -> Settings: ...

    def table(self, asset: str) -> pl.DataFrame: ...

    def optional(self, asset: str) -> pl.DataFrame | None: ...

    def own_groups(self) -> pl.DataFrame | None: ...


@dataclass(frozen=True)
class StoredAudit:
    """One version of `oof_predictions`, with the tables that go with it."""

    results: StoredResults
    _held_out: dict[tuple[str, str], HeldOutPredictions] = field(default_factory=dict)

    def table(self, asset: str) -> pl.DataFrame:
        if asset == "audit_groups":  # no ancestor of a prediction, so it may not have been built
            return groups_of(with_every_column("players", self.results.table("raw_players")))
        if asset == "earlier_populations" and self.results.optional(asset) is None:  # no model needed it
            return EarlierPopulationsSchema.no_rows()
        return self.results.table(asset)

    @cached_property
    def valuations(self) -> pl.DataFrame:
        return describe_valuations(People(**{part.name: self.table(part.name) for part in fields(People)}))

    def held_out(self, model: str, scope: str) -> HeldOutPredictions:
        """Return a model's stored predictions. They are kept, as their proxies are slow to fit."""
        if (model, scope) not in self._held_out:
            if scope == POOLED:
                stored = self.table("panel_residuals").filter(model=model)
            else:
                stored = self.table("oof_predictions").filter("selected", model=model)
            self._held_out[model, scope] = self.held_out_from(model, scope, stored)
        return self._held_out[model, scope]

    def held_out_from(self, model: str, scope: str, predictions: pl.DataFrame) -> HeldOutPredictions:
        """Return any predictions, with that model's features as the possible proxies."""
        training_rows = self.table(f"training_rows_{model}")
        return HeldOutPredictions.of(model, scope, predictions, training_rows, self.valuations)

    def ask(
        self,
        *,
        by: Sequence[str] = (),
        groups: Path | None = None,
        predictions: Path | None = None,
        reference: str | None = None,
        model: str | None = None,
        within: str = "league",
        pooled: bool = False,
        by_stratum: bool = True,
    ) -> pl.DataFrame:
        """Return rows of `group_gaps`. With `predictions`, `model` only lends the possible proxies."""
        if within not in WITHIN:
            raise UserError(f"Players are compared within {' or '.join(WITHIN)}, not {within!r}.")
        if pooled and predictions:
            raise UserError(
                "A file of predictions holds one for each player, so it cannot be pooled over the years."
            )
        min_group_size = self.results.settings.min_group_size
        own_groups = read_groups(groups, only=[column_name(name) for name in by]) if groups else None
        groupings = self._groupings([column_name(name) for name in by], own_groups)
        model = self._model(model, pooled)
        if predictions:
            held_out = self._with_their_predictions(predictions, model)
        else:
            held_out = self.held_out(model, POOLED if pooled else SNAPSHOT)
        if groups and own_groups is not None:
            count_matches(groups.name, own_groups, held_out.rows, 2 * min_group_size, path=groups)
        if reference is not None:
            groupings = _with_reference(reference, groupings, held_out.rows)
        strata: dict[str, pl.Expr] | None = None if by_stratum else {}
        gaps = measure_gaps(held_out, groupings, min_group_size, [within], strata=strata, every_pair=False)
        return GapsSchema.conform(gaps)

    def _with_their_predictions(self, path: Path, model: str) -> HeldOutPredictions:
        """Return someone else's predictions, checked, and named after their file."""
        population, snapshot = self.table("population"), self.results.record.snapshot
        assert snapshot  # as every prediction has one
        fewest = 2 * self.results.settings.min_group_size
        predictions = read_predictions(path, population, snapshot)
        count_matches(path.name, predictions, population, fewest, path=path)
        held_out = self.held_out_from(model, SNAPSHOT, predictions)
        refuse_impossible(path.name, held_out.rows, fewest)
        compare_with_ours(path.name, held_out.rows, self.table("oof_predictions"))
        return replace(held_out, model=path.name.partition(".")[0])

    def _groupings(self, names: Sequence[str], own_groups: pl.DataFrame | None) -> list[Grouping]:
        """Return the named groupings. With no names, those of the user's file, or else origin."""
        if not names:
            return [ORIGIN] if own_groups is None else own_groupings(own_groups)
        if own_groups is None:
            own_groups = self.results.own_groups()
        known = {grouping.name: grouping for grouping in every_grouping(own_groups)}
        unknown = [name for name in names if name not in known]
        if unknown:
            raise UserError(
                f"There is no grouping {unknown[0]!r}. Try: {', '.join(known)}; or give --groups FILE."
            )
        return [known[name] for name in dict.fromkeys(names)]

    def _model(self, name: str | None, pooled: bool) -> str:
        """Return the named model if it can be audited, or with no name the best-informed one that can."""
        built = by_preference(self.table("oof_predictions")["model"].unique(), "known players")
        usable = [model for model in built if MODELS[model].audited]
        if pooled:
            has_earlier_rows = self.table("earlier_populations").height > 0
            usable = [model for model in usable if MODELS[model].source.earlier and has_earlier_rows]
        if not usable:
            raise UserError("No model here has learnt from earlier snapshots, so there is nothing to pool.")
        if name and name not in usable:
            audited = "audited over the years" if pooled else "audited"
            raise UserError(f"The models that can be {audited} here: {', '.join(usable)}.")
        return name or usable[0]


def _with_reference(reference: str, groupings: list[Grouping], rows: pl.DataFrame) -> list[Grouping]:
    """Return the groupings, with that group as the reference of each one that has it."""
    updated, unchanged = [], []
    for grouping in groupings:
        spellings = {group.casefold(): group for group in _group_names(grouping, rows)}
        group = spellings.get(reference.strip().casefold())
        if group:
            updated.append(replace(grouping, reference=group))
        else:
            updated.append(grouping)
            unchanged.append(grouping.name)
    if len(unchanged) == len(groupings):
        examples = ", ".join(_group_names(groupings[0], rows)[:20])
        raise UserError(f"There is no group {reference!r}. {groupings[0].name} has: {examples}.")
    if unchanged:
        logging.getLogger("fairvalue").info("These keep their own reference: %s.", ", ".join(unchanged))
    return updated


def _group_names(grouping: Grouping, rows: pl.DataFrame) -> list[str]:
    return rows.select(grouping.label).to_series().drop_nulls().unique().sort().to_list()
