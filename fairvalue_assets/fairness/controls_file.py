"""Reading a user's file of controls: what the audit holds equal, and no model sees."""

from pathlib import Path

import polars as pl

from fairvalue_assets.fairness.schemas import RESERVED_BLOCKS, OwnControlsSchema
from fairvalue_assets.sources.player_file import PlayerFile, plain_name

MOST_CATEGORIES, MOST_REGRESSION_COLUMNS = 100, 500


def read_controls(path: Path) -> pl.DataFrame:
    """Return the file as rows of `own_controls`, one for each cell that is not missing."""
    file = PlayerFile.open(path)
    block = plain_name(path.name.partition(".")[0])
    if not block or block in RESERVED_BLOCKS:
        file.problems.append(f"a block is named after its file, and cannot be called `{block}`. Rename it")
    parts, regression_columns = [], 0
    for heading, control in file.plain_names().items():
        if file.holds_numbers(heading):
            cells = file.keys.with_columns(number=file.numbers(heading), category=pl.lit(None, pl.String))
            regression_columns += 1
        else:
            cells = file.keys.with_columns(number=pl.lit(None, pl.Float64), category=file.labels(heading))
            categories = cells["category"].drop_nulls().n_unique()
            regression_columns += categories
            if categories > MOST_CATEGORIES:
                file.problems.append(
                    f"column {heading} has {categories:,} categories, and a control may have "
                    f"{MOST_CATEGORIES}. Merge the rare ones, or leave it out"
                )
        filled = cells.filter(pl.col("number").is_not_null() | pl.col("category").is_not_null())
        parts.append(filled.unique().with_columns(block=pl.lit(block), control=pl.lit(control)))
    if regression_columns > MOST_REGRESSION_COLUMNS:
        file.problems.append(
            f"its numbers and categories make {regression_columns:,} columns of a regression, "
            f"and a file may make {MOST_REGRESSION_COLUMNS}. Leave some out"
        )
    if not any(part.height for part in parts):
        file.problems.append("it needs player_id, and a column of numbers, of yes and no, or of categories")
    file.refuse_if_wrong()
    return OwnControlsSchema.conform(pl.concat(parts))
