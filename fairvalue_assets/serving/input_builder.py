"""Whole rows for a model to score, made from a player with changes or from typed profiles."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.features.enriched_schemas import ClubStanding, Squad
from fairvalue_assets.features.what_if import follow, transfer
from fairvalue_assets.formatting import millions
from fairvalue_assets.frames import updated
from fairvalue_assets.league_names import in_words
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.serving.associations import Associations
from fairvalue_assets.serving.changes import apply_changes, with_position
from fairvalue_assets.serving.comparables import Comparables
from fairvalue_assets.serving.known_players import KnownPlayers
from fairvalue_assets.serving.limits import Limits
from fairvalue_assets.serving.profiles import COMPUTED, PUBLISHED, TOTALS, Given, Inputs, inputs_in
from fairvalue_assets.serving.scored_inputs import PEERS, ScoredInputs, ScoredRows

WhatIf = tuple[int, Given]  # a player, and the inputs to change
_CLUB_POINTS = "club_points_per_game"
_CLUB_INPUTS = {"league", _CLUB_POINTS, *ClubStanding.dtypes(), *Squad.dtypes()}
_HEADROOM = 1.25  # a real player's own estimate may be above every valuation, and must have room to rise


class _Change(NamedTuple):
    """What a what-if does to one player."""

    start: pl.DataFrame  # his row, with his new club's inputs if he moves
    inputs: Inputs | None  # his published inputs afterwards, or None if none changes
    new_club: str | None = None


@dataclass(frozen=True)
class InputBuilder:
    model: ServedModel
    features: pl.DataFrame  # the population's, as the model reads them
    players: pl.DataFrame  # the directory's, with their market values
    known: KnownPlayers  # those whom a what-if may start from

    @cached_property
    def has_derived_inputs(self) -> bool:
        """Whether the model has inputs that cannot be typed, and so must follow those that can."""
        return bool(self.features.drop("player_id", *PUBLISHED).width)

    @cached_property
    def highest_value_eur(self) -> int:
        """The highest market value in the population."""
        return self.players.filter(pl.col("excluded_at").is_null())["market_value_eur"].to_numpy().max()

    def nearest_to_player(self, player_id: int, count: int) -> pl.DataFrame:
        """Return the features of the other players who are most like him."""
        alike = self.nearest_to_profile(self.known.row_of(player_id).row(0, named=True), count + 1)
        return alike.filter(pl.col("player_id") != player_id).head(count)

    def nearest_to_profile(self, given: Given, count: int) -> pl.DataFrame:
        """Return the features of the players who are most like a profile."""
        return self.features[self._comparables.nearest([_with_rates(given)], count)[0]]

    # Real players, with some inputs changed

    def score_what_ifs(self, what_ifs: Sequence[WhatIf]) -> ScoredInputs:
        """Return one model row for each what-if. If any is impossible, raise a UserError."""
        real_rows = [self.known.row_of(player_id) for player_id, _ in what_ifs]
        given = [inputs for _, inputs in what_ifs]
        changes = [self._change(row, inputs) for row, inputs in zip(real_rows, given, strict=True)]
        before = after = pl.concat(change.start for change in changes)
        if any(change.inputs for change in changes):
            unchanged = before[PUBLISHED].to_dicts()
            published = [change.inputs or old for change, old in zip(changes, unchanged, strict=True)]
            after = updated(before, self._as_table(published))
            if self.has_derived_inputs:
                after = self._associations.follow(before, follow(before, after), [_CLUB_POINTS])
        log_values = self.model.predict(after)
        if any(self._too_high(log_values[[row]], real) for row, real in enumerate(real_rows)):
            raise UserError(self._too_high_message)
        new_clubs = {row: change.new_club for row, change in enumerate(changes) if change.new_club}
        return ScoredInputs(self.model, after, log_values, given, new_clubs=new_clubs)

    def _change(self, his_row: pl.DataFrame, given: Given) -> _Change:
        his_inputs = his_row.row(0, named=True)
        if given.items() <= his_inputs.items():
            return _Change(his_row, None)
        inputs = self._checked_inputs(his_inputs, given)
        if inputs["league"] == his_inputs["league"] or "league" not in self.model.encoder.features:
            return _Change(his_row, inputs)
        # Another league means another club, whose inputs are copied from one of its players.
        team_mate = self.known.player_of_nearest_club(inputs["league"], inputs[_CLUB_POINTS])
        moved = transfer(
            his_row, team_mate.select(name for name in team_mate.columns if name in _CLUB_INPUTS)
        )
        inputs_there = self._checked_inputs(moved.row(0, named=True), given)
        return _Change(moved, inputs_there, team_mate["club"][0] or in_words("league", inputs["league"]))

    # Typed profiles

    def score_possible_profiles(self, profiles: Sequence[Given]) -> ScoredInputs:
        """Return `score_profiles`, or raise a UserError if any profile is impossible."""
        scored = self.score_profiles(profiles)
        if scored.refusals:
            raise UserError(next(iter(scored.refusals.values())))
        return scored

    def score_profiles(self, profiles: Sequence[Given]) -> ScoredInputs:
        """Return one model row for each profile, with missing inputs filled from comparable players.

        Each of the PEERS nearest players gives one imputation of the missing inputs. The row returned is the
        imputation whose estimate is nearest to the mean of them all.
        """
        refusals: dict[int, str] = {}
        # One line for each profile: its peers' rows in `features`, nearest first.
        peer_rows = self._comparables.nearest([_with_rates(given) for given in profiles], PEERS)
        completed = self._complete(profiles, dict(enumerate(peer_rows[:, 0])), refusals)
        imputations = self._impute(profiles, self._as_table(completed.values()), peer_rows)

        estimates = imputations.log_values.reshape(-1, PEERS)
        central_peer = abs(estimates - estimates.mean(axis=1, keepdims=True)).argmin(axis=1)
        # Those were completed from the nearest peer. Do it again where another is chosen, and has a say.
        other_donors = {
            index: peer_rows[index, peer]
            for index, peer in enumerate(central_peer.tolist())
            if peer != 0 and not inputs_in(tuple(profiles[index])).issuperset(PUBLISHED)
        }
        completed |= self._complete(profiles, other_donors, refusals)
        central_rows = imputations.table[central_peer + PEERS * np.arange(len(profiles))]
        table = updated(central_rows, self._as_table(completed.values()))

        log_values = self.model.predict(table)
        for index in self._too_high(log_values, self._highest_estimated_player):
            if not self._real_player_with(profiles[index]):
                refusals.setdefault(index, self._too_high_message)
        return ScoredInputs(self.model, table, log_values, profiles, imputations, refusals)

    def _complete(
        self, profiles: Sequence[Given], donors: Mapping[int, int], refusals: dict[int, str]
    ) -> dict[int, Inputs]:
        """Return every published input of the profiles in `donors`, by index, each filled from its donor.

        `donors` gives a row of `features` for a profile's index. An impossible profile is added to
        `refusals`, and gets its donor's inputs, so that the table still has a row for it.
        """
        completed = {}
        for index, donor_row in donors.items():
            donor = self._published_rows[donor_row]
            try:
                completed[index] = self._checked_inputs(donor, profiles[index])
            except UserError as error:
                # Whatever a real player's record holds is possible, even if the source got it wrong.
                real = None if index in refusals else self._real_player_with(profiles[index])
                completed[index] = real or donor
                if not real:
                    refusals.setdefault(index, str(error))
        return completed

    def _impute(
        self, profiles: Sequence[Given], completed: pl.DataFrame, peer_rows: np.ndarray
    ) -> ScoredRows:
        """Return PEERS scored rows for each profile: its peers, each changed to have what was typed."""
        peers = self.features[peer_rows.ravel()]
        table = _with_typed_inputs(peers, completed, profiles)
        if self.has_derived_inputs:
            table = self._associations.follow(peers, table, PUBLISHED)
        # A full profile's imputations are all alike, so each distinct row is scored only once.
        hashes = table[self.model.encoder.features].hash_rows().to_numpy()
        _, distinct_rows, inverse = np.unique(hashes, return_index=True, return_inverse=True)
        return ScoredRows(self.model, table, self.model.predict(table[distinct_rows])[inverse])

    def _real_player_with(self, given: Given) -> Inputs | None:
        """Return the inputs of a real player who has exactly what was given, if there is one."""
        if given.keys() & TOTALS:
            return None
        same = self._published.filter(pl.col(name).eq_missing(value) for name, value in given.items())
        return next(same.iter_rows(named=True), None)

    # Shared by both

    def _checked_inputs(self, before: Given, given: Given) -> Inputs:
        """Return `before` with the given changes. Raise a UserError if that is impossible or never seen."""
        position = with_position(given).get("position", before["position"])
        inputs = apply_changes(self._limits.in_position(before, position), given)
        self._limits.check(inputs)
        return inputs

    def _too_high(self, log_values: np.ndarray, real_player: pl.DataFrame) -> list[int]:
        """Return the rows that are above every market value, and well above this real player's estimate.

        Inputs that are each within reach can add up to a player who is like nobody.
        """
        too_high = np.exp(log_values) > self.highest_value_eur
        if too_high.any():
            too_high &= np.exp(log_values) > _HEADROOM * np.exp(self.model.predict(real_player))
        return np.flatnonzero(too_high).tolist()

    @property
    def _too_high_message(self) -> str:
        return (
            "Together these inputs are outside what the model has seen: they would lift him beyond "
            f"the dearest real player, at {millions(self.highest_value_eur, ',.3g')}."
        )

    def _as_table(self, rows: Iterable[Inputs]) -> pl.DataFrame:
        return pl.DataFrame(list(rows), self._published_schema)

    @cached_property
    def _published(self) -> pl.DataFrame:
        return self.features.select(PUBLISHED)

    @cached_property
    def _published_schema(self) -> pl.Schema:
        return self._published.schema

    @cached_property
    def _published_rows(self) -> list[Inputs]:
        return self._published.to_dicts()

    @cached_property
    def _comparables(self) -> Comparables:
        return Comparables(self._published)

    @cached_property
    def _highest_estimated_player(self) -> pl.DataFrame:
        return self.features[int(self.model.predict(self.features).argmax())]

    @cached_property
    def _associations(self) -> Associations:
        return Associations(self.features)

    @cached_property
    def _limits(self) -> Limits:
        return Limits(self.features)


def _with_typed_inputs(
    peers: pl.DataFrame, completed: pl.DataFrame, profiles: Sequence[Given]
) -> pl.DataFrame:
    """Return `peers`, PEERS rows for each profile, with the inputs that it typed taken from `completed`."""
    profile_of_row = np.arange(len(profiles)).repeat(PEERS)
    values = completed[profile_of_row]
    typed = [inputs_in(tuple(given)) for given in profiles]
    distinct = set(typed)
    typed_by_all, typed_by_any = frozenset.intersection(*distinct), frozenset.union(*distinct)
    columns = peers[PUBLISHED].to_dict()
    for name in typed_by_all:
        columns[name] = values[name]
    for name in typed_by_any - typed_by_all:
        was_typed = pl.Series([name in names for names in typed]).gather(profile_of_row)
        columns[name] = values[name].zip_with(was_typed, peers[name])
    return updated(peers, pl.DataFrame(columns).with_columns(**COMPUTED))


def _with_rates(given: Given) -> Inputs:
    """Return what was typed as comparable players are found by it: goals and assists as rates too."""
    inputs = dict(given if given["position"] else with_position(given))
    for total in ("assists", "goals"):
        if total in given:
            inputs[TOTALS[total]] = 90 * given[total] / given["minutes"]
    return inputs
