"""pandas frames in and out. We work in Polars, and import pandas only for someone who uses it."""

from typing import TYPE_CHECKING, Any, TypeAlias, get_origin

import polars as pl

from fairvalue_assets.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

Frame: TypeAlias = "pl.DataFrame | pd.DataFrame"


def is_pandas(annotation: Any) -> bool:
    """Return whether a type is pandas' frame, or one built on it, as Pandera's `DataFrame[Schema]` is."""
    bases = getattr(get_origin(annotation) or annotation, "__mro__", ())
    return any(base.__name__ == "DataFrame" and base.__module__.startswith("pandas") for base in bases)


def as_annotated(table: pl.DataFrame, annotation: Any) -> Any:
    """Return the table as a pandas frame if the annotation asks for one, and otherwise as it is."""
    return table.to_pandas() if is_pandas(annotation) else table


def as_polars(frame: Any) -> pl.DataFrame:
    """Return a Polars frame of either kind. pandas' NaN is missing, and an index of labels is a column."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    if not is_pandas(type(frame)):
        raise UserError(f"Give a Polars or pandas frame, not {type(frame).__name__}.")
    index = frame.index
    only_numbers_rows = index.names == [None] and (index.dtype.kind in "iu" or index.empty)
    if not only_numbers_rows and not set(index.names) <= set(frame.columns):
        frame = frame.reset_index()
    if frame.columns.has_duplicates:
        raise UserError(f"The frame has two columns named {frame.columns[frame.columns.duplicated()][0]}.")
    return pl.DataFrame([_as_series(column).alias(str(name)) for name, column in frame.items()])


def _as_series(column: "pd.Series") -> pl.Series:
    import pyarrow

    try:
        return pl.Series(pyarrow.array(column, from_pandas=True))
    except pyarrow.ArrowException:  # objects of mixed types, which only text can hold
        return pl.Series(pyarrow.array(column.astype("string"), from_pandas=True))
