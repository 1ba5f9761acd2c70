"""The base of every table's Pandera contract: its check, catalogue entry and dictionary page."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import pandera.polars as pa
import polars as pl
from pandera.errors import SchemaError, SchemaErrors

from fairvalue_assets.errors import UserError
from fairvalue_assets.pandas_frames import Frame, as_polars, is_pandas


class ContractError(UserError):
    """A table broke its contract, and was not written."""


def column(description: str, **checks: Any) -> Any:
    """A described column; `checks` are those of `pandera.Field`."""
    return pa.Field(description=description, coerce=checks.get("regex", False), **checks)


def optional(description: str, **checks: Any) -> Any:
    """A column that may have missing values."""
    return column(description, nullable=True, **checks)


class Table(pa.DataFrameModel):
    """Subclasses list their columns, and name their key in `Config.unique`."""

    class Config:
        strict = True

    @classmethod
    def key(cls) -> list[str]:
        """Return the columns that identify a row."""
        unique = cls.to_schema().unique or []
        return [unique] if isinstance(unique, str) else list(unique)

    @classmethod
    def dtypes(cls) -> dict[str, pl.DataType]:
        """Return the type of each column that has a fixed name, in order."""
        fixed = {name: spec for name, spec in cls.to_schema().columns.items() if not spec.regex}
        return {name: spec.dtype.type if spec.dtype else pl.Unknown() for name, spec in fixed.items()}

    @classmethod
    def dictionary(cls) -> list[dict[str, str]]:
        """Each column's name, type and meaning."""
        return [
            {
                "column": (spec.title or "feature=category") if spec.regex else name,
                "type": str(spec.dtype),
                "description": spec.description or "",
            }
            for name, spec in cls.to_schema().columns.items()
        ]

    @classmethod
    def no_rows(cls) -> pl.DataFrame:
        return pl.DataFrame(schema=cls.dtypes())

    @classmethod
    def of(cls, rows: Iterable[Mapping[str, Any]]) -> pl.DataFrame:
        """This table's columns of each row; one that a row lacks is missing."""
        dtypes = cls.dtypes()
        return pl.DataFrame([{name: row.get(name) for name in dtypes} for row in rows], schema=dtypes)

    @classmethod
    def validate(cls, check_obj: Any, *args: Any, **options: Any) -> Any:
        """Return the frame if it keeps the contract: Pandera's `validate`, for pandas as well as Polars."""
        if not is_pandas(type(check_obj)):
            return super().validate(check_obj, *args, **options)
        cls.validate(cls._from_pandas(check_obj), *args, **options)
        return check_obj

    @classmethod
    def conform(cls, table: Frame) -> pl.DataFrame:
        """Return the validated table in Polars, its columns and rows in the one order that is stored."""
        if isinstance(table, pl.LazyFrame):
            raise TypeError("Collect the table first: Pandera skips value checks on a LazyFrame.")
        try:
            valid = cls._cast_and_validate(table)
        except (SchemaError, SchemaErrors, pl.exceptions.PolarsError) as error:
            raise ContractError(f"The table breaks {cls.__name__}: {error}") from None
        named = [name for name in cls.dtypes() if name in valid]
        ordered = valid.select(*named, *(name for name in valid.columns if name not in named))
        return ordered.sort(cls.key() or ordered.columns, nulls_last=True)

    @classmethod
    def _cast_and_validate(cls, frame: Frame) -> pl.DataFrame:
        table = as_polars(frame)
        # Pandera's own coercion takes time as the square of the number of columns.
        cast = [table[name].cast(dtype) for name, dtype in cls.dtypes().items() if name in table]
        return cls.validate(table.with_columns(cast))

    @classmethod
    def _from_pandas(cls, frame: Frame) -> pl.DataFrame:
        """Return the frame in Polars, with those of the contract's types restored that pandas lacks."""
        table, specs = as_polars(frame), cls.to_schema().columns
        return table.with_columns(
            table[name].cast(dtype)
            for name, dtype in cls.dtypes().items()
            if name in table and _stands_for(table[name], dtype, nullable=specs[name].nullable)
        )


def _stands_for(values: pl.Series, dtype: pl.DataType, *, nullable: bool) -> bool:
    """Return whether a column that came from pandas is pandas' way of holding that Polars type."""
    if values.null_count() == len(values):
        return True
    if dtype == pl.String:
        return values.dtype in (pl.Categorical, pl.Enum)
    if dtype == pl.Date and values.dtype == pl.Datetime:
        return (values == values.dt.truncate("1d")).all()
    if dtype.is_integer() and values.dtype.is_float():  # one missing value turns pandas' integers to floats
        return (nullable or values.has_nulls()) and (values % 1 == 0).all()
    return False


class _UsersTable(Table):
    """A user's own Pandera model, for pandas or Polars, behind the methods that our assets call."""

    _model: ClassVar[Any]

    @classmethod
    def to_schema(cls) -> Any:
        return cls._model.to_schema()

    @classmethod
    def key(cls) -> list[str]:
        columns = cls.to_schema().columns
        unique = [name for name, spec in columns.items() if spec.unique and spec.required and not spec.regex]
        return super().key() or unique[:1]

    @classmethod
    def _cast_and_validate(cls, frame: Frame) -> pl.DataFrame:
        if issubclass(cls._model, pa.DataFrameModel):
            return cls._model.validate(as_polars(frame))
        return as_polars(cls._model.validate(frame.to_pandas() if isinstance(frame, pl.DataFrame) else frame))


def as_contract(model: type) -> type[Table]:
    """Return any Pandera `DataFrameModel` as a `Table`."""
    if not hasattr(model, "to_schema"):
        raise UserError(f"An asset's contract is a subclass of Pandera's DataFrameModel, not {model!r}.")
    if issubclass(model, Table):
        return model
    return type(model.__name__, (_UsersTable,), {"_model": model, "__module__": model.__module__})


class SettingsSchema(Table):
    setting: str = column("The setting's name.")
    value: str = column("Its value, as JSON.")

    class Config:
        unique = ("setting",)
