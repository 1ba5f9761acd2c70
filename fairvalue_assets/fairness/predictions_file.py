"""Reading someone else's predictions: the rows of their file that are for the snapshot."""

import logging
import math
from datetime import date
from pathlib import Path

import polars as pl

from fairvalue_assets.fairness.schemas import OwnPredictionsSchema
from fairvalue_assets.sources.player_file import PlayerFile

log = logging.getLogger("fairvalue")
_EUROS, _LOGS = "predicted_value_eur", "predicted_log_value"
# Headings under which a file shows what it is for. The first of each kind that it has is read.
_SEASONS = ("season", "season_name", "season_id", "season_start_year", "season_end_year", "year")
_DATES = ("snapshot", "snapshot_date", "valuation_date", "valued_on", "as_of", "date", "observed_on")
_LOG_VALUES = ("log_value", "log_market_value", "actual_log_value")
_VALUES = (
    *("market_value_eur", "market_value_in_eur", "market_value"),
    *("actual_value_eur", "actual_value", "value_eur", *_LOG_VALUES),
)
_NEAR_DAYS = 31
# A file for another date still fits the few players who have not been valued since.
_LEAST_SHARE_NEAR = 0.25
_SAME_LOG_VALUE, _LEAST_SHARE_SAME = 0.05, 0.8


def read_predictions(path: Path, population: pl.DataFrame, snapshot: date) -> pl.DataFrame:
    """Return `player_id` and `predicted_log_value`, from euros or from logs, for this snapshot."""
    file = PlayerFile(path, lambda heading: heading in (_EUROS, _LOGS, *_SEASONS, *_DATES, *_VALUES))
    predicted = _predicted_log_values(file)
    # Row for row with the file: what the snapshot holds of that player.
    ours = pl.DataFrame({"player_id": file.player_ids}).join(
        population, on="player_id", how="left", maintain_order="left"
    )
    same_value = _has_our_value(file, ours)
    wanted = _in_the_season(file, population, same_value)
    wanted = _near_the_date(file, ours, snapshot, wanted)

    _require_our_values(file, same_value.filter(wanted) if wanted.any() else same_value, snapshot)
    table = file.table({_LOGS: predicted}, rows=wanted)
    if not wanted.all():
        log.warning(
            "%s: %s of its rows are for other dates, and left out.", file.name, f"{(~wanted).sum():,}"
        )
    return OwnPredictionsSchema.conform(table.drop_nulls())


def _first_of(headings: tuple[str, ...], file: PlayerFile) -> str | None:
    return next((name for name in headings if name in file.headings and file.cells(name).count()), None)


def _numbers_or_nulls(file: PlayerFile, heading: str) -> pl.Series:
    if heading in file.headings:
        return file.numbers(heading, strict=False)
    return file.player_ids.clear(file.text.height).cast(pl.Float64)


def _predicted_log_values(file: PlayerFile) -> pl.Series:
    if not _first_of((_EUROS, _LOGS), file):
        file.problems.append(f"it needs player_id, and numbers under {_EUROS} or {_LOGS}")
    euros, logs = _numbers_or_nulls(file, _EUROS), _numbers_or_nulls(file, _LOGS)
    file.set_aside(_EUROS, euros <= 0, "a value must be above zero")
    from_euros = euros.set(euros <= 0, None).log()
    disagreeing = file.player_ids.filter((from_euros - logs).abs() > 0.01)
    if len(disagreeing):
        file.problems.append(f"{_EUROS} and {_LOGS} disagree for player {disagreeing[0]}. Keep one column")
    return logs.fill_null(from_euros)


def _has_our_value(file: PlayerFile, ours: pl.DataFrame) -> pl.Series:
    """Return whether each row's market value is the snapshot's, or null where either is unknown."""
    heading = _first_of(_VALUES, file)
    if not heading:
        return file.player_ids.clear(ours.height).cast(pl.Boolean)
    theirs = file.numbers(heading, strict=False)
    if heading not in _LOG_VALUES:
        theirs = theirs.set(theirs <= 0, None).log()
    difference = theirs - ours["market_value_eur"].log()
    # Values in thousands or millions are the same values.
    thousands = round(difference.to_frame().median().fill_null(0).item() / math.log(1000))
    return (difference - thousands * math.log(1000)).abs() < _SAME_LOG_VALUE


def _require_our_values(file: PlayerFile, same_value: pl.Series, snapshot: date) -> None:
    same, compared = same_value.sum(), same_value.count()
    if same < _LEAST_SHARE_SAME * compared:
        file.problems.append(
            f"column {_first_of(_VALUES, file)}: only {same:,} of {compared:,} market values are those of "
            f"the snapshot of {snapshot}, so it is for another date. Audit it at that date, with --snapshot"
        )


def _in_the_season(file: PlayerFile, population: pl.DataFrame, same_value: pl.Series) -> pl.Series:
    """Return whether each row is for the season, July to June, of most of the snapshot's valuations."""
    heading = _first_of(_SEASONS, file)
    if not heading:
        return pl.repeat(True, file.text.height, eager=True)
    start = population["valuation_date"].dt.offset_by("-6mo").dt.year().mode().max()
    assert isinstance(start, int)
    first, second = str(start), str(start + 1)
    season = f"{first}-{second[2:]}"
    digits = file.labels(heading).str.replace_all(r"\D", "").fill_null("")
    in_full = digits.is_in([first + second, first + second[2:], first[2:] + second[2:]])
    if in_full.any():
        return in_full

    # A year alone is the season's first to Transfermarkt, and its second to FBref.
    years = {"season_start_year": [first], "season_end_year": [second]}.get(heading, [first, second])
    candidates = [digits == year for year in years if year in digits]
    if len(candidates) == 1:
        return candidates[0]
    if candidates and same_value.count():
        return max(candidates, key=lambda rows: same_value.filter(rows).mean() or 0)
    if candidates:
        file.problems.append(
            f"column {heading}: either {first} or {second} may be the snapshot's season. Write it as {season}"
        )
    else:
        found = ", ".join(file.labels(heading).drop_nulls().unique().sort().tail(5))
        file.problems.append(
            f"column {heading}: it is for {found}, and the snapshot's values are of the season {season}. "
            "Audit it at its own date, with --snapshot"
        )
    return pl.repeat(False, file.text.height, eager=True)


def _near_the_date(file: PlayerFile, ours: pl.DataFrame, snapshot: date, wanted: pl.Series) -> pl.Series:
    """Return each player's wanted row that is nearest his valuation, if his value stood about then."""
    heading = _first_of(_DATES, file)
    if not heading:
        return wanted
    day, valued = pl.col("day"), pl.col("valuation_date").fill_null(snapshot)
    days_outside = pl.max_horizontal(valued - day, day - snapshot).dt.total_days()
    rows = ours.with_columns(day=file.dates(heading), wanted=wanted)
    near = pl.col("wanted") & (days_outside <= _NEAR_DAYS)
    distance = pl.when(near).then((day - valued).abs())
    rows = rows.with_columns(nearest=(distance == distance.min().over("player_id")).fill_null(False))

    audited = rows.drop_nulls(["valuation_date", "day"]).filter("wanted")
    players, players_near = audited["player_id"].n_unique(), audited.filter("nearest")["player_id"].n_unique()
    if players_near < _LEAST_SHARE_NEAR * players:
        typical_day = audited["day"].sort()[audited.height // 2]
        file.problems.append(
            f"column {heading}: it is for {typical_day} or so, and not for the "
            f"snapshot of {snapshot}. Audit it at its own date, with --snapshot"
        )
        return pl.repeat(False, file.text.height, eager=True)
    return rows["nearest"]
