"""One snapshot's served models, and what the command line, the notebook and the API ask of them."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from math import exp
from typing import Self

import numpy as np
import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.estimates.answers import About, Comparable, Estimate, Input, Interval, Origin, Player
from fairvalue_assets.estimates.cases import CaseBuilder
from fairvalue_assets.estimates.directory import PlayerDirectory
from fairvalue_assets.estimates.estimator import Estimator
from fairvalue_assets.estimates.profiles import COMPUTED, PUBLISHED, Given
from fairvalue_assets.estimates.served_tables import ServedTables
from fairvalue_assets.explanations.questions import tiers
from fairvalue_assets.features.schemas import PlayerFeaturesSchema
from fairvalue_assets.lineage.lookup import SHORT_RUN, find_record
from fairvalue_assets.models.model import Use
from fairvalue_assets.models.registry import MODEL_LABELS, MODELS, by_preference
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.store.records import Ledger

_COMPARABLES = 5
_EUROS = pl.col("^.*_eur$")


@dataclass(frozen=True)
class ServedSnapshot:
    tables: ServedTables
    _estimators: dict[str, Estimator] = field(default_factory=dict)

    @classmethod
    def open(cls, ledger: Ledger, snapshot: date | None = None) -> Self:
        return cls(ServedTables(ledger, find_record(ledger, "served_models", snapshot)))

    @cached_property
    def directory(self) -> PlayerDirectory:
        return PlayerDirectory(self.tables)

    @cached_property
    def models(self) -> list[str]:
        """The default first."""
        return by_preference(self.tables.table("served_models")["model"], "known players")

    @cached_property
    def origin(self) -> Origin:
        record = self.tables.record
        return Origin(
            snapshot=record.snapshot,
            release=record.choices.get("release"),
            run=record.run_id[:SHORT_RUN],
            simulated=record.simulated,
        )

    def estimator(self, model: str | None, use: Use = "known players") -> Estimator:
        model = model or by_preference(self.models, use)[0]
        if model not in self.models:
            raise UserError(f"No model {model!r} is served here, only {', '.join(self.models)}.")
        if model not in self._estimators:
            stored = self.tables.table("served_models").filter(model=model).row(0, named=True)
            features = self.tables.table(MODELS[model].source.asset)
            cases = CaseBuilder(ServedModel.load(stored), features, self.directory.players)
            self._estimators[model] = Estimator(cases, self.tables.record.choices["seed"])
        return self._estimators[model]

    def about(self) -> About:
        features, ranges = self.tables.table("player_features"), self.estimator(None).ranges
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
        labels = {name: MODEL_LABELS[name] for name in self.models}
        return About(origin=self.origin, models=labels, inputs=inputs)

    def player(self, player_id: int, model: str | None, given: Given | None = None) -> Player:
        listed, estimator = self.directory.modelled(player_id), self.estimator(model)
        model = estimator.model.name
        alike = estimator.cases.most_like(player_id, _COMPARABLES).select("player_id", "age").rows()
        return Player(
            **listed,
            origin=self.origin,
            held_out=self._held_out(player_id, model),
            served=estimator.what_if(player_id, {}, route=True),
            what_if=estimator.what_if(player_id, given, route=True) if given else None,
            comparables=[
                Comparable(**self.directory.modelled(id_), age=age, held_out=self._held_out(id_, model))
                for id_, age in alike
            ],
        )

    def _held_out(self, player_id: int, model: str) -> Estimate:
        his = {"player_id": player_id, "model": model}
        log = self.tables.table("oof_predictions").filter("selected", **his)["predicted_log_value"].item()
        stored = self.tables.optional("prediction_intervals")
        rows = [] if stored is None else stored.filter(**his).with_columns(_EUROS.round()).to_dicts()
        return Estimate(
            model=model,
            log_value=log,
            value_eur=round(exp(log)),
            tier=tiers(np.array([log]))[0],
            intervals=[Interval(**row) for row in rows],
        )
