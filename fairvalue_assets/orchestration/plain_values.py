"""What a plain Dagster asset is given, and how what it returns is stored."""

import json
from collections.abc import Sequence
from typing import Any, get_args, get_origin

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.orchestration.metadata import OutputPreview
from fairvalue_assets.orchestration.objects import TABLE, Objects
from fairvalue_assets.orchestration.records import Record
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.pandas_frames import as_annotated, as_polars, is_pandas


def load_one(run: Run, record: Record, annotation: Any) -> Any:
    """Return a table as the annotated kind of frame, and a document as text or as its JSON value."""
    if record.suffix == TABLE:
        return as_annotated(run.ledger.table(record), annotation)
    stored = run.ledger.home.objects.read(record.version, record.suffix)
    return json.loads(stored) if record.suffix == ".json" else stored.decode()


def load_several(run: Run, records: Sequence[Record], annotation: Any) -> Any:
    """Return tables stacked in one frame. Documents, and any input annotated as a dict, come by partition."""
    if dict in (annotation, get_origin(annotation)) or any(record.suffix != TABLE for record in records):
        _, kind = get_args(annotation) or (str, Any)
        return {record.partition_key: load_one(run, record, kind) for record in records}
    return as_annotated(run.stacked(records), annotation)


def store(value: Any, objects: Objects) -> OutputPreview:
    """Store it as Parquet or JSON, so that loading it runs no code."""
    if isinstance(value, pl.DataFrame | pl.LazyFrame) or is_pandas(type(value)):
        table = as_polars(value)
        by_player = "player_id" in table and table["player_id"].is_unique().all()
        key_columns = ["player_id"] if by_player else []
        return OutputPreview.of(table, version=objects.put_table(table), key_columns=key_columns)
    try:
        return OutputPreview(version=objects.put_document(json.dumps(value), ".json"), suffix=".json")
    except TypeError as error:
        raise UserError(
            f"The home stores frames, and values that JSON can hold ({error}). "
            "Give this asset another `io_manager_key`."
        ) from None
