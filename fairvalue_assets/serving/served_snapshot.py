"""One snapshot's served models, and what the command line, the notebook and the API ask of them."""

from dataclasses import dataclass, field
from functools import cached_property
from math import exp
from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.explanations.output import COUNTS
from fairvalue_assets.league_names import LEAGUE_NAMES
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.models.model import Use
from fairvalue_assets.models.registry import MODELS, by_preference
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.population.football import tier_of
from fairvalue_assets.serving.answers import (
    About,
    Comparable,
    CurrentEstimate,
    Estimate,
    History,
    Input,
    Interval,
    ListedPlayer,
    Moment,
    Overview,
    Player,
)
from fairvalue_assets.serving.blind import BlindEstimators
from fairvalue_assets.serving.caveats import caveats_of_today, why_not_both_dates
from fairvalue_assets.serving.estimator import Estimator
from fairvalue_assets.serving.history import moments_of, note_on
from fairvalue_assets.serving.input_builder import InputBuilder
from fairvalue_assets.serving.known_players import KnownPlayers
from fairvalue_assets.serving.profiles import COMPUTED, PUBLISHED, TOTALS, Changes, Given
from fairvalue_assets.serving.squads import playing_now
from fairvalue_assets.serving.stored_snapshot import StoredSnapshot
from fairvalue_assets.serving.words import label_of

_COMPARABLES = 5
_EUROS = pl.col("^.*_eur$")


@dataclass
class ServedSnapshot(StoredSnapshot):
    _estimators: dict[str, Estimator] = field(default_factory=dict)
    _blind: dict[str, BlindEstimators] = field(default_factory=dict)

    @cached_property
    def models(self) -> list[str]:
        """The names of the served models, the default first."""
        return by_preference(self.results.table("served_models")["model"], "known players")

    def estimator(self, model: str | None, use: Use = "known players") -> Estimator:
        """Return the estimator of that model as refitted on everyone; by default, of the best for the use."""
        model = self._chosen(model, use)
        if model not in self._estimators:
            stored = self.results.table("served_models").filter(model=model).row(0, named=True)
            features = self.results.table(MODELS[model].source.asset)
            known = KnownPlayers.of(self.directory, features, at_snapshot=False)
            builder = InputBuilder(ServedModel.load(stored), features, self.directory.players, known)
            self._estimators[model] = Estimator(builder, self.results.record.choices["seed"])
        return self._estimators[model]

    def blind(self, model: str | None) -> BlindEstimators:
        model = self._chosen(model)
        if model not in self._blind:
            self._blind[model] = BlindEstimators.of(self.directory, model)
        return self._blind[model]

    def about(self) -> About:
        """Return the served models, and the inputs with their observed ranges."""
        features = self.results.table("player_features").with_columns(**COUNTS)
        described = Changes.model_fields
        inputs = {name: _input(features[name], described[name].description) for name in (*PUBLISHED, *TOTALS)}
        return About(
            origin=self.origin,
            models={name: MODEL_LABELS[name] for name in self.models},
            meanings={name: MODELS[name].meaning for name in self.models},
            leagues={code: LEAGUE_NAMES.get(code, code) for code in inputs["league"].choices or ()},
            inputs=[inputs[name] for name in PUBLISHED if name not in COMPUTED],
            totals={rate: inputs[total] for total, rate in TOTALS.items()},
        )

    def overview(self, player_id: int, model: str | None, given: Given | None = None) -> Overview:
        """Return a player's three figures, with the blind one explained, and with `given`, a what-if."""
        listed, model = self.directory.estimated(player_id), self._chosen(model)
        estimator = self.blind(model).for_player(player_id)
        row = self._his_today(player_id, model)
        today = None if row is None else CurrentEstimate(**row.row(0, named=True))
        note = why_not_both_dates(self.directory, listed)
        caveats = [note] if note else []
        if today:
            caveats += caveats_of_today(listed, today)
        return Overview(
            **listed,
            origin=self.origin,
            today=today,
            blind=estimator.what_ifs([(player_id, {})], route=True)[0],
            blind_what_if=estimator.what_ifs([(player_id, given)], route=True)[0] if given else None,
            comparables=self._as_comparables(
                estimator.builder.nearest_to_player(player_id, _COMPARABLES), model
            ),
            note=note,
            caveats=caveats,
        )

    def player(self, player_id: int, model: str | None, given: Given | None = None) -> Player:
        """Return his overview, with his held-out and served estimates, which are as of his valuation."""
        overview, estimator = self.overview(player_id, model, given), self.estimator(model)
        return Player(
            **dict(overview),
            held_out=None if overview.excluded_at else self._held_out(player_id, estimator.model.name),
            served=estimator.what_ifs([(player_id, {})], route=True)[0],
            what_if=estimator.what_ifs([(player_id, given)], route=True)[0] if given else None,
        )

    def with_blind_estimates(self, players: pl.DataFrame, model: str | None) -> pl.DataFrame:
        """Return rows of `playing_now` with that model's blind estimates. Only the default's are stored."""
        model = self._chosen(model)
        if (players["blind_model"] == model).all():
            return players
        blind = self.blind(model)
        features = blind.known.features.join(players, on="player_id", how="semi")
        return players.update(blind.fits.estimate(features).drop("blind_fold"), on="player_id")

    def comparables(self, profile: Given, model: str) -> list[Comparable]:
        return self._as_comparables(
            self.estimator(model).builder.nearest_to_profile(profile, _COMPARABLES), model
        )

    def moments(self, player_id: int, model: str | None) -> pl.DataFrame:
        """Return a row for each of his valuations, oldest first, and one for today if he is playing."""
        model = self._chosen(model)
        return moments_of(self.directory, player_id, model, self._his_today(player_id, model))

    def history(self, player_id: int, model: str | None = None) -> History:
        listed, moments = self.directory.listed(player_id), self.moments(player_id, model)
        return History(
            origin=self.origin,
            player=ListedPlayer(**listed),
            moments=[Moment(**row) for row in moments.to_dicts()],
            note=note_on(moments, self.results, self._chosen(model), listed),
        )

    @cached_property
    def _today(self) -> pl.DataFrame | None:
        return playing_now(self.directory)

    def _his_today(self, player_id: int, model: str) -> pl.DataFrame | None:
        """Return his row as of the snapshot, with that model's blind estimate, or None if he has none."""
        if self._today is None or player_id not in self._today["player_id"]:
            return None
        return self.with_blind_estimates(self._today.filter(player_id=player_id), model)

    def _chosen(self, model: str | None, use: Use = "known players") -> str:
        model = model or by_preference(self.models, use)[0]
        if model not in self.models:
            raise UserError(f"No model {model!r} is served here, only {', '.join(self.models)}.")
        return model

    def _as_comparables(self, alike: pl.DataFrame, model: str) -> list[Comparable]:
        return [
            Comparable(**self.directory.listed(id_), age=age, held_out=self._held_out(id_, model))
            for id_, age in alike.select("player_id", "age").rows()
        ]

    def _held_out(self, player_id: int, model: str) -> Estimate:
        """Return his stored estimate from the fit that never saw him."""
        his = {"player_id": player_id, "model": model}
        log_value = (
            self.results.table("oof_predictions").filter("selected", **his)["predicted_log_value"].item()
        )
        stored = self.results.optional("prediction_intervals")
        rows = [] if stored is None else stored.filter(**his).with_columns(_EUROS.round()).to_dicts()
        return Estimate(
            model=model,
            log_value=log_value,
            value_eur=round(exp(log_value)),
            tier=tier_of(np.exp([log_value]))[0],
            intervals=[Interval(**row) for row in rows],
        )


def _input(values: pl.Series, description: str) -> Input:
    """Return an input's description, with the values or the range that the population has."""
    seen = values.drop_nulls().unique().sort().to_list()
    observed: dict[str, Any] = {}
    if values.dtype == pl.String:
        observed = {"choices": seen}
    elif seen:
        observed = {"low": seen[0], "high": seen[-1]}
    return Input(
        name=values.name,
        label=label_of(values.name),
        description=description,
        whole=values.dtype.is_integer(),
        **observed,
    )
