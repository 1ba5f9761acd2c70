"""Whole rows for a model to score, made from a real player with changes."""

from collections.abc import Iterable, Sequence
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
from fairvalue_assets.serving.profiles import PUBLISHED, Given, Inputs, with_rates
from fairvalue_assets.serving.scored_inputs import ScoredInputs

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
        return self.features[self._comparables.nearest([with_rates(with_position(given))], count)[0]]

    def score_what_ifs(self, what_ifs: Sequence[WhatIf]) -> ScoredInputs:
        """Return one model row for each what-if. If any is impossible, raise a UserError."""
        real_rows = [self.known.row_of(player_id) for player_id, _ in what_ifs]
        given = [inputs for _, inputs in what_ifs]
        changes = [self._change(row, inputs) for row, inputs in zip(real_rows, given, strict=True)]
        before = after = pl.concat(change.start for change in changes)
        if any(change.inputs for change in changes):
            unchanged = before[PUBLISHED].to_dicts()
            published = [change.inputs or old for change, old in zip(changes, unchanged, strict=True)]
            after = updated(before, self.as_table(published))
            if self.has_derived_inputs:
                after = self._associations.follow(before, follow(before, after), [_CLUB_POINTS])
        log_values = self.model.predict(after)
        if any(self.too_high(log_values[[row]], real) for row, real in enumerate(real_rows)):
            raise UserError(self.too_high_message)
        new_clubs = {row: change.new_club for row, change in enumerate(changes) if change.new_club}
        return ScoredInputs(self.model, after, log_values, given, new_clubs=new_clubs)

    def _change(self, his_row: pl.DataFrame, given: Given) -> _Change:
        his_inputs = his_row.row(0, named=True)
        if given.items() <= his_inputs.items():
            return _Change(his_row, None)
        inputs = self.checked_inputs(his_inputs, given)
        if inputs["league"] == his_inputs["league"] or "league" not in self.model.encoder.features:
            return _Change(his_row, inputs)
        # Another league means another club, whose inputs are copied from one of its players.
        team_mate = self.known.player_of_nearest_club(inputs["league"], inputs[_CLUB_POINTS])
        moved = transfer(
            his_row, team_mate.select(name for name in team_mate.columns if name in _CLUB_INPUTS)
        )
        inputs_there = self.checked_inputs(moved.row(0, named=True), given)
        return _Change(moved, inputs_there, team_mate["club"][0] or in_words("league", inputs["league"]))

    def checked_inputs(self, before: Given, given: Given) -> Inputs:
        """Return `before` with the given changes. Raise a UserError if that is impossible or never seen."""
        position = with_position(given).get("position", before["position"])
        inputs = apply_changes(self._limits.in_position(before, position), given)
        self._limits.check(inputs)
        return inputs

    def too_high(self, log_values: np.ndarray, real_player: pl.DataFrame) -> list[int]:
        """Return the rows that are above every market value, and well above this real player's estimate.

        Inputs that are each within reach can add up to a player who is like nobody.
        """
        too_high = np.exp(log_values) > self.highest_value_eur
        if too_high.any():
            too_high &= np.exp(log_values) > _HEADROOM * np.exp(self.model.predict(real_player))
        return np.flatnonzero(too_high).tolist()

    @property
    def too_high_message(self) -> str:
        return (
            "Together these inputs are outside what the model has seen: they would lift him beyond "
            f"the dearest real player, at {millions(self.highest_value_eur, ',.3g')}."
        )

    def as_table(self, rows: Iterable[Inputs]) -> pl.DataFrame:
        return pl.DataFrame(list(rows), self._published_schema)

    @cached_property
    def _published(self) -> pl.DataFrame:
        return self.features.select(PUBLISHED)

    @cached_property
    def _published_schema(self) -> pl.Schema:
        return self._published.schema

    @cached_property
    def _comparables(self) -> Comparables:
        return Comparables(self._published)

    @cached_property
    def _associations(self) -> Associations:
        return Associations(self.features)

    @cached_property
    def _limits(self) -> Limits:
        return Limits(self.features)
