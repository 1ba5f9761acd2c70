"""Estimates for typed profiles: each is the mean, in logs, over its imputations."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.frames import updated
from fairvalue_assets.serving.changes import with_position
from fairvalue_assets.serving.imputation import IMPUTATIONS, Imputer
from fairvalue_assets.serving.input_builder import InputBuilder
from fairvalue_assets.serving.profiles import (
    COMPUTED,
    PUBLISHED,
    TOTALS,
    Given,
    Inputs,
    inputs_in,
    with_rates,
)
from fairvalue_assets.serving.scored_inputs import Imputations, ScoredInputs

_ROWS = 1 + IMPUTATIONS  # for each profile: the typical player, then the imputations
_AGE_OFFSETS = np.linspace(-1, 1, IMPUTATIONS)  # in years


@dataclass(frozen=True)
class ProfileScorer:
    builder: InputBuilder

    @cached_property
    def assumed_league(self) -> str:
        """The league of a profile that names none: the one whose values are nearest to the population's."""
        leagues = self._league_values.unique("league")
        distance = (pl.col("log_value") - self._league_values["log_value"].mean()).abs()
        return leagues.sort(distance, "league")["league"][0]

    def score_possible(self, profiles: Sequence[Given]) -> ScoredInputs:
        """Return `score`, or raise a UserError if any profile is impossible."""
        scored = self.score(profiles)
        if scored.refusals:
            raise UserError(next(iter(scored.refusals.values())))
        return scored

    def score(self, profiles: Sequence[Given]) -> ScoredInputs:
        """Return each profile's estimate, and a row with the typical values of the inputs that it lacks."""
        typed = [self._typed_inputs(given) for given in profiles]
        rows = self._impute(typed)
        typical, refusals = self._checked(profiles, rows[np.arange(0, rows.height, _ROWS)])
        if any("starts" in given for given in profiles):  # their share is known only now, with the games
            for inputs, given, share in zip(typed, profiles, typical["start_share"], strict=True):
                if "starts" in given:
                    inputs["start_share"] = share
            rows = self._impute(typed)

        imputed = rows[np.flatnonzero(np.arange(rows.height) % _ROWS)]
        imputations = self._scored(_with_ages_spread(imputed, profiles))
        estimates = imputations.log_values[imputations.rows]
        log_values = estimates.mean(axis=1)
        lacks_league = np.array(["league" not in given for given in profiles])
        spreads = np.hypot(estimates.std(axis=1), lacks_league * self._league_spread)

        for index in self.builder.too_high(log_values, self._highest_estimated_player):
            if not self._real_player_with(profiles[index]):
                refusals.setdefault(index, self.builder.too_high_message)
        return ScoredInputs(self.builder.model, typical, log_values, profiles, imputations, spreads, refusals)

    def _typed_inputs(self, given: Given) -> Inputs:
        """Return the model inputs that a profile settles, with the league that is assumed if it has none."""
        placed = given if given["position"] else with_position(given)
        inputs = {"league": self.assumed_league} | with_rates(placed)
        return {name: value for name, value in inputs.items() if name not in TOTALS}

    def _impute(self, typed: Sequence[Inputs]) -> pl.DataFrame:
        """Return _ROWS rows for each profile. Those with one position go together."""
        alike = defaultdict(list)
        for index, inputs in enumerate(typed):
            alike[inputs["position"]].append(index)
        parts = [
            self._imputers.get(position, self._imputers[None]).impute([typed[index] for index in indexes])
            for position, indexes in alike.items()
        ]
        profile_of_row = np.concatenate(list(alike.values())).repeat(_ROWS)
        return pl.concat(parts)[profile_of_row.argsort(kind="stable")].with_columns(**COMPUTED)

    def _checked(
        self, profiles: Sequence[Given], typical: pl.DataFrame
    ) -> tuple[pl.DataFrame, dict[int, str]]:
        """Return the typical rows, made to fit what was typed, and by row, why a profile is impossible."""
        rows = typical[PUBLISHED].to_dicts()
        for row in rows:
            row.update({name: round(row[name]) for name in self._counts if row[name] is not None})
        refusals = {}
        for index, given in enumerate(profiles):
            try:
                rows[index] = self.builder.checked_inputs(rows[index], given)
            except UserError as error:
                # Whatever a real player's record holds is possible, even if the source got it wrong.
                if not self._real_player_with(given):
                    refusals[index] = str(error)
        return updated(typical, self.builder.as_table(rows)), refusals

    def _scored(self, rows: pl.DataFrame) -> Imputations:
        model = self.builder.model
        hashes = rows[model.encoder.features].hash_rows().to_numpy()
        _, distinct_rows, inverse = np.unique(hashes, return_index=True, return_inverse=True)
        distinct = rows[distinct_rows]
        return Imputations(distinct, model.predict(distinct), inverse.reshape(-1, IMPUTATIONS))

    def _real_player_with(self, given: Given) -> bool:
        """Return whether a real player has exactly what was given."""
        if given.keys() & TOTALS:
            return False
        same = (pl.col(name).eq_missing(value) for name, value in given.items())
        return not self.builder.features[PUBLISHED].filter(same).is_empty()

    @cached_property
    def _counts(self) -> list[str]:
        """The published inputs that are whole numbers."""
        return self.builder.features[PUBLISHED].select(pl.selectors.integer()).columns

    @cached_property
    def _imputers(self) -> dict[str | None, Imputer]:
        """By position. A profile without one learns from everyone."""
        everyone = self.builder.features
        positions = everyone.partition_by("position", as_dict=True)
        imputers = {position: Imputer(rows) for (position,), rows in positions.items()}
        return imputers | {None: Imputer(everyone)}

    @cached_property
    def _league_values(self) -> pl.DataFrame:
        """For each player of the population, his league and its mean log value."""
        values = self.builder.players.select("player_id", "market_value_eur")
        return self.builder.features.join(values, on="player_id").select(
            "league", log_value=pl.col("market_value_eur").log().mean().over("league")
        )

    @cached_property
    def _league_spread(self) -> float:
        """How far the leagues' values are from the assumed one's: a root mean square, in logs."""
        assumed = self._league_values.filter(league=self.assumed_league)["log_value"][0]
        return float(np.sqrt(np.mean((self._league_values["log_value"].to_numpy() - assumed) ** 2)))

    @cached_property
    def _highest_estimated_player(self) -> pl.DataFrame:
        return self.builder.features[int(self.builder.model.predict(self.builder.features).argmax())]


def _with_ages_spread(imputations: pl.DataFrame, profiles: Sequence[Given]) -> pl.DataFrame:
    """Return them with each partial profile's ages spread around the typed one, as trees step at an age."""
    is_partial = [not inputs_in(tuple(given)).issuperset(PUBLISHED) for given in profiles]
    return imputations.with_columns(pl.col("age") + np.outer(is_partial, _AGE_OFFSETS).ravel())
