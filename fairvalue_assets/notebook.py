"""Stored results, from Python."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.estimates.answers import Player, Value
from fairvalue_assets.estimates.history import moments_of
from fairvalue_assets.estimates.profile_file import predict_file
from fairvalue_assets.estimates.profiles import parse_changes
from fairvalue_assets.estimates.served_snapshot import ServedSnapshot
from fairvalue_assets.estimates.served_tables import ServedTables
from fairvalue_assets.estimates.squads import choose
from fairvalue_assets.lineage.experiments import open_ledger
from fairvalue_assets.lineage.lookup import find_record, spell_settings
from fairvalue_assets.lineage.staleness import Staleness
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.store.home import Home
from fairvalue_assets.store.objects import TABLE
from fairvalue_assets.store.records import Ledger, Record

Day = date | str | None
Folder = Path | str | None


def load(
    asset: str,
    snapshot: Day = None,
    *,
    run: str | None = None,
    experiment: str | None = None,
    home: Folder = None,
) -> pl.DataFrame:
    """An asset's latest table, or one run's. Warns if it is stale, simulated or from a `--set` run."""
    ledger, record = _find(asset, snapshot, run, experiment, home)
    if record.suffix != TABLE:
        raise UserError(f"{asset} is a document, not a table: open {ledger.path(record)}.")
    return ledger.table(record)


def load_model(
    model: str,
    snapshot: Day = None,
    *,
    run: str | None = None,
    experiment: str | None = None,
    home: Folder = None,
) -> ServedModel:
    """A served model from the registry. `fairvalue history served_models` lists the runs."""
    registry = load("served_models", snapshot, run=run, experiment=experiment, home=home)
    if model not in registry["model"]:
        raise UserError(f"That version has no model {model!r}, only {', '.join(registry['model'])}.")
    return ServedModel.load(registry.row(by_predicate=pl.col("model") == model, named=True))


def player(
    name: str | int,
    snapshot: Day = None,
    *,
    model: str | None = None,
    experiment: str | None = None,
    home: Folder = None,
    **what_if: Value,
) -> Player:
    """What `fairvalue player` shows. Further keywords are inputs to change, as in `goals=30`."""
    served = ServedSnapshot(ServedTables(*_find("served_models", snapshot, None, experiment, home)))
    return served.player(served.directory.identify(str(name))[0], model, parse_changes(what_if))


def players(
    club: str | int | None = None,
    league: str | None = None,
    *,
    movers: bool = False,
    snapshot: Day = None,
    experiment: str | None = None,
    home: Folder = None,
) -> pl.DataFrame:
    """As `fairvalue players`, and all of them."""
    served = ServedSnapshot(ServedTables(*_find("served_models", snapshot, None, experiment, home)))
    return served.marked(choose(served.directory, None if club is None else str(club), league, movers=movers))


def player_history(
    name: str | int, snapshot: Day = None, *, experiment: str | None = None, home: Folder = None
) -> pl.DataFrame:
    """As `fairvalue player --history`."""
    served = ServedSnapshot(ServedTables(*_find("served_models", snapshot, None, experiment, home)))
    player_id, _ = served.directory.identify(str(name))
    if note := served.history(player_id).note:
        warnings.warn(note, stacklevel=2)
    return served.marked(moments_of(served.directory, player_id))


def predict(
    profiles: Any,
    snapshot: Day = None,
    *,
    model: str | None = None,
    experiment: str | None = None,
    home: Folder = None,
) -> pl.DataFrame:
    """As `fairvalue predict`, for a path or a Polars or pandas frame. Warns if a row has a `problem`."""
    served = ServedSnapshot(ServedTables(*_find("served_models", snapshot, None, experiment, home)))
    with _as_file(profiles, "profiles") as path:
        if path is None:
            raise UserError("Give the profiles as a frame, or as a file's path.")
        table = predict_file(served, path, model)
    if refused := table["problem"].count():
        warnings.warn(f"{refused} of {table.height} rows were not scored: see `problem`.", stacklevel=2)
    return table


def audit(
    by: str | Sequence[str] = (),
    *,
    groups: Any = None,
    predictions: Any = None,
    reference: str | None = None,
    model: str | None = None,
    within: str = "league",
    pooled: bool = False,
    snapshot: Day = None,
    experiment: str | None = None,
    home: Folder = None,
) -> pl.DataFrame:
    """As `fairvalue audit`. `groups` and `predictions` are Polars or pandas frames, or files' paths."""
    from fairvalue_assets.lineage.stored_audit import StoredAudit

    ledger, record = _find("oof_predictions", snapshot, None, experiment, home)
    with _as_file(groups, "groups") as grouped, _as_file(predictions, "predictions") as predicted:
        return StoredAudit(ledger, ledger.ancestors(record)).ask(
            by=[by] if isinstance(by, str) else by,
            groups=grouped,
            predictions=predicted,
            reference=reference,
            model=model,
            within=within,
            pooled=pooled,
        )


def sweep(
    vary: Mapping[str, Sequence[Any]],
    snapshots: Sequence[date | str] = (),
    *,
    home: Folder = None,
    **fixed: Any,
) -> pl.DataFrame:
    """As `fairvalue sweep`. Further keywords are settings for every cell."""
    from fairvalue_assets.experiments import sweep as sweeping

    opened = Home.open(Path(home) if home else None)
    return opened.objects.table(sweeping.sweep(opened, vary, fixed, [*map(_day, snapshots)]).version)


def export(
    folder: Path | str,
    snapshot: Day = None,
    *,
    raw: bool = False,
    experiment: str | None = None,
    home: Folder = None,
) -> list[Path]:
    """As `fairvalue export`. It returns the files."""
    from fairvalue_assets.experiments import export as exporting

    ledger, record = _find("population", snapshot, None, experiment, home)
    return [
        Path(folder, name) for name in exporting.export(ledger, Path(folder), record.snapshot, raw=raw).files
    ]


def _day(day: date | str) -> date:
    return date.fromisoformat(str(day)[:10])


@contextmanager
def _as_file(given: Any, name: str) -> Iterator[Path | None]:
    """So that a frame meets the same reader, and the same checks, as a file."""
    if given is None or isinstance(given, str | Path):
        yield None if given is None else Path(given)
        return
    frame = (
        given if isinstance(given, pl.DataFrame | pl.LazyFrame) else pl.from_pandas(given, include_index=True)
    )
    with TemporaryDirectory() as scratch:
        frame.lazy().collect().write_parquet(path := Path(scratch, f"{name}.parquet"))
        yield path


def _find(
    asset: str, snapshot: Day, run: str | None, experiment: str | None, home: Folder
) -> tuple[Ledger, Record]:
    ledger = open_ledger(experiment, Home.open(Path(home) if home else None))
    record = find_record(ledger, asset, _day(snapshot) if snapshot else None, run)
    if record.simulated:
        warnings.warn(f"{asset} was built on simulated data.", stacklevel=3)
    if not (run or experiment) and record.overrides:
        given = spell_settings({name: record.choices[name] for name in record.overrides})
        warnings.warn(f"{asset} is from a run with {given}, not the home's own settings.", stacklevel=3)
    if not run and (reason := Staleness(ledger).reason(record)):
        warnings.warn(f"{asset} is stale: {reason}.", stacklevel=3)
    return ledger, record
