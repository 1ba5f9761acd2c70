"""Whole rows for a model to score, made from a player with changes or from typed profiles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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
from fairvalue_assets.league_names import in_words
from fairvalue_assets.models.served import ServedModel

PEERS = 10
_POINTS = "club_points_per_game"
_CLUB = {"league", _POINTS, *ClubStanding.dtypes(), *Squad.dtypes()}
_HEADROOM = 1.25  # a real player's own estimate may be above every valuation, and must have room to rise


@dataclass(frozen=True)
class Cases:
    table: pl.DataFrame
    logs: np.ndarray  # the model's estimates
    given: Sequence[Given]
    # For typed profiles: PEERS rows each, which agree on what was typed and differ in what was not.
    alternatives: pl.DataFrame | None = None
    spread: np.ndarray | float = 0  # of their estimates about the row's, in logs
    refusals: Mapping[int, str] = field(default_factory=dict)  # by row, why it cannot be; it holds a stand-in
    new_club: str | None = None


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

    def changed(self, player_id: int, given: Given) -> Cases:
        his = before = self._his(player_id)
        if given.items() <= his.row(0, named=True).items():
            return Cases(his, self.model.predict(his), [given])
        inputs, new_club = self._settled(his.row(0, named=True), given), None
        if inputs["league"] != his["league"][0] and "league" in self.model.encoder.features:
            host = self._host(inputs)
            new_club = self.players.filter(player_id=host["player_id"][0])["club"][0] or in_words(
                "league", inputs["league"]
            )
            before = transfer(his, host.select(name for name in host.columns if name in _CLUB))
            inputs = self._settled(before.row(0, named=True), given)
        after = before.with_columns(pl.DataFrame([inputs], self._published.schema))
        if self.has_derived_inputs:
            after = self._associations.follow(before, follow(before, after), [_POINTS])
        logs, his_own = np.split(self.model.predict(pl.concat([after, his], how="vertical_relaxed")), 2)
        require(not self._too_dear(logs, his_own[0]), self._like_nobody)
        return Cases(after, logs, [given], new_club=new_club)

    def profile(self, given: Given) -> Cases:
        case = self.typed([given])
        for reason in case.refusals.values():
            raise UserError(reason)
        return case

    def typed(self, profiles: Sequence[Given]) -> Cases:
        """Each is a comparable player changed to have what was typed: the one whose estimate is middling."""
        refusals: dict[int, str] = {}
        rows = self._comparables.nearest([_comparable(given) for given in profiles], PEERS)
        peers = self.features[rows.ravel()]
        completed = self._completed(dict(enumerate(rows[:, 0])), profiles, refusals)
        alternatives = self._as_typed(peers, self._table(completed), profiles)
        if self.has_derived_inputs:
            alternatives = self._associations.follow(peers, alternatives, PUBLISHED)
        # A full profile leaves its alternatives all alike, and then one estimate does for them all.
        differs = alternatives.select(self.model.encoder.features).hash_rows().rle_id().to_numpy()
        first = np.flatnonzero(np.diff(differs.astype(int), prepend=-1))
        others = self.model.predict(alternatives[first])[differs].reshape(-1, PEERS)
        middling = abs(others - others.mean(axis=1, keepdims=True)).argmin(axis=1)
        further = {place: rows[place, middling[place]] for place in middling.nonzero()[0].tolist()}
        completed |= self._completed(further, profiles, refusals)
        chosen = alternatives[middling + PEERS * np.arange(len(rows))]
        table = chosen.with_columns(*self._table(completed), player_id=0)
        logs = self.model.predict(table)
        for place in self._too_dear(logs, self._highest_estimate):
            if not self._real(profiles[place]):
                refusals.setdefault(place, self._like_nobody)
        spread = np.sqrt(((others - logs[:, None]) ** 2).mean(axis=1))
        return Cases(table, logs, profiles, alternatives, spread, refusals)

    def _his(self, player_id: int) -> pl.DataFrame:
        return self._everyone[np.flatnonzero(self._everyone["player_id"].to_numpy() == player_id)]

    @cached_property
    def _everyone(self) -> pl.DataFrame:
        return pl.concat([self.features, self.others])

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

    def _table(self, completed: Mapping[int, Inputs]) -> pl.DataFrame:
        return pl.DataFrame(list(completed.values()), self._published.schema)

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

    def _too_dear(self, logs: np.ndarray, real_estimate: float) -> list[int]:
        """Inputs that are each within reach can add up to a player who is like nobody."""
        ceiling = max(self.dearest, _HEADROOM * np.exp(real_estimate))
        return np.flatnonzero(np.exp(logs) > ceiling).tolist()

    @property
    def _like_nobody(self) -> str:
        return (
            "Together these inputs are outside what the model has seen: they would lift him beyond "
            f"the dearest real player, at €{self.dearest / 1e6:,.3g}M."
        )

    def _as_typed(self, peers: pl.DataFrame, table: pl.DataFrame, profiles: Sequence[Given]) -> pl.DataFrame:
        whose, typed = np.arange(len(profiles)).repeat(PEERS), list(map(inputs_in, profiles))
        always, columns, repeated = set.intersection(*typed), peers.to_dict(), table[whose]
        for name in set.union(*typed):
            if name in always:
                columns[name] = repeated[name]
            else:
                given = pl.Series([name in one for one in typed]).gather(whose)
                columns[name] = repeated[name].zip_with(given, peers[name])
        return pl.DataFrame(columns).with_columns(**COMPUTED)

    @cached_property
    def _published(self) -> pl.DataFrame:
        return self.features.select(PUBLISHED)

    @cached_property
    def _records(self) -> list[Inputs]:
        return self._published.to_dicts()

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
