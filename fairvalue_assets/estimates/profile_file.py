"""A file of profiles, scored row by row."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl
from pydantic import ValidationError

from fairvalue_assets.errors import UserError
from fairvalue_assets.estimates.batch import score
from fairvalue_assets.estimates.profiles import REQUIRED, TOTALS, Inputs, Profile, first_error, why_unknown
from fairvalue_assets.estimates.served_snapshot import ServedSnapshot
from fairvalue_assets.features.schemas import PlayerFeaturesSchema
from fairvalue_assets.sources.cells import ROW
from fairvalue_assets.sources.reader import named_columns, read_every_row

LABELS = ("label", "name", "player", "player_id", "id")  # returned as they are; no model sees them
_KINDS = (
    PlayerFeaturesSchema.dtypes() | dict.fromkeys(TOTALS, pl.Int64()) | dict.fromkeys(LABELS, pl.String())
)
_AT_ONCE = 10_000  # rows that are held as Python objects


def predict_file(served: ServedSnapshot, path: Path, model: str | None) -> pl.DataFrame:
    """One row for each of the file's, in order, with its estimate or its `problem`."""
    estimator, names = served.estimator(model, "typed profiles"), named_columns(path, REQUIRED)
    for name in names:
        if name not in _KINDS:
            raise UserError(f"{path.name}: {why_unknown(name, _KINDS)}")
    table, unreadable = read_every_row(path, {name: _KINDS[name] for name in names})
    if table.is_empty():
        raise UserError(f"{path.name} has a header and no profiles.")
    problems, parts = dict(unreadable), []
    for part in table.drop(LABELS, strict=False).iter_slices(_AT_ONCE):
        valid = dict(_profiles(part, problems))
        parts.append(
            score(estimator, list(valid.values())).with_columns(row=pl.Series(list(valid), dtype=pl.Int64))
        )
    refused = pl.DataFrame(list(problems.items()), {"row": pl.Int64, "problem": pl.String}, orient="row")
    return (
        table.select(pl.col(ROW).cast(pl.Int64).alias("row"), *(name for name in LABELS if name in names))
        .join(pl.concat([*parts, refused], how="diagonal"), on="row", maintain_order="left")
        .with_columns(
            **{name: pl.lit(getattr(served.origin, name)) for name in ("snapshot", "simulated", "use")}
        )
    )


def _profiles(rows: pl.DataFrame, problems: dict[int, str]) -> Iterator[tuple[int, Inputs]]:
    """The valid ones by row; the others join `problems`. An empty cell is an input that was left out."""
    for cells in rows.iter_rows(named=True):
        if (row := cells.pop(ROW)) not in problems:
            try:
                given = {name: value for name, value in cells.items() if value is not None}
                yield row, Profile.model_validate(given).given()
            except ValidationError as error:
                problems[row] = first_error(error)
