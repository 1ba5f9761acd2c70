"""The user's file of features, as an input that the home archives."""

from pathlib import Path

import polars as pl

from fairvalue_assets.sources.attachments import Attachment


def _read(path: Path) -> dict[str, pl.DataFrame]:
    from fairvalue_assets.features.own_file import read_features  # slow to import, and `show` only looks

    return {"features": read_features(path)}


FEATURES = Attachment(
    "features",
    "own features",
    _read,
    description="A file of player_id, observed_on and numbers, for the enriched model.",
    node="features_file",
    readers=("own_features",),
)
