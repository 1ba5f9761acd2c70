"""Reading a user's file of controls: what the audit holds equal, and no model sees."""

import logging
from pathlib import Path

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.fairness.schemas import RESERVED_BLOCKS, OwnControlsSchema
from fairvalue_assets.sources.player_file import PlayerFile, plain_name

log = logging.getLogger("fairvalue")
MOST_CATEGORIES, MOST_REGRESSION_COLUMNS = 100, 500


def read_controls(path: Path) -> pl.DataFrame:
    """Return the file as rows of `own_controls`, one for each cell that is not missing."""
    file = PlayerFile(path)
    block = plain_name(path.name.partition(".")[0])
    if not block or block in RESERVED_BLOCKS:
        file.problems.append(f"a block is named after its file, and cannot be called `{block}`. Rename it")
    controls = {}
    for name, heading in file.plain_names(file.further_columns()).items():
        if not file.cells(heading).count():
            log.warning("%s: column %s is empty, and is passed over.", file.name, heading)
        elif name in ("player_id", "observed_on"):
            file.problems.append(f"column {heading}: write its heading as {name}")
        else:
            controls[name] = file.numbers(heading) if file.holds_numbers(heading) else file.labels(heading)
    file.problems += _problems_of_size(controls)
    wide = file.table(controls, observed_on=file.observed_on())
    cells = pl.concat([_filled_cells(wide, name) for name in controls])
    players, with_entry = wide["player_id"].n_unique(), cells["player_id"].n_unique()
    if with_entry < players:
        log.warning("%s", f"{file.name}: {players - with_entry:,} of its {players:,} players have no entry.")
    return OwnControlsSchema.conform(cells.with_columns(block=pl.lit(block)))


def _problems_of_size(controls: dict[str, pl.Series]) -> list[str]:
    if not controls:
        return ["it needs player_id, and a column of numbers, of yes and no, or of categories"]
    problems, regression_columns = [], 0
    for name, values in controls.items():
        width = values.drop_nulls().n_unique() if values.dtype == pl.String else 1
        if width > MOST_CATEGORIES:
            problems.append(
                f"column {name}: it has {width:,} categories, and a control may have {MOST_CATEGORIES}. "
                "Merge the rare ones, or leave it out"
            )
        else:
            regression_columns += width
    if regression_columns > MOST_REGRESSION_COLUMNS:
        problems.append(
            f"its numbers and categories make {regression_columns:,} columns of a regression, "
            f"and a file may make {MOST_REGRESSION_COLUMNS}. Leave some out"
        )
    return problems


def _filled_cells(wide: pl.DataFrame, name: str) -> pl.DataFrame:
    filled = wide.filter(wide[name].is_not_null())
    cells = filled.select("player_id", "observed_on", control=pl.lit(name))
    if filled[name].dtype == pl.String:
        return cells.with_columns(number=pl.lit(None, pl.Float64), category=filled[name])
    return cells.with_columns(number=filled[name], category=pl.lit(None, pl.String))


def read_all_controls(*paths: Path) -> pl.DataFrame:
    """Return several files as rows of `own_controls`, each a block."""
    tables = [read_controls(path) for path in dict.fromkeys(paths)]
    blocks = pl.Series([table["block"][0] for table in tables])
    if (repeated := blocks.filter(blocks.is_duplicated())).len():
        raise UserError(f"Two files of controls are both the block {repeated[0]}. Rename one.")
    return OwnControlsSchema.conform(pl.concat(tables))
