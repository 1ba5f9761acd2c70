"""One model's blind estimates, explained: each player is answered by the fit that never saw him."""

from dataclasses import dataclass, field
from typing import Self

import polars as pl

from fairvalue_assets.lineage.results import Results
from fairvalue_assets.models.intervals import parts_of
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.models.rows import Rows
from fairvalue_assets.serving.directory import PlayerDirectory
from fairvalue_assets.serving.estimator import Estimator
from fairvalue_assets.serving.input_builder import InputBuilder
from fairvalue_assets.serving.known_players import KnownPlayers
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
        return cls(directory, _stored_fits(directory.results, model), population, known)

    def for_player(self, player_id: int) -> Estimator:
        part = self.fits.part_of(player_id)
        if part not in self._by_part:
            builder = InputBuilder(
                self.fits.without(*part), self.population, self.directory.players, self.known
            )
            self._by_part[part] = Estimator(builder, self.directory.results.record.choices["seed"])
        return self._by_part[part]


def _stored_fits(results: Results, model: str) -> BlindFits:
    error_models = results.table("error_models")
    if "part" in error_models:
        parts = parts_of(Rows(results.table(f"training_rows_{model}"), features=()))
    else:  # the first release's homes have one error model for each whole fold
        no_part = pl.lit(None, pl.Int64).alias("part")
        parts = results.table("fold_assignments").with_columns(no_part)
        error_models = error_models.with_columns(no_part)
    served = results.table("served_models").filter(model=model)
    return BlindFits(served, results.table(f"cv_models_{model}"), error_models, parts)
