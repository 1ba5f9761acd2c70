"""The user's files of groupings and of controls, as inputs that the home archives."""

from pathlib import Path

import polars as pl

from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.sources.attachments import Attachment


def _read(path: Path) -> dict[str, pl.DataFrame]:
    from fairvalue_assets.fairness.groups_file import read_groups  # slow to import, and `show` only looks

    return {"groups": read_groups(path)}


GROUPS = Attachment(
    "groups",
    "groupings",
    _read,
    description="A file of player_id and a column for each grouping.",
    node="groups_file",
    readers=("own_groups",),
)


def _read_controls(*paths: Path) -> dict[str, pl.DataFrame]:
    from fairvalue_assets.fairness.controls_file import read_all_controls

    return {"controls": read_all_controls(*paths)}


CONTROLS = Attachment(
    "controls",
    "controls",
    _read_controls,
    description="A file of player_id, perhaps observed_on, and columns for gap_decomposition. Repeat the "
    "option for several; in the Launchpad, join their paths as in PATH.",
    node="controls_files",
    readers=("own_controls",),
    several=True,
)


def archived_groups(home: Home, content_id: str) -> pl.DataFrame:
    """Return an archived file of groups, as rows of `own_groups`."""
    groups = GROUPS.table(home, content_id, "groups")
    if "observed_on" not in groups.columns:  # archived before groups could be dated
        return groups.with_columns(observed_on=pl.lit(None, pl.Date))
    return groups
