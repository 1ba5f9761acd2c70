"""Stored results, from Python."""

import inspect
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from fairvalue_assets.errors import UserError, explaining_machine_faults
from fairvalue_assets.lineage.ledgers import open_ledger
from fairvalue_assets.lineage.lookup import about_the_date, find_record, spell_settings
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.orchestration.files import local_path
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.objects import TABLE
from fairvalue_assets.serving.answers import Player, Value
from fairvalue_assets.serving.history import moments_of
from fairvalue_assets.serving.profile_file import predict_file
from fairvalue_assets.serving.profiles import parse_changes
from fairvalue_assets.serving.served_snapshot import ServedSnapshot
from fairvalue_assets.serving.squads import choose

Day = date | str | None
Folder = Path | str | None


@explaining_machine_faults()
def load(
    asset: str,
    snapshot: Day = None,
    *,
    run: str | None = None,
    experiment: str | None = None,
    home: Folder = None,
) -> pl.DataFrame:
    """An asset's latest table, by default of the newest snapshot, or one run's.

    Warns if it is stale, simulated or from a `--set` run.
    """
    if run:
        ledger = open_ledger(experiment, Home.open(home))
        record = find_record(ledger, asset, _day(snapshot) if snapshot else None, run)
        if record.simulated:
            _warn(f"{asset} was built on simulated data.")
    else:
        results = _results(asset, snapshot, experiment, home)
        ledger, record = results.ledger, results.record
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


@explaining_machine_faults()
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
    served = ServedSnapshot(_results("served_models", snapshot, experiment, home))
    _warn_if_old(served)
    return served.player(served.directory.identify(str(name))[0], model, parse_changes(what_if))


@explaining_machine_faults()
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
    served = ServedSnapshot(_results("served_models", snapshot, experiment, home))
    _warn_if_old(served)
    return served.marked(choose(served.directory, None if club is None else str(club), league, movers=movers))


@explaining_machine_faults()
def player_history(
    name: str | int, snapshot: Day = None, *, experiment: str | None = None, home: Folder = None
) -> pl.DataFrame:
    """As `fairvalue player --history`."""
    served = ServedSnapshot(_results("served_models", snapshot, experiment, home))
    player_id, _ = served.directory.identify(str(name))
    if note := served.history(player_id).note:
        _warn(note)
    return served.marked(moments_of(served.directory, player_id))


@explaining_machine_faults()
def predict(
    profiles: Any,
    snapshot: Day = None,
    *,
    model: str | None = None,
    experiment: str | None = None,
    home: Folder = None,
) -> pl.DataFrame:
    """As `fairvalue predict`, for a path or a Polars or pandas frame. Warns if a row has a `problem`."""
    served = ServedSnapshot(_results("served_models", snapshot, experiment, home))
    with _as_file(profiles, "profiles") as path:
        if path is None:
            raise UserError("Give the profiles as a frame, or as a file's path.")
        table = predict_file(served, path, model)
    if refused := table["problem"].count():
        _warn(f"{refused} of {table.height} rows were not scored: see `problem`.")
    return table


@explaining_machine_faults()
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
    from fairvalue_assets.fairness.stored_audit import StoredAudit

    results = _results("oof_predictions", snapshot, experiment, home)
    with _as_file(groups, "groups") as grouped, _as_file(predictions, "predictions") as predicted:
        return StoredAudit(results).ask(
            by=[by] if isinstance(by, str) else by,
            groups=grouped,
            predictions=predicted,
            reference=reference,
            model=model,
            within=within,
            pooled=pooled,
        )


@explaining_machine_faults()
def sweep(
    vary: Mapping[str, Sequence[Any]],
    snapshots: Sequence[date | str] = (),
    *,
    home: Folder = None,
    **fixed: Any,
) -> pl.DataFrame:
    """As `fairvalue sweep`. Further keywords are settings for every cell."""
    from fairvalue_assets.lineage.experiments import sweep as sweeping

    opened = Home.open(home)
    return opened.objects.table(sweeping.sweep(opened, vary, fixed, [*map(_day, snapshots)]).version)


@explaining_machine_faults()
def export(
    folder: Path | str,
    snapshot: Day = None,
    *,
    raw: bool = False,
    experiment: str | None = None,
    home: Folder = None,
) -> list[Path]:
    """As `fairvalue export`. It returns the files."""
    from fairvalue_assets.lineage.experiments import export as exporting

    results, folder = _results("population", snapshot, experiment, home), local_path(folder)
    manifest = exporting.export(results, folder, raw=raw)
    return [folder / name for name in manifest.files]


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


def _results(asset: str, snapshot: Day, experiment: str | None, home: Folder) -> Results:
    ledger = open_ledger(experiment, Home.open(home))
    results = Results.open(ledger, asset, _day(snapshot) if snapshot else None)
    record = results.record
    if record.simulated:
        _warn(f"{asset} was built on simulated data.")
    if results.built_later:
        _warn(f"{about_the_date(record, results.built_later)} `snapshot=` chooses.")
    if record.overrides and not experiment:
        given = spell_settings({name: record.choices[name] for name in record.overrides})
        _warn(f"{asset} is from a run with {given}, not the home's own settings.")
    if reason := results.stale_because():
        _warn(f"{asset} is stale: {reason}.")
    return results


def _warn_if_old(served: ServedSnapshot) -> None:
    """Invented data has no age, and has had its own warning."""
    if served.origin.release_age and not served.origin.simulated:
        _warn(served.origin.release_age)


def _warn(message: str) -> None:
    """At the user's own line, however deep in this module."""
    modules = [frame.frame.f_globals.get("__name__") for frame in inspect.stack(context=0)]
    depth = next(depth for depth, name in enumerate(modules) if name not in (__name__, "contextlib"))
    warnings.warn(message, stacklevel=depth + 1)
