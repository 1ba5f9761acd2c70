"""One model's blind estimates, explained: each player is answered by the fit that never saw him."""

from dataclasses import dataclass, field
from typing import Self

import polars as pl

from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.serving.directory import PlayerDirectory
from fairvalue_assets.serving.estimator import Estimator
from fairvalue_assets.serving.input_builder import InputBuilder
from fairvalue_assets.serving.known_players import KnownPlayers
from fairvalue_assets.serving.stored_fits import read_blind_fits
from fairvalue_assets.tracker.blind import BlindFits, Part


@dataclass(frozen=True)
class BlindEstimators:
    directory: PlayerDirectory
    fits: BlindFits
    population: pl.DataFrame  # its features
    known: KnownPlayers
    _by_part: dict[Part, Estimator] = field(default_factory=dict)

    @classmethod
    def of(cls, directory: PlayerDirectory, model: str) -> Self:
        population = directory.results.table(MODELS[model].source.asset)
        known = KnownPlayers.of(directory, population, at_snapshot=True)
        return cls(directory, read_blind_fits(directory.results, model), population, known)

    def for_player(self, player_id: int) -> Estimator:
        part = self.fits.part_of(player_id)
        if part not in self._by_part:
            builder = InputBuilder(
                self.fits.without(*part), self.population, self.directory.players, self.known
            )
            self._by_part[part] = Estimator(builder, self.directory.results.record.choices["seed"])
        return self._by_part[part]
