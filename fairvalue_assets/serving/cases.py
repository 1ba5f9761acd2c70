"""Whole rows for a model to score, made from a player with changes or from typed profiles."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import NormalDist

import numpy as np
import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.features.enriched_schemas import ClubStanding, Squad
from fairvalue_assets.features.what_if import follow, transfer
from fairvalue_assets.formatting import millions
from fairvalue_assets.frames import updated
from fairvalue_assets.league_names import in_words
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.models.uncertainty import Distribution
from fairvalue_assets.serving.associations import Associations
from fairvalue_assets.serving.changes import apply, with_position
from fairvalue_assets.serving.comparables import Comparables
from fairvalue_assets.serving.limits import Limits
from fairvalue_assets.serving.profiles import COMPUTED, PUBLISHED, TOTALS, Given, Inputs, inputs_in

WhatIf = tuple[int, Given]  # a player, and the inputs to change
PEERS = 10
_POINTS = "club_points_per_game"
_CLUB = {"league", _POINTS, *ClubStanding.dtypes(), *Squad.dtypes()}
_HEADROOM = 1.25  # a real player's own estimate may be above every valuation, and must have room to rise


@dataclass(frozen=True)
class Estimated:
    model: ServedModel
    table: pl.DataFrame
    logs: np.ndarray

    @cached_property
    def distribution(self) -> Distribution:
        return self.model.errors.around(self.table.hstack([pl.Series("predicted_log_value", self.logs)]))


@dataclass(frozen=True)
class ScoredInputs(Estimated):
    given: Sequence[Given]
    # For typed profiles: PEERS rows each, which agree on what was typed and differ in what was not.
    alternatives: Estimated | None = None
    refusals: Mapping[int, str] = field(default_factory=dict)  # by row, why it cannot be; it holds a stand-in
    new_clubs: Mapping[int, str] = field(default_factory=dict)  # by row, where a changed player moves to

    def intervals(self) -> dict[float, np.ndarray]:
        """The model's intervals in euros, widened for what was not typed."""
        logs, spread, intervals = self.logs, self._spread(), {}
        for level, (low, high) in self.distribution.intervals().items():
            doubt = NormalDist().inv_cdf((1 + level) / 2) * spread
            ends = [logs - np.hypot(logs - low, doubt), logs + np.hypot(high - logs, doubt)]
            intervals[level] = np.exp(ends).round()
        return intervals

    def _spread(self) -> np.ndarray | float:
        """Of the alternatives' estimates about each row's, in logs."""
        if self.alternatives is None:
            return 0
        return np.sqrt(((self.alternatives.logs.reshape(-1, PEERS) - self.logs[:, None]) ** 2).mean(axis=1))


@dataclass(frozen=True)
class CaseBuilder:
    model: ServedModel
    features: pl.DataFrame  # the population's, as the model reads them
    players: pl.DataFrame  # the directory's, with their clubs and market values
    others: pl.DataFrame  # the same features, as of the snapshot, of those playing outside the population

    @cached_property
    def has_derived_inputs(self) -> bool:
        """Whether the model has inputs that cannot be typed, and so must follow those that can."""
        return bool(self.features.drop("player_id", *PUBLISHED).width)

    @cached_property
    def dearest(self) -> int:
        return self.players.filter(pl.col("excluded_at").is_null())["market_value_eur"].to_numpy().max()

    def most_like(self, player_id: int, count: int) -> pl.DataFrame:
        alike = self.like(self._his(player_id).row(0, named=True), count + 1)
        return alike.filter(pl.col("player_id") != player_id).head(count)

    def like(self, given: Given, count: int) -> pl.DataFrame:
        return self.features[self._comparables.nearest([_comparable(given)], count)[0]]

    def changed(self, what_ifs: Sequence[WhatIf]) -> ScoredInputs:
        real = [self._his(player_id) for player_id, _ in what_ifs]
        given = [its for _, its in what_ifs]
        starts, inputs, clubs = zip(*map(self._edited, real, given), strict=True)
        before = after = pl.concat(starts)
        if any(inputs):
            published = before[PUBLISHED].to_dicts()
            after = updated(
                before, self._table(new or old for new, old in zip(inputs, published, strict=True))
            )
            if self.has_derived_inputs:
                after = self._associations.follow(before, follow(before, after), [_POINTS])
        logs = self.model.predict(after)
        if any(self._too_dear(logs[[place]], his) for place, his in enumerate(real)):
            raise UserError(self._like_nobody)
        new_clubs = {place: club for place, club in enumerate(clubs) if club}
        return ScoredInputs(self.model, after, logs, given, new_clubs=new_clubs)

    def profiles(self, profiles: Sequence[Given]) -> ScoredInputs:
        """As `typed`, but one that cannot be refuses them all."""
        cases = self.typed(profiles)
        for reason in cases.refusals.values():
            raise UserError(reason)
        return cases

    def typed(self, profiles: Sequence[Given]) -> ScoredInputs:
        """Each is a comparable player changed to have what was typed: the one whose estimate is middling."""
        refusals: dict[int, str] = {}
        rows = self._comparables.nearest([_comparable(given) for given in profiles], PEERS)
        peers = self.features[rows.ravel()]
        completed = self._completed(dict(enumerate(rows[:, 0])), profiles, refusals)
        alternatives = self._as_typed(peers, self._table(completed.values()), profiles)
        if self.has_derived_inputs:
            alternatives = self._associations.follow(peers, alternatives, PUBLISHED)
        # A full profile leaves its alternatives all alike, and then one estimate does for them all.
        hashes = alternatives[self.model.encoder.features].hash_rows().to_numpy()
        _, first, places = np.unique(hashes, return_index=True, return_inverse=True)
        others = self.model.predict(alternatives[first])[places].reshape(-1, PEERS)
        middling = abs(others - others.mean(axis=1, keepdims=True)).argmin(axis=1)
        further = {
            place: rows[place, middling[place]]
            for place in middling.nonzero()[0].tolist()
            if not inputs_in(tuple(profiles[place])).issuperset(PUBLISHED)  # or no peer has a say
        }
        completed |= self._completed(further, profiles, refusals)
        chosen = alternatives[middling + PEERS * np.arange(len(rows))]
        table = updated(chosen, self._table(completed.values()))
        logs = self.model.predict(table)
        for place in self._too_dear(logs, self._most_esteemed):
            if not self._real(profiles[place]):
                refusals.setdefault(place, self._like_nobody)
        return ScoredInputs(
            self.model, table, logs, profiles, Estimated(self.model, alternatives, others.ravel()), refusals
        )

    def _edited(self, his: pl.DataFrame, given: Given) -> tuple[pl.DataFrame, Inputs | None, str | None]:
        """The row to start from, his inputs if they change, and his new club if he moves."""
        if given.items() <= (record := his.row(0, named=True)).items():
            return his, None, None
        inputs = self._settled(record, given)
        if inputs["league"] == record["league"] or "league" not in self.model.encoder.features:
            return his, inputs, None
        host = self._host(inputs)
        club = self.players.filter(player_id=host["player_id"][0])["club"][0]
        moved = transfer(his, host.select(name for name in host.columns if name in _CLUB))
        return (
            moved,
            self._settled(moved.row(0, named=True), given),
            club or in_words("league", inputs["league"]),
        )

    def _his(self, player_id: int) -> pl.DataFrame:
        return self._everyone.slice(self._places[player_id], 1)

    @cached_property
    def _places(self) -> dict[int, int]:
        return {player_id: place for place, player_id in enumerate(self._everyone["player_id"])}

    @cached_property
    def _everyone(self) -> pl.DataFrame:
        return pl.concat([self.features, self.others], rechunk=True)

    def _settled(self, before: Given, given: Given) -> Inputs:
        position = with_position(given).get("position", before["position"])
        inputs = apply(self._limits.in_position(before, position), given)
        self._limits.check(inputs)
        return inputs

    def _completed(
        self, peers: Mapping[int, int], profiles: Sequence[Given], refusals: dict[int, str]
    ) -> dict[int, Inputs]:
        """By place, each of those profiles laid over its peer's row. One that cannot be joins `refusals`."""
        completed = {}
        for place, row in peers.items():
            try:
                completed[place] = self._settled(self._records[row], profiles[place])
            except UserError as error:
                real = None if place in refusals else self._real(profiles[place])
                completed[place] = real or self._records[row]
                if not real:
                    refusals.setdefault(place, str(error))
        return completed

    def _table(self, completed: Iterable[Inputs]) -> pl.DataFrame:
        return pl.DataFrame(list(completed), self._schema)

    def _real(self, given: Given) -> Inputs | None:
        """Whatever a real player's record holds is possible, even if the source got it wrong."""
        if given.keys() & TOTALS:
            return None
        same = self._published.filter(pl.col(name).eq_missing(value) for name, value in given.items())
        return next(same.iter_rows(named=True), None)

    def _host(self, inputs: Inputs) -> pl.DataFrame:
        """A player of the club in that league whose points are nearest, the most lately valued first."""
        points = pl.col(_POINTS).median() if inputs[_POINTS] is None else inputs[_POINTS]
        return (
            self.features.filter(league=inputs["league"])
            .join(self.players.select("player_id", "club_id", "valuation_date"), on="player_id")
            .sort("valuation_date", "player_id")
            .unique("club_id", keep="last")
            .sort((pl.col(_POINTS) - points).abs(), "club_id", nulls_last=True)
            .head(1)
        )

    def _too_dear(self, logs: np.ndarray, real: pl.DataFrame) -> list[int]:
        """Inputs that are each within reach can add up to a player who is like nobody."""
        beyond = np.exp(logs) > self.dearest
        if beyond.any():
            beyond &= np.exp(logs) > _HEADROOM * np.exp(self.model.predict(real))
        return np.flatnonzero(beyond).tolist()

    @property
    def _like_nobody(self) -> str:
        return (
            "Together these inputs are outside what the model has seen: they would lift him beyond "
            f"the dearest real player, at {millions(self.dearest, ',.3g')}."
        )

    def _as_typed(self, peers: pl.DataFrame, table: pl.DataFrame, profiles: Sequence[Given]) -> pl.DataFrame:
        whose, typed = np.arange(len(profiles)).repeat(PEERS), [inputs_in(tuple(one)) for one in profiles]
        always, columns, repeated = (
            frozenset.intersection(*set(typed)),
            peers[PUBLISHED].to_dict(),
            table[whose],
        )
        for name in frozenset.union(*set(typed)):
            if name in always:
                columns[name] = repeated[name]
            else:
                given = pl.Series([name in one for one in typed]).gather(whose)
                columns[name] = repeated[name].zip_with(given, peers[name])
        return updated(peers, pl.DataFrame(columns).with_columns(**COMPUTED))

    @cached_property
    def _published(self) -> pl.DataFrame:
        return self.features.select(PUBLISHED)

    @cached_property
    def _schema(self) -> pl.Schema:
        return self._published.schema

    @cached_property
    def _records(self) -> list[Inputs]:
        return self._published.to_dicts()

    @cached_property
    def _comparables(self) -> Comparables:
        return Comparables(self._published)

    @cached_property
    def _most_esteemed(self) -> pl.DataFrame:
        return self.features[int(self.model.predict(self.features).argmax())]

    @cached_property
    def _associations(self) -> Associations:
        return Associations(self.features)

    @cached_property
    def _limits(self) -> Limits:
        return Limits(self.features)


def _comparable(given: Given) -> Inputs:
    """What was typed, with goals and assists as rates."""
    totals = given.keys() & {"goals", "assists"}
    placed = given if given["position"] else with_position(given)
    return {**placed, **{TOTALS[name]: 90 * given[name] / given["minutes"] for name in sorted(totals)}}
