"""From player_seasons to numbers that a model can take, learning from training rows alone."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fairvalue_assets.features.encoding import Encoder
from fairvalue_assets.pricing.features import CONTEXT
from fairvalue_assets.pricing.statistics import FEATURES

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]

PROTECTED = ["age_centred", "age_centred_squared", "npxg_per90", "plus_minus_per90"]
_MOST_DEVIATIONS = 4  # one freak rate must not carry an estimate far from every value seen


def indicators(seasons: pl.DataFrame, name: str) -> dict[str, pl.Expr]:
    """One column for each level that `seasons` has, but the first."""
    levels = seasons[name].drop_nulls().unique().sort()
    return {f"{name}: {level}": pl.col(name).eq_missing(level) for level in levels[1:]}


def linear_features(seasons: pl.DataFrame, train: Mask) -> pl.DataFrame:
    """What pruning chooses from, protected features first. Revenue is not: it is published a year later."""
    known = seasons.filter(train)
    age = pl.col("age") - float(np.mean(known["age"].to_numpy()))
    columns = {
        "age_centred": age,
        "age_centred_squared": age**2,
        **{name: pl.col(name) for name in [*PROTECTED[2:], *FEATURES, "contract_years", "days_injured"]},
        "contract_missing": pl.col("contract_years").is_null(),
        **indicators(known, "league"),
        **indicators(known, "position"),
    }
    return seasons.select(**columns).cast(pl.Float64)


def every_feature(seasons: pl.DataFrame, train: Mask) -> pl.DataFrame:
    """The linear features unpruned, with the context and a flag for each pattern of gaps."""
    linear = linear_features(seasons, train)
    context = seasons.select(
        *CONTEXT, "height_cm", "injured_now", **indicators(seasons.filter(train), "sub_position")
    )
    table = linear.with_columns(context.cast(pl.Float64)).with_columns(age_cubed=pl.col("age_centred") ** 3)
    gaps = table.select(pl.all().is_null().name.suffix("_is_missing"))
    patterns = {flag.to_numpy().tobytes(): flag.name for flag in gaps.filter(train)}
    return table.with_columns(gaps.select(patterns.values()).cast(pl.Float64))


def held_on_both_sides(features: pl.DataFrame, train: Mask) -> list[str]:
    """A table that the training seasons or the test season lack altogether is of no use to either."""
    sides = [features.filter(train), features.filter(~train)]
    lacking = {column.name for side in sides for column in side if column.null_count() == side.height}
    flags = {f"{name}_is_missing" for name in lacking} | (
        {"contract_missing"} if "contract_years" in lacking else set()
    )
    return [name for name in features.columns if name not in lacking | flags]


def imputed(features: pl.DataFrame, train: Mask) -> Array:
    return Encoder.fit(features.filter(train), features.columns).matrix(features)


def standardised(features: pl.DataFrame, train: Mask, names: Sequence[str]) -> Array:
    values = imputed(features.select(names), train)
    varies = np.ptp(values[train], axis=0) > 0
    values = values[:, varies]
    scores: Array = (values - values[train].mean(axis=0)) / values[train].std(axis=0)
    return scores.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
