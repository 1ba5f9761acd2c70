"""FBref's tables as one: each row of the standard table, with what the other tables say of it."""

from collections import defaultdict

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.pricing.fbref import FBREF_ID
from fairvalue_assets.pricing.losses import COLUMNS, Losses, some
from fairvalue_assets.pricing.statistics import SEASON, STATISTICS, season_label
from fairvalue_assets.sources.cells import ROW

_LEAGUE = [SEASON, "league"]
KEY = [*_LEAGUE, "squad", "player", "born"]
# FBref respells players and clubs, and corrects years of birth, so each of these is tried in turn.
_SAME_ROW = (
    ["squad", "player", "born"],
    ["squad", FBREF_ID],
    [FBREF_ID, "time"],
    ["squad", "player", "time"],
    ["player", "born", "time"],
)
_SAME_TIME = 0.02  # FBref revises minutes a little; tables further apart were saved on different rounds
_MOST_DISAGREEING = 0.25  # of a league's players, by over a match; totals alone can agree by chance


def join_tables(
    standard: dict[str, pl.DataFrame], others: dict[str, pl.DataFrame], losses: Losses
) -> pl.DataFrame:
    """Return a row for each player, club and season, with every statistic. Tables are by file name."""
    for name, table in standard.items():
        without_minutes = table.filter(pl.col("minutes").is_null(), pl.col("matches") > 0)
        losses.of_rows(name, "have no minutes, and are left out", _who(without_minutes))
    rows = _one_row_each(standard).filter(pl.col("minutes") > 0)
    if rows.is_empty():
        raise UserError(f"Nobody in {', '.join(standard)} has played a minute.")
    given_columns = {name for table in (standard | others).values() for name in table.columns}
    absent = (pl.lit(None, pl.Float64).alias(name) for name in STATISTICS if name not in rows.columns)
    rows = rows.with_columns(absent).sort(KEY).with_columns(row_id=pl.int_range(pl.len()))
    rows = _with_other_tables(rows, others, losses)
    blank = [name for name in STATISTICS if name in given_columns and not rows[name].count()]
    if blank:
        losses.add(
            COLUMNS, f"{len(blank)} statistic(s) have a column, but are empty in every season: {some(blank)}."
        )
    return rows


def _with_other_tables(rows: pl.DataFrame, others: dict[str, pl.DataFrame], losses: Losses) -> pl.DataFrame:
    """Return the standard table's rows, with their missing values filled from the other tables."""
    # A table may be split over several files, which then have the same columns.
    files_by_columns: dict[tuple[str, ...], dict[str, pl.DataFrame]] = defaultdict(dict)
    for name in sorted(others):
        extra = _with_row_ids(_one_row_each({name: others[name]}), rows)
        _refuse_other_rounds(rows, extra, name)
        unjoined = extra.filter(pl.col("row_id").is_null(), pl.col("time") > 0)
        losses.of_rows(name, "join no row of the standard table, and are left out", _who(unjoined))
        columns = tuple(column for column in ["position", *STATISTICS] if column in extra.columns)
        aligned = rows.select("row_id").join(extra, on="row_id", how="left", maintain_order="left")
        rows = rows.with_columns(pl.col(column).fill_null(aligned[column]) for column in columns)
        files_by_columns[columns][name] = extra.select(*_LEAGUE, "row_id")
    for files in files_by_columns.values():
        joined = pl.concat(files.values())
        lacking = rows.join(joined, on=_LEAGUE, how="semi").join(joined, on="row_id", how="anti")
        losses.of_rows(some(list(files)), "of the standard table are missing", _who(lacking))
    return rows


def _who(rows: pl.DataFrame) -> list[str]:
    """Return each row's player, squad and season, for a message."""
    named = rows.sort(KEY).select("player", "squad", SEASON).rows()
    return [f"{player} of {squad} in {season_label(season)}" for player, squad, season in named]


def _time(table: pl.DataFrame) -> pl.Expr:
    """Return playing time in 90s, to the one decimal that every table has."""
    return (pl.col("minutes") / 90 if "minutes" in table.columns else pl.col("nineties")).round(1)


def _one_row_each(tables: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """Return the tables stacked, with repeated rows merged. Repeats must agree on playing time."""
    stacked = pl.concat(
        (table.with_columns(file=pl.lit(name)) for name, table in tables.items()), how="diagonal"
    )
    # Rows with one id are one player, however his name and year of birth are given.
    same_id = [*_LEAGUE, "squad", FBREF_ID]
    stacked = stacked.with_columns(
        pl.when(pl.col(FBREF_ID).is_null()).then(name).otherwise(pl.max(name).over(same_id)).alias(name)
        for name in ("player", "born")
    )
    time = "minutes" if "minutes" in stacked.columns else "nineties"
    clashes = stacked.filter(pl.col(time).drop_nulls().n_unique().over(KEY) > 1).sort(*KEY, time)
    if clashes.height:
        one, other = clashes.unique([*KEY, time], maintain_order=True).head(2).to_dicts()
        raise UserError(
            f"{one['player']} of {one['squad']} has two different rows for {season_label(one[SEASON])}: "
            f"{one['file']}, row {one[ROW]} and {other['file']}, row {other[ROW]}. "
            "One may be from a part season, or from another season. Keep only the one that you mean."
        )
    stacked = stacked.drop(ROW, "file")
    missing_cells = pl.sum_horizontal(pl.all().is_null())
    values = [name for name in STATISTICS if name in stacked.columns]
    repeated = pl.len().over(KEY) > 1
    fullest_first = stacked.filter(repeated).sort(missing_cells, *values)
    merged = fullest_first.group_by(KEY).agg(pl.all().drop_nulls().first())
    return pl.concat([stacked.filter(~repeated), merged], how="diagonal")


def _with_row_ids(extra: pl.DataFrame, standard: pl.DataFrame) -> pl.DataFrame:
    """Return `extra`, each row with the `row_id` of the one standard row that it alone fits, if any."""
    extra = extra.with_columns(time=_time(extra)).with_row_index("extra_id")
    unpaired_extra = extra.select(*KEY, FBREF_ID, "time", "extra_id")
    unpaired_standard = standard.select(*KEY, FBREF_ID, "row_id", time=_time(standard))
    found = []
    for columns in _SAME_ROW:
        pairs = (
            unpaired_extra.join(
                unpaired_standard, on=[*_LEAGUE, *columns], nulls_equal=FBREF_ID not in columns
            )
            .select("extra_id", "row_id")
            .filter(pl.col("extra_id").is_unique(), pl.col("row_id").is_unique())
        )
        unpaired_extra = unpaired_extra.join(pairs, on="extra_id", how="anti")
        unpaired_standard = unpaired_standard.join(pairs, on="row_id", how="anti")
        found.append(pairs)
    return extra.join(pl.concat(found), on="extra_id", how="left")


def _refuse_other_rounds(standard: pl.DataFrame, extra: pl.DataFrame, name: str) -> None:
    """Refuse a table that covers other games than the standard one, whose minutes divide its counts."""
    theirs, ours = pl.col("time"), pl.col("minutes") / 90
    leagues = (
        standard.join(extra.select("row_id", "time"), on="row_id")
        .group_by(_LEAGUE)
        .agg(share=theirs.sum() / ours.sum(), disagreeing=((theirs - ours).abs() > 1).mean().fill_null(0))
    )
    if leagues.is_empty():
        seasons = some([season_label(season) for season in extra[SEASON].unique().sort()])
        raise UserError(
            f"{name} shares no player and season with the standard table. "
            f"Add the standard table of {seasons}."
        )
    apart = ((pl.col("share") - 1).abs() > _SAME_TIME) | (pl.col("disagreeing") > _MOST_DISAGREEING)
    unlike = leagues.filter(apart).sort(_LEAGUE)
    if unlike.height:
        season, league, share, disagreeing = unlike.row(0)
        raise UserError(
            f"{name} has {share:.0%} of the standard table's playing time for {league} in "
            f"{season_label(season)}, and differs by over a match for {disagreeing:.0%} of the players, "
            "so one of them is a part season, or another season. Save both again."
        )
