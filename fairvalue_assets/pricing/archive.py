"""The Big Five folder, as an input that the home archives."""

from pathlib import Path

import polars as pl

from fairvalue_assets.sources.attachments import Attachment
from fairvalue_assets.sources.releases import TABLES, table_of


def _tables_in(folder: Path) -> list[Path]:
    visible = (file for file in sorted(folder.iterdir()) if not file.name.startswith((".", "~$")))
    return [file for file in visible if table_of(file.name) not in (None, *TABLES)]


def _read(folder: Path) -> dict[str, pl.DataFrame]:
    from fairvalue_assets.pricing.folder import read_folder  # slow to import, and `show` only looks

    return read_folder(folder, _tables_in(folder))


BIG_FIVE = Attachment(
    "big_five",
    "FBref files",
    _read,
    description="A folder of FBref tables, for the pricing study.",
    node="fbref_files",
    readers=("fbref_players", "fbref_statistics"),
    files=_tables_in,
    metavar="DIR",
)
