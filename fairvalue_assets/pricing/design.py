"""From player_seasons to numbers that a model can take, learning from training rows alone."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fairvalue_assets.features.encoding import Encoder
from fairvalue_assets.linear import Standardiser
from fairvalue_assets.pricing.features import CONTEXT
from fairvalue_assets.pricing.statistics import FEATURES

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]

_PROTECTED_STATISTICS = ["npxg_per90", "plus_minus_per90"]
PROTECTED = ["age_centred", "age_centred_squared", *_PROTECTED_STATISTICS]  # pruning never drops these
_MOST_DEVIATIONS = 4  # one freak rate must not carry an estimate far from every value seen


def indicators(seasons: pl.DataFrame, name: str) -> dict[str, pl.Expr]:
    """Return a column for each level that `seasons` has, but the first."""
    levels = seasons[name].drop_nulls().unique().sort()
    return {f"{name}: {level}": pl.col(name).eq_missing(level) for level in levels[1:]}


def linear_features(seasons: pl.DataFrame, train_mask: Mask) -> pl.DataFrame:
    """Return what pruning chooses from, the protected first. Revenue is published too late to be one."""
    training = seasons.filter(train_mask)
    age = pl.col("age") - float(np.mean(training["age"].to_numpy()))
    columns = {
        "age_centred": age,
        "age_centred_squared": age**2,
        **{
            name: pl.col(name)
            for name in [*_PROTECTED_STATISTICS, *FEATURES, "contract_years", "days_injured"]
        },
        "contract_missing": pl.col("contract_years").is_null(),
        **indicators(training, "league"),
        **indicators(training, "position"),
    }
    return seasons.select(**columns).cast(pl.Float64)


def every_feature(seasons: pl.DataFrame, train_mask: Mask) -> pl.DataFrame:
    """Return the linear features unpruned, with the context and flags for what is missing."""
    linear = linear_features(seasons, train_mask)
    context = seasons.select(
        *CONTEXT, "height_cm", "injured_now", **indicators(seasons.filter(train_mask), "sub_position")
    )
    table = linear.with_columns(context.cast(pl.Float64)).with_columns(age_cubed=pl.col("age_centred") ** 3)
    flags = table.select(pl.all().is_null().name.suffix("_is_missing"))
    # Columns that are missing in the same training rows share one flag.
    flag_of_pattern = {flag.to_numpy().tobytes(): flag.name for flag in flags.filter(train_mask)}
    return table.with_columns(flags.select(flag_of_pattern.values()).cast(pl.Float64))


def held_on_both_sides(features: pl.DataFrame, train_mask: Mask) -> list[str]:
    """Return the features that have values in both the training and the test rows, with their flags."""
    empty = set()
    for side in (features.filter(train_mask), features.filter(~train_mask)):
        empty |= {column.name for column in side if column.count() == 0}
    dropped = empty | {f"{name}_is_missing" for name in empty}
    if "contract_years" in empty:
        dropped.add("contract_missing")
    return [name for name in features.columns if name not in dropped]


def imputed(features: pl.DataFrame, train_mask: Mask) -> Array:
    """Return the features as a matrix, with the training rows' medians where they are missing."""
    return Encoder.fit(features.filter(train_mask), features.columns).matrix(features)


def standardised(features: pl.DataFrame, train_mask: Mask, names: Sequence[str]) -> Array:
    """Return clipped z-scores of the named features, without those that are constant in training."""
    values = imputed(features.select(names), train_mask)
    varies = np.ptp(values[train_mask], axis=0) > 0
    values = values[:, varies]
    z_scores = Standardiser.fit(values[train_mask]).transform(values)
    return z_scores.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
