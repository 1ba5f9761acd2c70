"""A file of profiles, scored row by row."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from pydantic import ValidationError

from fairvalue_assets.errors import UserError
from fairvalue_assets.features.guard import reason_to_refuse
from fairvalue_assets.features.schemas import PlayerFeaturesSchema
from fairvalue_assets.formatting import close_names
from fairvalue_assets.serving.batch import score
from fairvalue_assets.serving.profiles import (
    PUBLISHED,
    REQUIRED,
    TOTALS,
    Inputs,
    Profile,
    first_error,
    why_unknown,
)
from fairvalue_assets.serving.served_snapshot import ServedSnapshot
from fairvalue_assets.sources.cells import ROW
from fairvalue_assets.sources.reader import named_columns, read_every_row

log = logging.getLogger("fairvalue")
_LABEL = re.compile(r"label|player|(player_)?id|(\w+_)?name")  # returned as it is; no model sees it
_DTYPES = {name: PlayerFeaturesSchema.dtypes().get(name, pl.Int64()) for name in [*PUBLISHED, *TOTALS]}
_MISSPELT = 0.75  # how like an input's name a column's must be to have meant it
_AT_ONCE = 10_000  # rows that are held as Python objects


def predict_file(served: ServedSnapshot, path: Path, model: str | None) -> pl.DataFrame:
    """Return one row for each of the file's, in order, with its estimate or its `problem`."""
    estimator = served.estimator(model, "typed profiles")
    dtypes = _columns(path)
    labels = [name for name in dtypes if name not in _DTYPES]
    table, unreadable = read_every_row(path, dtypes)
    if table.is_empty():
        raise UserError(f"{path.name} has a header and no profiles.")
    problems = dict(unreadable)  # by row
    parts = []
    for part in table.drop(labels).iter_slices(_AT_ONCE):
        valid = dict(_valid_profiles(part, problems))
        scored = score(estimator, list(valid.values())).drop("filled")
        parts.append(scored.with_columns(row=pl.Series(list(valid), dtype=pl.Int64)))
    refused = pl.DataFrame(list(problems.items()), {"row": pl.Int64, "problem": pl.String}, orient="row")
    return (
        table.select(pl.col(ROW).cast(pl.Int64).alias("row"), *labels)
        .join(pl.concat([*parts, refused], how="diagonal"), on="row", maintain_order="left")
        .with_columns(
            **{name: pl.lit(getattr(served.origin, name)) for name in ("snapshot", "simulated", "use")}
        )
    )


def _columns(path: Path) -> dict[str, pl.DataType]:
    """Return the types of the file's inputs and labels. What only looks like an input is refused."""
    dtypes = {}
    for name in named_columns(path, REQUIRED):
        if name in _DTYPES or _LABEL.fullmatch(name):
            dtypes[name] = _DTYPES.get(name, pl.String())
        elif reason_to_refuse(name) or close_names(name, _DTYPES, cutoff=_MISSPELT):
            raise UserError(f"{path.name}: {why_unknown(name, _DTYPES)}")
        else:
            log.warning("%s: column %s is no input, and is not read.", path.name, name)
    return dtypes


def _valid_profiles(rows: pl.DataFrame, problems: dict[int, str]) -> Iterator[tuple[int, Inputs]]:
    """Yield each valid profile with its row, and add the others to `problems`. Empty cells are left out."""
    for cells in rows.iter_rows(named=True):
        if (row := cells.pop(ROW)) not in problems:
            try:
                given = {name: value for name, value in cells.items() if value is not None}
                yield row, Profile.model_validate(given).given()
            except ValidationError as error:
                problems[row] = first_error(error)
