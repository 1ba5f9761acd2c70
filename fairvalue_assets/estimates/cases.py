"""Whole rows for a model to score, made from a player with changes or from typed profiles."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.estimates.associations import Associations
from fairvalue_assets.estimates.changes import apply, require, with_position
from fairvalue_assets.estimates.comparables import Comparables
from fairvalue_assets.estimates.limits import Limits
from fairvalue_assets.estimates.profiles import COMPUTED, PUBLISHED, TOTALS, Given, Inputs, inputs_in
from fairvalue_assets.features.enriched_schemas import ClubStanding, Squad
from fairvalue_assets.features.what_if import follow, transfer
from fairvalue_assets.models.served import ServedModel

PEERS = 10
_POINTS = "club_points_per_game"
_CLUB = {"league", _POINTS, *ClubStanding.dtypes(), *Squad.dtypes()}
_HEADROOM = 1.25  # a real player's own estimate may be above every valuation, and must have room to rise


@dataclass(frozen=True)
class Cases:
    table: pl.DataFrame
    given: Sequence[Given]
    # For typed profiles: PEERS rows each, which agree on what was typed and differ in what was not.
    alternatives: pl.DataFrame | None = None
    new_club: str | None = None


@dataclass(frozen=True)
class CaseBuilder:
    model: ServedModel
    features: pl.DataFrame  # the population's, as the model reads them
    players: pl.DataFrame  # the directory's, with their clubs and market values

    @cached_property
    def has_derived_inputs(self) -> bool:
        """Whether the model has inputs that cannot be typed, and so must follow those that can."""
        return bool(self.features.drop("player_id", *PUBLISHED).width)

    @cached_property
    def dearest(self) -> int:
        return self.players.filter(pl.col("excluded_at").is_null())["market_value_eur"].to_numpy().max()

    def most_like(self, player_id: int, count: int) -> pl.DataFrame:
        his = self.features.filter(player_id=player_id).row(0, named=True)
        nearest = self.features[self._comparables.nearest(his, count + 1)]
        return nearest.filter(pl.col("player_id") != player_id).head(count)

    def changed(self, player_id: int, given: Given) -> Cases:
        his = before = self.features.filter(player_id=player_id)
        if given.items() <= his.row(0, named=True).items():
            return Cases(his, [given])
        inputs, new_club = self._settled(his.row(0, named=True), given), None
        if inputs["league"] != his["league"][0] and "league" in self.model.encoder.features:
            host = self._host(inputs)
            new_club = self.players.filter(player_id=host["player_id"][0])["club"][0] or inputs["league"]
            before = transfer(his, host.select(name for name in host.columns if name in _CLUB))
            inputs = self._settled(before.row(0, named=True), given)
        after = before.with_columns(pl.DataFrame([inputs], self._published.schema))
        if self.has_derived_inputs:
            after = self._associations.follow(before, follow(before, after), [_POINTS])
        require(not self._too_dear(after, self.model.predict(his)[0]), self._like_nobody)
        return Cases(after, [given], new_club=new_club)

    def typed(self, profiles: Sequence[Given]) -> Cases:
        """Each is a comparable player changed to have what was typed: the one whose estimate is middling."""
        rows = np.array([self._comparables.nearest(_comparable(given), PEERS) for given in profiles])
        peers = self.features[rows.ravel()]
        alternatives = self._as_typed(peers, self._completed(rows[:, 0], profiles), profiles)
        if self.has_derived_inputs:
            alternatives = self._associations.follow(peers, alternatives, PUBLISHED)
        logs = self.model.predict(alternatives).reshape(-1, PEERS)
        middling = abs(logs - logs.mean(axis=1, keepdims=True)).argmin(axis=1) + PEERS * np.arange(len(rows))
        completed = self._completed(rows.ravel()[middling], profiles)
        table = alternatives[middling].with_columns(*completed, player_id=0)
        for place in self._too_dear(table, self._highest_estimate):
            self._real(profiles, place, otherwise=self._like_nobody)
        return Cases(table, profiles, alternatives)

    def _settled(self, before: Given, given: Given) -> Inputs:
        position = with_position(given).get("position", before["position"])
        inputs = apply(self._limits.in_position(before, position), given)
        self._limits.check(inputs)
        return inputs

    def _completed(self, rows: np.ndarray, profiles: Sequence[Given]) -> pl.DataFrame:
        completed = []
        for place, (peer, given) in enumerate(zip(self._published[rows].to_dicts(), profiles, strict=True)):
            try:
                completed.append(self._settled(peer, given))
            except UserError as error:
                completed.append(self._real(profiles, place, otherwise=str(error)))
        return pl.DataFrame(completed, self._published.schema)

    def _real(self, profiles: Sequence[Given], place: int, otherwise: str) -> Inputs:
        """Whatever a real player's record holds is possible, even if the source got it wrong."""
        given = profiles[place]
        same = (pl.col(name).eq_missing(given[name]) for name in given.keys() - TOTALS)
        real = self._published.filter(*same, not given.keys() & TOTALS)
        require(real.height > 0, f"At index {place}: {otherwise}" if len(profiles) > 1 else otherwise)
        return real.row(0, named=True)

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

    def _too_dear(self, table: pl.DataFrame, real_estimate: float) -> list[int]:
        """Inputs that are each within reach can add up to a player who is like nobody."""
        ceiling = max(self.dearest, _HEADROOM * np.exp(real_estimate))
        return np.flatnonzero(np.exp(self.model.predict(table)) > ceiling).tolist()

    @property
    def _like_nobody(self) -> str:
        return (
            "Together these inputs are outside what the model has seen: they would lift him beyond "
            f"the dearest real player, at €{self.dearest / 1e6:,.3g}M."
        )

    def _as_typed(self, peers: pl.DataFrame, table: pl.DataFrame, profiles: Sequence[Given]) -> pl.DataFrame:
        whose, typed = np.arange(len(profiles)).repeat(PEERS), list(map(inputs_in, profiles))
        return peers.with_columns(
            new.zip_with(pl.Series([new.name in one for one in typed]).gather(whose), peers[new.name])
            for new in table[whose]
        ).with_columns(**COMPUTED)

    @cached_property
    def _published(self) -> pl.DataFrame:
        return self.features.select(PUBLISHED)

    @cached_property
    def _comparables(self) -> Comparables:
        return Comparables(self._published)

    @cached_property
    def _highest_estimate(self) -> float:
        return float(self.model.predict(self.features).max())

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
