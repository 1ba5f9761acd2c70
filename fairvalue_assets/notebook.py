"""Stored results, from Python."""

import warnings
from datetime import date
from pathlib import Path

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.lookup import find_record, spell_settings
from fairvalue_assets.lineage.staleness import Staleness
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.store.home import Home
from fairvalue_assets.store.objects import TABLE
from fairvalue_assets.store.records import Ledger


def load(
    asset: str, snapshot: date | str | None = None, *, run: str | None = None, home: Path | str | None = None
) -> pl.DataFrame:
    """An asset's latest table, or one run's. Warns if it is stale, simulated or from a `--set` run."""
    ledger = Ledger(Home.open(Path(home) if home else None))
    record = find_record(ledger, asset, date.fromisoformat(str(snapshot)[:10]) if snapshot else None, run)
    if record.suffix != TABLE:
        raise UserError(f"{asset} is a document, not a table: open {ledger.path(record)}.")
    if record.simulated:
        warnings.warn(f"{asset} was built on simulated data.", stacklevel=2)
    if not run and record.overrides:
        given = spell_settings({name: record.choices[name] for name in record.overrides})
        warnings.warn(f"{asset} is from a run with {given}, not the home's own settings.", stacklevel=2)
    if not run and (reason := Staleness(ledger).reason(record)):
        warnings.warn(f"{asset} is stale: {reason}.", stacklevel=2)
    return ledger.table(record)


def load_model(
    model: str, snapshot: date | str | None = None, *, run: str | None = None, home: Path | str | None = None
) -> ServedModel:
    """A served model from the registry. `fairvalue history served_models` lists the runs."""
    registry = load("served_models", snapshot, run=run, home=home)
    if model not in registry["model"]:
        raise UserError(f"That version has no model {model!r}, only {', '.join(registry['model'])}.")
    return ServedModel.load(registry.row(by_predicate=pl.col("model") == model, named=True))
