"""The guard: what no model may be shown.

Every feature contract is a strict allow-list, which stops a renamed column too. The names here only let
the refusal say why.
"""

import re
from collections.abc import Container, Iterable
from typing import Any

import polars as pl
from pandera.errors import SchemaError, SchemaErrorReason, SchemaErrors

from fairvalue_assets.contract import ContractError, Table

_DEMOGRAPHIC = re.compile(
    r"citizen|nationalit|(^|_|inter)nation|passport|country|confederation|uefa|group"
    r"|birth(place)?_(city|country|place)|birthplace|city_of"
    r"|(^|_)name$|agent|(^|_)caps$|foreigner|ethnic|(^|_)race$|religio|language",
    re.IGNORECASE,
)
_OWN_PRICE = re.compile(r"market_value|valuation|highest_|peak_value|(^|_)fee($|_)", re.IGNORECASE)


def reason_to_refuse(name: str) -> str | None:
    if _DEMOGRAPHIC.search(name):
        return (
            f"`{name}` is demographic. Models are blind to who a player is and where he is from, "
            "so that the audit can compare groups; such columns belong in audit_groups."
        )
    if _OWN_PRICE.search(name):
        return f"`{name}` is a valuation or fee of the player's own: the answer under another name."
    return None


def demographic_columns(contract: type[Table]) -> list[str]:
    """Return those of a table's columns that say who a player is, or where he is from."""
    names = list(contract.dtypes())
    if "player_id" not in names and "name" in names:  # a club's or a competition's
        names.remove("name")
    return [name for name in names if _DEMOGRAPHIC.search(name)]


def refuse_forbidden(names: Iterable[str], earlier_values: Container[str] = ()) -> None:
    """Raise if a name is demographic, or is a price of the player's that is not among `earlier_values`."""
    for name in names:
        if name in earlier_values and not _DEMOGRAPHIC.search(name):
            continue
        if reason := reason_to_refuse(name):
            raise ContractError(reason)


class FeatureTable(Table):
    """A table that models read. Adding a forbidden column to its contract does not let it in."""

    @classmethod
    def features(cls) -> list[str]:
        return [name for name in cls.dtypes() if name != "player_id"]

    @classmethod
    def earlier_values(cls) -> list[str]:
        """Return the features made from a player's own earlier valuations. Only the tracker has any."""
        return []

    @classmethod
    def validate(cls, check_obj: Any, *args: Any, **options: Any) -> Any:
        """Return the frame if no column is forbidden and it keeps the contract. Errors are Pandera's."""
        if isinstance(check_obj, pl.DataFrame | pl.LazyFrame):  # a pandas frame comes back here as Polars
            try:
                refuse_forbidden(check_obj.collect_schema().names(), cls.earlier_values())
            except ContractError as refusal:
                raise _as_pandera_error(cls, check_obj, str(refusal), lazy=options.get("lazy")) from None
        return super().validate(check_obj, *args, **options)


def _as_pandera_error(contract: type[Table], table: Any, reason: str, *, lazy: bool | None) -> Exception:
    schema = contract.to_schema()
    code = SchemaErrorReason.COLUMN_NOT_IN_SCHEMA
    error = SchemaError(schema, table, reason, failure_cases=reason, check="guard", reason_code=code)
    return SchemaErrors(schema, [error], table) if lazy else error
