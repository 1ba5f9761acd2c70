"""Reading the user's file of dated features."""

from pathlib import Path

import polars as pl

from fairvalue_assets.features.guard import reason_to_refuse
from fairvalue_assets.features.own import OWN
from fairvalue_assets.features.own_schemas import OwnFeaturesSchema
from fairvalue_assets.sources.player_file import PLAYER_NAME, PlayerFile

MOST_FEATURES = 500
_ANY_NAME = f"{PLAYER_NAME}|.*_name"  # a club's is no feature either


def read_features(path: Path) -> pl.DataFrame:
    """Return the file as rows of `own_features`."""
    file = PlayerFile(path)
    headings = file.further_columns(names=_ANY_NAME)
    if "observed_on" not in file.headings:
        file.problems.append("the header has no column observed_on, the day on which a row became known")
    if not 0 < len(headings) <= MOST_FEATURES:
        file.problems.append(f"it needs 1 to {MOST_FEATURES} columns of numbers; it has {len(headings)}")
    features = {}
    for name, heading in file.plain_names(headings).items():
        if reason := reason_to_refuse(name):
            file.problems.append(reason.removesuffix("."))
        else:
            features[OWN + name] = file.numbers(heading)
    return OwnFeaturesSchema.conform(file.table(features, observed_on=file.observed_on()))
