"""What the models have seen. A record that could be played, but is far beyond any real one, is refused."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.league_names import LEAGUE_NAMES
from fairvalue_assets.serving.profiles import Given
from fairvalue_assets.serving.words import label_of

_MARGIN = 1.5  # times the population's highest
_LUCK = 2  # goals, assists or cards that anyone may have on top, however few his minutes
_RATES = ("goals_per90", "assists_per90", "yellow_cards_per90", "red_cards_per90")
_YEARS_OLDER = 2  # his minutes are compared with those of players up to this much older
_FEWEST_COMPARED = 10
_PLAYERS_IN = {
    "Goalkeeper": "a goalkeeper",
    "Defender": "a defender",
    "Midfield": "a midfielder",
    "Attack": "a forward",
}
_OUTSIDE = "is outside what the model has seen"


@dataclass(frozen=True)
class Limits:
    features: pl.DataFrame  # the population's

    def in_position(self, inputs: Given, position: str | None) -> Given:
        """Return his inputs in a position. In a new one, his rates are capped at its 95th percentiles."""
        if position == inputs["position"] or position not in self._high_rates:
            return inputs
        return {
            **inputs,
            **{name: min(inputs[name], top) for name, top in self._high_rates[position].items()},
        }

    def check(self, inputs: Given) -> None:
        """Raise a UserError if the league is unknown, or a rate or a total is far above any real one."""
        league, position, minutes = inputs["league"], inputs["position"], inputs["minutes"]
        if league not in self._leagues:
            known = ", ".join(f"{LEAGUE_NAMES.get(code, code)} ({code})" for code in self._leagues)
            raise UserError(f"The models know no league {LEAGUE_NAMES.get(league, league)!r}, only {known}.")
        for name, top in self._top_rates.get(position, {}).items():
            if inputs[name] > _MARGIN * top + _LUCK * 90 / minutes:
                raise UserError(
                    f"A rate of {inputs[name]:.2f} {label_of(name).lower()} minutes {_OUTSIDE}: "
                    f"the highest for {_PLAYERS_IN.get(position, 'any position')} is {top:.2f}."
                )
        age = inputs["age"]
        for what, amount, top in [
            (f"minutes by age {age:.0f}", minutes, self._most_minutes_by(age)),
            ("appearances", inputs["appearances"], self._most["appearances"]),
            ("minutes in a year", inputs["minutes_last_365"], self._most["minutes_last_365"]),
            ("European minutes", minutes * inputs["european_minute_share"], self._most["european"]),
        ]:
            if amount > _MARGIN * top:
                raise UserError(f"{amount:.0f} {what} {_OUTSIDE}: the most is {top:.0f}.")

    def _most_minutes_by(self, age: float) -> float:
        """Return the most minutes of any player who is younger than that, or not much older."""
        ages, running_most = self._by_age
        compared = max(_FEWEST_COMPARED, int(ages.searchsorted(age + _YEARS_OLDER)))
        return running_most[:compared][-1]

    def _rates_at(self, quantile: float) -> dict[str | None, dict[str, float]]:
        """Return that quantile of each rate, by position, and under None for all players."""
        rates = pl.col(_RATES).quantile(quantile)
        by_position = self.features.group_by("position").agg(rates)
        found = by_position.rows_by_key("position", named=True, unique=True)
        return {**found, None: self.features.select(rates).row(0, named=True)}

    @cached_property
    def _high_rates(self) -> dict[str | None, dict[str, float]]:
        return self._rates_at(0.95)

    @cached_property
    def _top_rates(self) -> dict[str | None, dict[str, float]]:
        return self._rates_at(1)

    @cached_property
    def _by_age(self) -> np.ndarray:
        """Two rows: every age in order, and the most minutes of any player up to it."""
        return self.features.sort("age").select("age", pl.col("minutes").cum_max()).to_numpy().T

    @cached_property
    def _most(self) -> dict[str, float]:
        european = pl.col("minutes") * pl.col("european_minute_share")
        return self.features.select("appearances", "minutes_last_365", european=european).max().to_dicts()[0]

    @cached_property
    def _leagues(self) -> list[str]:
        return self.features["league"].unique().sort().to_list()
