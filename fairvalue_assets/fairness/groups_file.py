"""Reading a user's file of groupings."""

import logging
from collections.abc import Collection
from pathlib import Path

import polars as pl

from fairvalue_assets.fairness.groupings import BUILT_IN
from fairvalue_assets.fairness.schemas import OwnGroupsSchema
from fairvalue_assets.sources.player_file import PlayerFile

log = logging.getLogger("fairvalue")
MOST_GROUPINGS = 500
# More numbers than the months are a measurement, unless they are ranks such as twentieths.
_MOST_NUMBERED_GROUPS = 12
_RANKS = {str(rank) for rank in range(21)}


def read_groups(path: Path, only: Collection[str] = ()) -> pl.DataFrame:
    """Return the file as rows of `own_groups`. With `only`, no other column is read or judged."""
    if only:
        file = PlayerFile(path, lambda heading: heading in only or heading == "observed_on")
        names = file.further_columns(names=None)
        if not names:
            log.warning(
                "%s has no column that was asked for. It has: %s.", file.name, ", ".join(file.headings)
            )
            return OwnGroupsSchema.no_rows()
    else:
        file = PlayerFile(path)
        names = file.further_columns()
    if not 0 < len(names) <= MOST_GROUPINGS:
        file.problems.append(
            f"it needs player_id, and 1 to {MOST_GROUPINGS} columns of groups; it has {len(names)}"
        )
    groupings = {name: file.labels(name) for name in names}
    for name, labels in groupings.items():
        if reason := _why_no_grouping(file, name, labels):
            file.problems.append(f"column {name}: {reason}")
    wide = file.table(groupings, observed_on=file.observed_on())
    for name, labels in groupings.items():
        _count_ungrouped(file, name, labels)
    long = pl.concat(
        wide.select("player_id", "observed_on", grouping=pl.lit(name), group=wide[name]) for name in names
    )
    return OwnGroupsSchema.conform(long.drop_nulls("group"))


def _why_no_grouping(file: PlayerFile, name: str, labels: pl.Series) -> str | None:
    groups = set(labels.drop_nulls().unique())
    if any(grouping.name == name for grouping in BUILT_IN):
        return f"`{name}` is a built-in grouping. Give that column another name"
    if not groups:
        return "it puts nobody in a group"
    if len(groups) > _MOST_NUMBERED_GROUPS and not groups <= _RANKS and file.holds_numbers(name):
        return (
            f"it is continuous, and its {len(groups):,} different numbers would each be a group. "
            "Cut it into a few bands, or hold it equal with --controls. "
            f"If the numbers are codes, call it {name}_id"
        )
    return None


def _count_ungrouped(file: PlayerFile, name: str, labels: pl.Series) -> None:
    """Say how many of the file's players a column puts in no group, and what their cells hold."""
    cells = pl.DataFrame({"player_id": file.player_ids, "label": labels, "text": file.text[name]})
    players = (
        cells.drop_nulls("player_id").group_by("player_id").agg(pl.col("label").count(), pl.first("text"))
    )
    ungrouped = players.filter(label=0)
    notes = []
    if ungrouped.height:
        spellings = ungrouped["text"].fill_null("blank").value_counts().sort("text")
        counts = ", ".join(f"{count:,} {text}" for text, count in spellings.rows())
        notes.append(
            f"{ungrouped.height:,} of the file's {players.height:,} players are in no group ({counts})."
        )
    groups = labels.drop_nulls().unique()
    if len(groups) == 1:
        notes.append(
            f"Its only group is {groups[0]!r}, so there is nobody to compare with. Players who are blank "
            "or not listed are in no group: give them a label, such as `no`."
        )
    if notes:
        log.warning("%s, column %s: %s", file.name, name, " ".join(notes))
