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
from fairvalue_assets.terminal import as_lines

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 12, 14
_OPENS_AT_A_CLICK = 1000  # characters of Markdown
_SHORT_TEXT = 30  # characters, which fit on one line of the UI's table


class OutputPreview(Output):
    """An output with what the UI shows of it, so that reuse opens no table."""

    rows: int | None = None
    columns: dict[str, str] = {}  # noqa: RUF012
    preview: list[dict[str, Any]] = []  # noqa: RUF012
    png: str | None = None

    @classmethod
    def of(cls, table: pl.DataFrame, chosen: pl.DataFrame | None = None, **facts: Any) -> Self:
        """Return the preview of a table, or of its part `chosen`. `facts` are the other fields."""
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
    """Return a float to four decimals, and any other value as it is."""
    if not isinstance(value, float):
        return value
    if abs(value) < 0.001:  # a tiny p-value is not zero
        return float(f"{value:z.2g}")
    return round(value, 4 if abs(value) < 1000 else 0)  # euros need no decimals


def plain_numbers(numbers: Numbers) -> Numbers:
    """Return them without those that are missing or not finite, which JSON and the UI's plots refuse."""
    return {
        name: value
        for name, value in numbers.items()
        if value is not None and not (isinstance(value, float) and not math.isfinite(value))
    }


def column_schema(contract: type[Table] | None, found: dict[str, str] | None = None) -> dict[str, Any]:
    """Return the metadata that lists a table's columns: the contract's, or else those `found` in a run.

    It is empty if the run found just what the contract promised, which the UI shows already.
    """
    described = {entry["column"]: entry for entry in contract.dictionary()} if contract else {}
    promised = {name: entry["type"] for name, entry in described.items()}
    listed = [
        dg.TableColumn(name, kind, described.get(name, {}).get("description"))
        for name, kind in (found or promised).items()
    ]
    return {"dagster/column_schema": dg.TableSchema(listed)} if listed and found != promised else {}


def materialisation(
    record: Record,
    output: OutputPreview,
    ledger: Ledger,
    contract: type[Table] | None,
    remarks: dict[str, Any],
) -> dict[str, Any]:
    """Return the metadata of one materialisation, in the order that the UI shows it."""
    entries = {
        "data": "SIMULATED: not a finding" if record.simulated else None,
        **{name: _rounded(value) for name, value in record.numbers.items()},
        "plot (click to open)": _plot(record.asset, output.png),
        **_links(record),
        **_preview(output),
        "preview shows": _extent(output),
        **remarks,
        "dagster/row_count": output.rows,
        **column_schema(contract, output.columns),
        "path in the home": dg.MetadataValue.path(ledger.path(record).relative_to(ledger.home.folder)),
        "release": record.choices.get("release"),
        "reused": record.reused,
        LINEAGE: dg.MetadataValue.json(record.model_dump(mode="json", exclude={"event", "time"})),
    }
    return {name: value for name, value in entries.items() if value is not None}


def _plot(asset: str, png: str | None) -> dg.MetadataValue | None:
    return dg.MetadataValue.md(f"![{asset}](data:image/png;base64,{png})") if png else None


def _links(record: Record) -> dict[str, dg.MetadataValue]:
    """Return, by their labels, a link for each format that the output can be had in."""
    kinds = ["csv", "parquet"] if record.suffix == TABLE else [record.suffix.rpartition(".")[2]]
    links: dict[str, dg.MetadataValue] = {}
    for kind in kinds:
        label = "open" if kind == "html" else f"download {kind}"
        links[label] = dg.MetadataValue.url(link_to(record.asset, record.version, record.suffix, kind))
    return links


def _preview(output: OutputPreview) -> dict[str, dg.MetadataValue]:
    """Return the preview by its label. In line, it would push an asset's sentences off the page."""
    if not output.preview:
        return {}
    names = list(output.preview[0])
    if any(isinstance(value, str) and len(value) > _SHORT_TEXT for value in output.numbers.values()):
        rows = [names, *([cell or "" for cell in row.values()] for row in output.preview)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)) for row in rows]
        return {"preview (click to open)": verbatim(*lines)}
    columns = dg.TableSchema([dg.TableColumn(name) for name in names])
    return {
        "preview": dg.MetadataValue.table([dg.TableRecord(row) for row in output.preview], schema=columns)
    }


def verbatim(*lines: str) -> dg.MetadataValue:
    """Return the lines as an indented block of Markdown, in which names from users' files stay text.

    It opens at a click. The UI would show a shorter one in line, where it would widen every other entry.
    """
    return dg.MetadataValue.md(as_lines(*(f"    {line}" for line in lines)).ljust(_OPENS_AT_A_CLICK))


def _extent(output: OutputPreview) -> str | None:
    if not output.preview:
        return None
    rows, columns = len(output.preview), len(output.preview[0])
    return f"{rows} of {output.rows:,} rows, {columns} of {len(output.columns)} columns"
