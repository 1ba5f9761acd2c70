"""The base of every table's Pandera contract: its check, catalogue entry and dictionary page."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import pandera.polars as pa
import polars as pl
from pandera.errors import SchemaError

from fairvalue_assets.errors import UserError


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
        return list(cls.to_schema().unique or [])

    @classmethod
    def dtypes(cls) -> dict[str, pl.DataType]:
        """The columns that have a fixed name, in order."""
        return {name: spec.dtype.type for name, spec in cls.to_schema().columns.items() if not spec.regex}

    @classmethod
    def dictionary(cls) -> list[dict[str, str]]:
        """Each column's name, type and meaning."""
        return [
            {
                "column": (spec.title or "feature=category") if spec.regex else name,
                "type": str(spec.dtype),
                "description": spec.description,
            }
            for name, spec in cls.to_schema().columns.items()
        ]

    @classmethod
    def with_columns(cls, columns: Mapping[str, type]) -> type[Self]:
        """This contract with a user's further columns, which may have any name, and missing values."""
        kinds = {f"column_{place}": kind for place, kind in enumerate(columns.values())}
        named = {
            field: optional("The user's.", alias=name) for field, name in zip(kinds, columns, strict=True)
        }
        return type(cls.__name__, (cls,), {**named, "__annotations__": kinds, "__module__": __name__})

    @classmethod
    def no_rows(cls) -> pl.DataFrame:
        return pl.DataFrame(schema=cls.dtypes())

    @classmethod
    def of(cls, rows: Iterable[Mapping[str, Any]]) -> pl.DataFrame:
        """This table's columns of each row; one that a row lacks is missing."""
        dtypes = cls.dtypes()
        return pl.DataFrame([{name: row.get(name) for name in dtypes} for row in rows], schema=dtypes)

    @classmethod
    def conform(cls, table: pl.DataFrame) -> pl.DataFrame:
        """Validate, then put columns and rows in the one order that is hashed and stored."""
        if not isinstance(table, pl.DataFrame):
            raise TypeError("Collect the table first: Pandera skips value checks on a LazyFrame.")
        named = {name: dtype for name, dtype in cls.dtypes().items() if name in table}
        try:
            # Pandera's own coercion takes time as the square of the number of columns.
            cast = table.with_columns(table[name].cast(dtype) for name, dtype in named.items())
            valid: pl.DataFrame = cls.validate(cast)
        except (SchemaError, pl.exceptions.PolarsError) as error:
            raise ContractError(f"The table breaks {cls.__name__}: {error}") from None
        ordered = valid.select(*named, *(name for name in valid.columns if name not in named))
        return ordered.sort(cls.key() or ordered.columns, nulls_last=True)


class SettingsSchema(Table):
    setting: str = column("The setting's name.")
    value: str = column("Its value, as JSON.")

    class Config:
        unique = ("setting",)
