"""What the UI shows of an asset and of each materialisation."""

import math
from typing import Any, Self

import dagster as dg
import polars as pl

from fairvalue_assets.contract import Table
from fairvalue_assets.league_names import in_words
from fairvalue_assets.orchestration.links import link_to
from fairvalue_assets.orchestration.objects import TABLE
from fairvalue_assets.orchestration.records import LINEAGE, Ledger, Numbers, Output, Record

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 12, 14


class OutputPreview(Output):
    """An output with what the UI shows of it, so that reuse opens no table."""

    rows: int | None = None
    columns: dict[str, str] = {}  # noqa: RUF012
    preview: list[dict[str, Any]] = []  # noqa: RUF012
    png: str | None = None

    @classmethod
    def of(cls, table: pl.DataFrame, chosen: pl.DataFrame | None = None, **facts: Any) -> Self:
        """`chosen` is the part of the table to preview."""
        plain = (table if chosen is None else chosen).drop(pl.selectors.binary(), pl.selectors.nested())
        corner = plain[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS]
        return cls(
            rows=table.height,
            columns={name: str(dtype) for name, dtype in table.schema.items()},
            preview=[{name: _cell(name, cell) for name, cell in row.items()} for row in corner.to_dicts()],
            **facts,
        )


def _cell(column: str, value: Any) -> str | None:
    return None if value is None else str(in_words(column, _rounded(value)))


def _rounded(value: Any) -> Any:
    """To four decimals; but euros need none, and a tiny p-value is not zero."""
    if not isinstance(value, float):
        return value
    return float(f"{value:z.2g}") if abs(value) < 0.001 else round(value, 4 if abs(value) < 1000 else 0)


def plain_numbers(numbers: Numbers) -> Numbers:
    """Drop what is missing: neither JSON nor the UI's plots take it."""
    return {
        name: value
        for name, value in numbers.items()
        if value is not None and not (isinstance(value, float) and not math.isfinite(value))
    }


def column_schema(contract: type[Table] | None, found: dict[str, str] | None = None) -> dict[str, Any]:
    """The contract's columns; after a run, those that the table really has, if they are others."""
    described = {entry["column"]: entry for entry in contract.dictionary()} if contract else {}
    promised = {name: entry["type"] for name, entry in described.items()}
    listed = [
        dg.TableColumn(name, kind, described.get(name, {}).get("description"))
        for name, kind in (found or promised).items()
    ]
    return {"dagster/column_schema": dg.TableSchema(listed)} if listed and found != promised else {}


def materialisation(
    record: Record,
    shown: OutputPreview,
    ledger: Ledger,
    contract: type[Table] | None,
    remarks: dict[str, Any],
) -> dict[str, Any]:
    links = ("csv", "parquet") if record.suffix == TABLE else (record.suffix.rpartition(".")[2],)
    entries = {
        "data": "SIMULATED: not a finding" if record.simulated else None,
        **{name: _rounded(value) for name, value in record.numbers.items()},
        "plot (click to open)": shown.png
        and dg.MetadataValue.md(f"![{record.asset}](data:image/png;base64,{shown.png})"),
        **{
            "open" if kind == "html" else f"download {kind}": dg.MetadataValue.url(
                link_to(record.asset, record.version, record.suffix, kind)
            )
            for kind in links
        },
        "preview": _preview(shown),
        "preview shows": _extent(shown),
        **remarks,
        "dagster/row_count": shown.rows,
        **column_schema(contract, shown.columns),
        "path": dg.MetadataValue.path(ledger.path(record)),
        "release": record.choices.get("release"),
        "reused": record.reused,
        LINEAGE: dg.MetadataValue.json(record.model_dump(mode="json", exclude={"event", "time"})),
    }
    return {name: value for name, value in entries.items() if value is not None}


def _preview(shown: OutputPreview) -> dg.MetadataValue | None:
    if not shown.preview:
        return None
    columns = dg.TableSchema([dg.TableColumn(name) for name in shown.preview[0]])
    return dg.MetadataValue.table([dg.TableRecord(row) for row in shown.preview], schema=columns)


def _extent(shown: OutputPreview) -> str | None:
    if not shown.preview:
        return None
    rows, columns = len(shown.preview), len(shown.preview[0])
    return f"{rows} of {shown.rows:,} rows, {columns} of {len(shown.columns)} columns"
