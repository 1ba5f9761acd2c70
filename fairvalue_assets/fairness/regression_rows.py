"""The rows behind an audit's answer, so that another package can repeat it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.fairness.contrasts import NO_GROUP
from fairvalue_assets.fairness.gaps import Comparison, HeldOutPredictions
from fairvalue_assets.fairness.groupings import Grouping
from fairvalue_assets.orchestration.files import replacing
from fairvalue_assets.sources.reader import named_columns
from fairvalue_assets.spreadsheets import as_csv


def regression_rows(
    held_out: HeldOutPredictions,
    groupings: Sequence[Grouping],
    min_group_size: int,
    within: str,
    splits: Mapping[str, pl.Expr],
) -> pl.DataFrame:
    """Return one row for each grouping and valuation that has a group, with every regressor and cluster."""
    tables = []
    for grouping in groupings:
        comparison = Comparison.of(held_out, grouping, min_group_size)
        groups = comparison.groups
        if not groups.pairs:
            continue
        data = comparison.regression_data(within)
        rows = held_out.rows.select(
            pl.lit(grouping.name).alias("grouping"),
            "player_id",
            "valuation_date",
            "league",
            pl.coalesce("club_id", -pl.col("player_id")),
            grouping.label.cast(pl.String).alias("group"),
            pl.lit(groups.reference).alias("reference"),
            *(split.alias("split") for split in splits.values()),
            pl.Series("cell", data.cell if data.second_cell is None else data.second_cell),
            "log_value",
        )
        regressors = [column for block in comparison.blocks.values() for column in block]
        tables.append(rows.hstack(regressors).filter(groups.codes != NO_GROUP))
    return pl.concat(tables, how="diagonal") if tables else pl.DataFrame()


def write_rows(rows: pl.DataFrame, path: Path) -> None:
    """Write them as CSV or Parquet, going by the name. Only an earlier file of such rows is replaced."""
    if rows.is_empty():
        raise UserError("No two groups could be compared, so there are no rows to write.")
    if path.suffix not in (".csv", ".parquet"):
        raise UserError(f"The rows' file must end in .csv or .parquet, and {path.name} does not.")
    if path.exists() and path.stat().st_size and not {"cell", "proxy_1"} <= set(named_columns(path, ())):
        raise UserError(f"{path} holds something else, which would be lost. Give the rows another name.")
    with replacing(path) as scratch:
        if path.suffix == ".csv":
            scratch.write_bytes(as_csv(rows).encode())
        else:
            rows.write_parquet(scratch)


def formula(rows: pl.DataFrame, within: str) -> str:
    """Return the regression of the first grouping's rows, as fixest and pyfixest write it."""
    first = rows.filter(grouping=rows["grouping"][0])[:, rows.get_column_index("log_value") + 1 :]
    regressors = [column.name for column in first if not column.has_nulls()]
    fixed_effects = "player_id + cell" if within == "player" else "cell"
    return f"log_value ~ i(group, ref={rows['reference'][0]!r}) + {' + '.join(regressors)} | {fixed_effects}"
