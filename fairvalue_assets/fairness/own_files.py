"""The user's groupings, and someone else's predictions."""

import logging
import math
from collections.abc import Collection
from pathlib import Path

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.fairness.groupings import BUILT_IN
from fairvalue_assets.fairness.schemas import OwnGroupsSchema, OwnPredictionsSchema
from fairvalue_assets.models.metrics import RESIDUAL
from fairvalue_assets.sources.player_file import PlayerFile
from fairvalue_assets.sources.reader import read_table

log = logging.getLogger("fairvalue")
MOST_GROUPINGS = 500
_UNITS = ("predicted_value_eur", "predicted_log_value")
_LARGEST_MEDIAN_ERROR, _LARGEST_ERROR = math.log(5), math.log(5000)
_LEAST_CORRELATION = 0.1


def read_groups(path: Path, only: Collection[str] = ()) -> pl.DataFrame:
    """Return the file as rows of `own_groups`. A missing cell puts a player in no group."""
    file = PlayerFile.open(path)
    names = file.text.columns
    if not 0 < len(names) <= MOST_GROUPINGS:
        raise UserError(
            f"{path.name} needs player_id, and 1 to {MOST_GROUPINGS} columns of groups; it has {len(names)}."
        )
    names = [name for name in names if not only or name in only]
    if not names:
        return OwnGroupsSchema.no_rows()
    taken = sorted(grouping.name for grouping in BUILT_IN if grouping.name in names)
    if taken:
        raise UserError(f"{path.name}: `{taken[0]}` is a built-in grouping. Give that column another name.")
    wide = file.keys.hstack(file.text)
    empty = [name for name in names if not wide[name].count()]
    if empty:
        raise UserError(f"{path.name}, column {empty[0]}: it puts nobody in a group.")
    long = pl.concat(
        wide.select(*file.keys.columns, grouping=pl.lit(name), group=wide[name]).drop_nulls("group")
        for name in names
    )
    # "1.0" is the group "1", and spellings that differ in spaces or case are one group.
    tidied = pl.col("group").str.replace(r"^(-?\d+)[.,]0+$", "${1}").str.replace_all(r"\s+", " ")
    commonest_case = pl.col("group").mode().min().over("grouping", pl.col("group").str.to_lowercase())
    return OwnGroupsSchema.conform(long.with_columns(tidied).with_columns(commonest_case))


def read_predictions(path: Path) -> pl.DataFrame:
    """Return the file's `player_id` and `predicted_log_value`, from euros or from logs."""
    table = read_table(path, OwnPredictionsSchema, optional=_UNITS).table
    euros, logs = pl.col("predicted_value_eur"), pl.col("predicted_log_value")
    disagreeing = table.filter((euros.log() - logs).abs() > 0.01)
    if disagreeing.height:
        player = disagreeing["player_id"][0]
        raise UserError(f"{path.name}: {' and '.join(_UNITS)} disagree for player {player}. Keep one column.")
    found = table.select("player_id", predicted_log_value=pl.coalesce(logs, euros.log())).drop_nulls()
    if found.is_empty():
        raise UserError(f"{path.name} needs player_id, and numbers under {' or '.join(_UNITS)}.")
    return found


def count_matches(name: str, given: pl.DataFrame, rows: pl.DataFrame, fewest: int) -> None:
    """Say how many of a file's players are among the audited rows, and refuse it if hardly any are."""
    theirs, ours = given["player_id"].unique(), rows["player_id"].unique()
    matched = theirs.is_in(ours.implode()).sum()
    counts = f"{name}: {matched:,} of its {len(theirs):,} players are among the {len(ours):,} audited"
    if matched < fewest:
        raise UserError(f"{counts}. player_id must be Transfermarkt's id, as in `fairvalue show population`.")
    log.info("%s.", counts)


def refuse_impossible(name: str, rows: pl.DataFrame) -> None:
    """Refuse predictions that are in other units, or joined to the wrong players."""
    typical, predicted = rows.select(pl.median("log_value"), pl.median("predicted_log_value")).row(0)
    if abs(typical - predicted) > _LARGEST_MEDIAN_ERROR:
        raise UserError(
            f"{name}: the units cannot be right. Its median, as a natural log of euros, is {predicted:,.1f}; "
            f"the players' is {typical:.1f} (€{math.exp(typical):,.0f}). "
            "Give whole euros, not thousands or millions, or their natural log."
        )
    wild = rows.filter(RESIDUAL.abs() > _LARGEST_ERROR)
    if wild.height:
        raise UserError(
            f"{name}: the units cannot be right in {wild.height:,} rows, "
            f"such as player {wild['player_id'][0]}'s, which are out by thousands of times."
        )
    correlation = rows.select(pl.corr("log_value", "predicted_log_value")).item()
    if correlation < _LEAST_CORRELATION:
        raise UserError(
            f"{name}: the ids cannot be right, as its predictions have nothing to do with "
            f"these players' values (correlation {correlation:.2f}). Was one column sorted alone?"
        )
