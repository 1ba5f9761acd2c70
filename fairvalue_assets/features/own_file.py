"""Reading the user's file of dated features."""

import re
from pathlib import Path

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.features.guard import reason_to_refuse
from fairvalue_assets.features.own import OWN
from fairvalue_assets.features.own_schemas import Observations, OwnFeaturesSchema
from fairvalue_assets.sources.reader import further_columns, read_table

MOST_FEATURES = 500
_FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def read_features(path: Path) -> pl.DataFrame:
    """As `own_features`."""
    headings = further_columns(path, Observations)
    if not 0 < len(headings) <= MOST_FEATURES:
        raise UserError(
            f"{path.name} needs player_id, observed_on, and 1 to {MOST_FEATURES} columns of numbers; "
            f"it has {len(headings)}."
        )
    named: dict[str, str] = {}
    for heading in headings:
        name = re.sub(r"[\W_]+", "_", heading.replace("%", "_percent")).strip("_")
        if reason := reason_to_refuse(name):
            raise UserError(f"{path.name}: {reason}")
        if (first := named.setdefault(name, heading)) != heading:
            raise UserError(f"{path.name}: columns {first} and {heading} are both `{name}`. Rename one.")
    contract = Observations.with_columns(dict.fromkeys(headings, float))
    table = read_table(path, contract, strict=True, words=_FLAGS).table
    if table.is_empty():
        raise UserError(f"{path.name} has a header and no rows.")
    return OwnFeaturesSchema.conform(table.rename({heading: OWN + name for name, heading in named.items()}))
