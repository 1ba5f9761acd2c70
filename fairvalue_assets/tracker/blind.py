"""The blind estimate of a player on any day, by a fit that saw no value of his."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from fairvalue_assets.models.fitted import Fitted
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.models.uncertainty import ErrorModel

Part = tuple[int | None, int | None]  # a fold, and a part of it


@dataclass(frozen=True)
class BlindFits:
    """One model's fits and error models, and which of them never saw each player.

    A player whom no fit learnt from has no fold. Nor do the served fit and its error model, so he gets those.
    """

    served: pl.DataFrame  # the model's row of `served_models`
    cv_models: pl.DataFrame  # its `cv_models_` asset
    error_models: pl.DataFrame  # every model's
    parts: pl.DataFrame  # each player's fold and part
    _loaded: dict[int | None, Fitted] = field(default_factory=dict)

    def part_of(self, player_id: int) -> Part:
        his = self.parts.filter(player_id=player_id).select("fold", "part")
        return his.row(0) if his.height else (None, None)

    def without(self, fold: int | None, part: int | None) -> ServedModel:
        """Return the fit that saw nobody in that fold, with the error model that saw nobody in that part."""
        name, algorithm = self.served.select("model", "algorithm").row(0)
        if fold not in self._loaded:
            fits = self.served if fold is None else self.cv_models.filter(algorithm=algorithm, fold=fold)
            self._loaded[fold] = Fitted.load(fits.row(0, named=True))
        fitted = self._loaded[fold]
        errors = self.error_models.filter(
            pl.col("fold").eq_missing(fold), pl.col("part").eq_missing(part), model=name
        )
        return ServedModel(
            fitted.encoder,
            fitted.regressor,
            name,
            algorithm,
            classifier=None,  # the served one saw everyone's tier
            errors=ErrorModel.load(errors.row(0, named=True)),
        )

    def estimate(self, players: pl.DataFrame) -> pl.DataFrame:
        """Return rows of `blind_estimates` for the players with those features."""
        with_parts = players.join(self.parts, on="player_id", how="left", maintain_order="left")
        return pl.concat(
            _in_euros(self.without(*part), its_players)
            for part, its_players in with_parts.group_by("fold", "part")
        )


def _in_euros(model: ServedModel, players: pl.DataFrame) -> pl.DataFrame:
    predicted = model.estimated(players)
    ends = {}
    for level, (low, high) in model.errors.around(predicted).intervals().items():
        ends[f"blind_low_{100 * level:.0f}_eur"] = np.exp(low).round()
        ends[f"blind_high_{100 * level:.0f}_eur"] = np.exp(high).round()
    value = pl.col("predicted_log_value").exp().round()
    estimates = predicted.select(
        "player_id", blind_model=pl.lit(model.name), blind_fold="fold", blind_eur=value, **ends
    )
    return estimates.with_columns(pl.col("^.*_eur$").cast(pl.Int64))
