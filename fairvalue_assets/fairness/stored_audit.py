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
from fairvalue_assets.fairness.own_files import (
    count_matches,
    read_groups,
    read_predictions,
    refuse_impossible,
)
from fairvalue_assets.fairness.schemas import GapsSchema
from fairvalue_assets.fairness.valuations import People, describe_valuations
from fairvalue_assets.features.enriched_schemas import EarlierPopulationsSchema
from fairvalue_assets.models.registry import MODELS, by_preference
from fairvalue_assets.population.people import groups_of
from fairvalue_assets.settings import Settings
from fairvalue_assets.sources.reader import column_name
from fairvalue_assets.sources.schemas import with_every_column


class StoredResults(Protocol):
    """What the audit needs of `lineage.results.Results`."""

    @property
    def settings(self) -> Settings: ...

    def table(self, asset: str) -> pl.DataFrame: ...

    def optional(self, asset: str) -> pl.DataFrame | None: ...

    def own_groups(self) -> pl.DataFrame | None: ...


@dataclass(frozen=True)
class StoredAudit:
    """One version of `oof_predictions`, with the tables that go with it."""

    results: StoredResults
    _held_out: dict[tuple[str, str], HeldOutPredictions] = field(
        default_factory=dict
    )  # their proxies are slow to fit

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
        if (model, scope) not in self._held_out:
            stored = (
                self.table("panel_residuals")
                if scope == POOLED
                else self.table("oof_predictions").filter("selected")
            )
            self._held_out[model, scope] = self.held_out_from(model, scope, stored.filter(model=model))
        return self._held_out[model, scope]

    def held_out_from(self, model: str, scope: str, predictions: pl.DataFrame) -> HeldOutPredictions:
        return HeldOutPredictions.of(
            model, scope, predictions, self.table(f"training_rows_{model}"), self.valuations
        )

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
        """Rows of `group_gaps`. With `predictions`, `model` lends only the features that may be proxies."""
        if within not in WITHIN:
            raise UserError(f"Players are compared within {' or '.join(WITHIN)}, not {within!r}.")
        if pooled and predictions:
            raise UserError(
                "A file of predictions holds one for each player, so it cannot be pooled over the years."
            )
        fewest = self.results.settings.min_group_size
        own = read_groups(groups) if groups else None
        theirs = read_predictions(predictions) if predictions else None
        groupings = self._groupings([column_name(name) for name in by], own)
        model, scope = self._model(model, pooled), POOLED if pooled else SNAPSHOT
        held_out = self.held_out(model, scope) if theirs is None else self.held_out_from(model, scope, theirs)
        if predictions and theirs is not None:
            count_matches(predictions.name, theirs, self.table("population"), 2 * fewest)
            refuse_impossible(predictions.name, held_out.rows)
            held_out = replace(held_out, model=predictions.name.partition(".")[0])
        if groups and own is not None:
            count_matches(groups.name, own, held_out.rows, 2 * fewest)
        if reference is not None:
            groupings = _against(reference, groupings, held_out.rows)
        strata: dict[str, pl.Expr] | None = None if by_stratum else {}
        return GapsSchema.conform(
            measure_gaps(held_out, groupings, fewest, [within], strata=strata, every_pair=False)
        )

    def _groupings(self, names: Sequence[str], own: pl.DataFrame | None) -> list[Grouping]:
        default = own_groupings(own) if own is not None else [ORIGIN]
        if names and own is None:
            own = self.results.own_groups()
        named = {grouping.name: grouping for grouping in every_grouping(own)}
        for name in names:
            if name not in named:
                raise UserError(
                    f"There is no grouping {name!r}. Try: {', '.join(named)}; or give --groups FILE."
                )
        return [named[name] for name in dict.fromkeys(names)] or default

    def _model(self, name: str | None, pooled: bool) -> str:
        built = by_preference(self.table("oof_predictions")["model"].unique(), "known players")
        usable = [one for one in built if MODELS[one].audited]
        if pooled:
            earlier = self.table("earlier_populations").height
            usable = [one for one in usable if MODELS[one].source.earlier and earlier]
        if not usable:
            raise UserError("No model here has learnt from earlier snapshots, so there is nothing to pool.")
        if name and name not in usable:
            raise UserError(
                f"The models that can be audited{' over the years' * pooled} here: {', '.join(usable)}."
            )
        return name or usable[0]


def _against(reference: str, groupings: list[Grouping], rows: pl.DataFrame) -> list[Grouping]:
    """It becomes the reference of each grouping that has such a group."""
    groups = [rows.select(one.label).to_series().drop_nulls().unique().sort().to_list() for one in groupings]
    spelt = [
        {group.casefold(): group for group in found}.get(reference.strip().casefold()) for found in groups
    ]
    if not any(spelt):
        raise UserError(
            f"There is no group {reference!r}. {groupings[0].name} has: {', '.join(groups[0][:20])}."
        )
    if others := [one.name for one, found in zip(groupings, spelt, strict=True) if not found]:
        logging.getLogger("fairvalue").info("These keep their own reference: %s.", ", ".join(others))
    return [
        replace(one, reference=found or one.reference) for one, found in zip(groupings, spelt, strict=True)
    ]
