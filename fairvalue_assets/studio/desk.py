"""The questions that the command and the API both ask of one set of results."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import exp
from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.explanations.questions import tiers
from fairvalue_assets.features.schemas import PlayerFeaturesSchema
from fairvalue_assets.lineage.lookup import SHORT_RUN
from fairvalue_assets.models.registry import MODEL_LABELS, MODELS, by_preference
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.studio.answers import About, Comparable, Estimate, Input, Interval, Origin, Player
from fairvalue_assets.studio.directory import Directory
from fairvalue_assets.studio.estimator import Estimator
from fairvalue_assets.studio.profiles import COMPUTED, PUBLISHED
from fairvalue_assets.studio.records import Cases
from fairvalue_assets.studio.results import Results

_COMPARABLES = 5


@dataclass(frozen=True)
class Desk:
    results: Results
    _estimators: dict[str, Estimator] = field(default_factory=dict)

    @cached_property
    def directory(self) -> Directory:
        return Directory(self.results)

    @cached_property
    def models(self) -> list[str]:
        """The default first."""
        return by_preference(self.results.table("served_models")["model"], "known players")

    @cached_property
    def origin(self) -> Origin:
        record = self.results.record
        return Origin(
            snapshot=record.snapshot,
            release=record.choices.get("release"),
            run=record.run_id[:SHORT_RUN],
            simulated=record.simulated,
        )

    def estimator(self, model: str | None) -> Estimator:
        model = model or self.models[0]
        if model not in self.models:
            raise UserError(f"No model {model!r} is served here, only {', '.join(self.models)}.")
        if model not in self._estimators:
            stored = self.results.table("served_models").filter(model=model).row(0, named=True)
            features = self.results.table(MODELS[model].source.asset)
            players = self.directory.players.filter(pl.col("excluded_at").is_null())
            seed = self.results.record.choices["seed"]
            self._estimators[model] = Estimator(ServedModel.load(stored), features, players, seed)
        return self._estimators[model]

    def for_profiles(self, model: str | None) -> Estimator:
        return self.estimator(model or by_preference(self.models, "typed profiles")[0])

    def about(self) -> About:
        features, ranges = self.results.table("player_features"), self.estimator(None).ranges
        inputs = [
            Input(
                name=name,
                description=PlayerFeaturesSchema.to_schema().columns[name].description,
                choices=features[name].drop_nulls().unique().sort().to_list()
                if features.schema[name] == pl.String
                else None,
                whole=features.schema[name].is_integer(),
                **dict(zip(("low", "high"), ranges.get(name, ()), strict=False)),
            )
            for name in PUBLISHED
            if name not in COMPUTED
        ]
        return About(
            origin=self.origin, models={name: MODEL_LABELS[name] for name in self.models}, inputs=inputs
        )

    def changed(self, player_id: int, given: Mapping[str, Any], estimator: Estimator) -> Cases:
        self.directory.modelled(player_id)
        return estimator.records.changed(player_id, given)

    def player(self, player_id: int, model: str | None, given: Mapping[str, Any] | None = None) -> Player:
        estimator = self.estimator(model)
        as_he_is = self.changed(player_id, {}, estimator)
        changed = self.changed(player_id, given, estimator) if given else None
        return Player(
            **self.directory.modelled(player_id),
            origin=self.origin,
            held_out=self._held_out(player_id, estimator.model.name),
            served=estimator.explain(as_he_is, route=True),
            what_if=estimator.explain(changed, route=True) if changed else None,
            comparables=self._comparables(as_he_is.table.row(0, named=True), estimator),
        )

    def _held_out(self, player_id: int, model: str) -> Estimate:
        his = {"player_id": player_id, "model": model}
        log = self.results.table("oof_predictions").filter("selected", **his)["predicted_log_value"].item()
        stored = self.results.optional("prediction_intervals")
        intervals = (
            [] if stored is None else stored.filter(**his).with_columns(pl.col("^.*_eur$").round()).to_dicts()
        )
        return Estimate(
            model=model,
            log_value=log,
            value_eur=round(exp(log)),
            tier=tiers(np.array([log]))[0],
            intervals=[Interval(**row) for row in intervals],
        )

    def _comparables(self, his: Mapping[str, Any], estimator: Estimator) -> list[Comparable]:
        rows = estimator.records.comparables.nearest(his, _COMPARABLES + 1)
        others = estimator.features[rows].filter(pl.col("player_id") != his["player_id"]).head(_COMPARABLES)
        return [
            Comparable(
                **self.directory.modelled(id_),
                age=age,
                held_out=self._held_out(id_, estimator.model.name),
            )
            for id_, age in others.select("player_id", "age").rows()
        ]
