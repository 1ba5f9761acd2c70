"""Asking the audit a question of stored predictions. Nothing is refitted, and nothing is written."""

import logging
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Protocol

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.fairness.answer import Answer
from fairvalue_assets.fairness.controls import looks_ahead
from fairvalue_assets.fairness.controls_file import read_all_controls
from fairvalue_assets.fairness.gaps import POOLED, SNAPSHOT, HeldOutPredictions
from fairvalue_assets.fairness.groupings import ORIGIN, every_grouping
from fairvalue_assets.fairness.groups_file import read_groups
from fairvalue_assets.fairness.own_files import count_matches
from fairvalue_assets.fairness.prediction_checks import compare_with_ours, refuse_impossible
from fairvalue_assets.fairness.predictions_file import read_predictions
from fairvalue_assets.fairness.question import Question, split_by, with_reference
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

    def own_controls(self) -> pl.DataFrame | None: ...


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

    def ask(self, question: Question) -> Answer:
        """Return the answer, with the question's files read and checked."""
        model = self._model(question.model, question.scope == POOLED)
        if question.predictions:
            held_out = self._with_their_predictions(question.predictions, model)
        else:
            held_out = self.held_out(model, question.scope)
        if (own_controls := self._own_controls(question, held_out)) is not None:
            held_out = held_out.with_controls(own_controls)

        names = [column_name(name) for name in question.by]
        split = column_name(question.split) if question.split else None
        own_groups = self._own_groups(question, names, split, held_out)
        known = {grouping.name: grouping for grouping in every_grouping(own_groups)}
        if unknown := [name for name in names if name not in known]:
            raise UserError(
                f"There is no grouping {unknown[0]!r}. Try: {', '.join(known)}; or give --groups FILE."
            )
        if not names and question.groups:
            names = [name for name, grouping in known.items() if grouping.family == "own" and name != split]
        groupings = [known[name] for name in dict.fromkeys(names)] or [ORIGIN]
        if question.reference is not None:
            groupings = with_reference(question.reference, groupings, held_out.rows)
        if own_groups is not None and question.scope == POOLED:
            used = own_groups.filter(pl.col("grouping").is_in([*names, split or ""]))
            _warn_of_looking_ahead(used, "grouping")

        splits = {split: split_by(split, known, held_out.controls, held_out.rows)} if split else {}
        return Answer(question, held_out, groupings, splits, self.results.settings.min_group_size)

    def _own_groups(
        self, question: Question, names: list[str], split: str | None, held_out: HeldOutPredictions
    ) -> pl.DataFrame | None:
        """Return the question's file of groups, or else the one that a run was given."""
        if not question.groups:
            return self.results.own_groups() if names or split else None
        own_groups = read_groups(question.groups, only=[*names, split] if names and split else names)
        if own_groups.is_empty():
            # None of its columns was named, so they are only offered for a mistyped name.
            return read_groups(question.groups)
        count_matches(
            question.groups.name, own_groups, held_out.rows, self._fewest_matches, path=question.groups
        )
        return own_groups

    def _own_controls(self, question: Question, held_out: HeldOutPredictions) -> pl.DataFrame | None:
        """Return the question's controls. A decomposition with none takes those that a run was given."""
        if question.controls:
            own_controls = read_all_controls(*question.controls)
        elif question.decompose and (archived := self.results.own_controls()) is not None:
            own_controls = archived
        else:
            return None
        for (block,), cells in own_controls.group_by("block", maintain_order=True):
            count_matches(f"Controls, {block}", cells, held_out.rows, self._fewest_matches)
        if question.scope == POOLED:
            _warn_of_looking_ahead(own_controls, "block")
        return own_controls

    @property
    def _fewest_matches(self) -> int:
        return 2 * self.results.settings.min_group_size

    def _with_their_predictions(self, path: Path, model: str) -> HeldOutPredictions:
        """Return someone else's predictions, checked, and named after their file."""
        population, snapshot = self.table("population"), self.results.record.snapshot
        assert snapshot  # as every prediction has one
        predictions = read_predictions(path, population, snapshot)
        count_matches(path.name, predictions, population, self._fewest_matches, path=path)
        held_out = self.held_out_from(model, SNAPSHOT, predictions)
        refuse_impossible(path.name, held_out.rows, self._fewest_matches)
        compare_with_ours(path.name, held_out.rows, self.table("oof_predictions"))
        return replace(held_out, model=path.name.partition(".")[0])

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


def _warn_of_looking_ahead(table: pl.DataFrame, name_column: str) -> None:
    if warning := looks_ahead(table, name_column):
        logging.getLogger("fairvalue").warning(warning)
