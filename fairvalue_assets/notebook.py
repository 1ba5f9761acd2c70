"""Stored results, from Python. docs/notebook.md has recipes."""

import inspect
import warnings
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from fairvalue_assets.errors import UserError, explaining_machine_faults
from fairvalue_assets.explanations.shap_objects import as_explanation
from fairvalue_assets.fairness.frames_as_files import as_file, question_of
from fairvalue_assets.features.folds import FOLDS
from fairvalue_assets.lineage.ledgers import open_ledger
from fairvalue_assets.lineage.lookup import about_the_date, find_record, format_settings
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.models.catalogue.tracker import TRACKER
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.orchestration.files import local_path
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.objects import TABLE
from fairvalue_assets.serving.answers import Player, Value
from fairvalue_assets.serving.profile_file import SEASONS, predict_file
from fairvalue_assets.serving.profiles import parse_changes
from fairvalue_assets.serving.served_snapshot import ServedSnapshot
from fairvalue_assets.serving.squads import list_players

if TYPE_CHECKING:
    import optuna
    import shap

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
    """Return an asset's latest table, by default of the newest snapshot, or one run's.

    Warns if it is stale, simulated or from a `--set` run.
    """
    results = _results(asset, snapshot, experiment, home, run)
    if results.record.suffix != TABLE:
        raise UserError(f"{asset} is a document, not a table: open {results.ledger.path(results.record)}.")
    return results.ledger.table(results.record)


def load_model(
    model: str,
    snapshot: Day = None,
    *,
    run: str | None = None,
    experiment: str | None = None,
    home: Folder = None,
) -> ServedModel:
    """Return a served model from the registry. `fairvalue history served_models` lists the runs."""
    registry = load("served_models", snapshot, run=run, experiment=experiment, home=home)
    return ServedModel.load(_rows_of(model, registry).row(0, named=True))


@explaining_machine_faults()
def shap_explanation(
    model: str,
    snapshot: Day = None,
    *,
    run: str | None = None,
    experiment: str | None = None,
    home: Folder = None,
) -> "shap.Explanation":
    """Return a served model's or the tracker's SHAP values, in log euros, with a row for each player."""
    _require_known(model)
    is_tracker = model == TRACKER.name
    results = _results("tracker_shap" if is_tracker else "shap_values", snapshot, experiment, home, run)
    shap_values = _rows_of(model, results.table(results.record.asset))
    features = results.table((TRACKER if is_tracker else MODELS[model]).source.asset)
    if is_tracker:  # its other rows are past valuations, to learn from
        features = features.filter(pl.col("valued_on").is_null())
    return as_explanation(shap_values, features)


@explaining_machine_faults()
def tuning_study(
    model: str,
    snapshot: Day = None,
    fold: int = 0,
    *,
    algorithm: str | None = None,
    run: str | None = None,
    experiment: str | None = None,
    home: Folder = None,
) -> "optuna.Study":
    """Return the search inside one of a model's folds. Name the `algorithm` if several have one."""
    from fairvalue_assets.models.studies import study_of_fold

    _require_known(model)
    if model == TRACKER.name:
        raise UserError("The tracker is not tuned: its parameters are fixed.")
    if fold not in range(FOLDS):
        raise UserError(f"The folds are numbered 0 to {FOLDS - 1}, not {fold!r}.")
    results = _results(f"cv_models_{model}", snapshot, experiment, home, run)
    training_rows = results.optional(f"training_rows_{model}")  # release 0.1.0 stored none
    return study_of_fold(model, fold, algorithm, results.table(f"cv_models_{model}"), training_rows)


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
    """Return what `fairvalue player` shows. Further keywords are inputs to change, as in `goals=30`."""
    served = ServedSnapshot(_results("served_models", snapshot, experiment, home))
    _warn_if_old(served)
    return served.player(served.directory.identify(str(name))[0], model, parse_changes(what_if))


@explaining_machine_faults()
def players(
    club: str | int | None = None,
    league: str | None = None,
    *,
    movers: bool = False,
    model: str | None = None,
    snapshot: Day = None,
    experiment: str | None = None,
    home: Folder = None,
) -> pl.DataFrame:
    """Return the table of `fairvalue players`, with no limit on its rows."""
    served = ServedSnapshot(_results("served_models", snapshot, experiment, home))
    _warn_if_old(served)
    found = list_players(served.directory, None if club is None else str(club), league, movers=movers)
    return served.with_caveats(served.with_blind_estimates(found, model))


@explaining_machine_faults()
def player_history(
    name: str | int,
    snapshot: Day = None,
    *,
    model: str | None = None,
    experiment: str | None = None,
    home: Folder = None,
) -> pl.DataFrame:
    """Return the table of `fairvalue player --history`."""
    served = ServedSnapshot(_results("served_models", snapshot, experiment, home))
    player_id, _ = served.directory.identify(str(name))
    if note := served.history(player_id, model).note:
        _warn(note)
    return served.with_caveats(served.moments(player_id, model))


@explaining_machine_faults()
def predict(
    profiles: Any,
    snapshot: Day = None,
    *,
    model: str | None = None,
    seasons: int = SEASONS,
    experiment: str | None = None,
    home: Folder = None,
) -> pl.DataFrame:
    """Return `fairvalue predict`'s table, for a path or a frame. Warns if a row has a `problem`."""
    served = ServedSnapshot(_results("served_models", snapshot, experiment, home))
    with as_file(profiles, "profiles") as path:
        if path is None:
            raise UserError("Give the profiles as a frame, or as a file's path.")
        table = predict_file(served, path, model, seasons)
    if refused := table["problem"].count():
        _warn(f"{refused} of {table.height} rows were not scored: see `problem`.")
    return table


@explaining_machine_faults()
def audit(
    by: str | Sequence[str] = (),
    *,
    groups: Any = None,
    controls: Any = (),
    predictions: Any = None,
    reference: str | None = None,
    model: str | None = None,
    within: str = "league",
    pooled: bool = False,
    split: str | None = None,
    decompose: bool = False,
    rows: Path | str | None = None,
    snapshot: Day = None,
    experiment: str | None = None,
    home: Folder = None,
) -> pl.DataFrame:
    """Return `fairvalue audit`'s table. `groups` and `predictions` are frames, or files' paths.

    `controls` is one of those, a list of them, or a dict of frames by their blocks' names.
    """
    from fairvalue_assets.fairness.regression_rows import write_rows
    from fairvalue_assets.fairness.stored_audit import StoredAudit

    results = _results("oof_predictions", snapshot, experiment, home)
    options = {"reference": reference, "model": model, "within": within, "pooled": pooled, "split": split}
    with question_of(by, groups, controls, predictions, decompose=decompose, **options) as question:
        answer = StoredAudit(results).ask(question)
    table = answer.table()
    if rows:
        write_rows(answer.rows(), Path(rows))
    return table


@explaining_machine_faults()
def sweep(
    vary: Mapping[str, Sequence[Any]],
    snapshots: Sequence[date | str] = (),
    *,
    question: Mapping[str, Any] | None = None,
    home: Folder = None,
    **fixed: Any,
) -> pl.DataFrame:
    """Run `fairvalue sweep`, and return its table. Further keywords are settings for every cell.

    `question` holds keywords of `audit`, whose premiums the rows then give.
    """
    from fairvalue_assets.lineage.experiments import sweep as sweeping

    opened = Home.open(home)
    with question_of(**question) if question else nullcontext() as asked:
        record = sweeping.sweep(opened, vary, fixed, [*map(_day, snapshots)], question=asked)
    return opened.objects.table(record.version)


@explaining_machine_faults()
def export(
    folder: Path | str,
    snapshot: Day = None,
    *,
    raw: bool = False,
    select: Sequence[str] = (),
    experiment: str | None = None,
    home: Folder = None,
) -> list[Path]:
    """Run `fairvalue export`, and return the files that it wrote."""
    from fairvalue_assets.lineage.experiments import export as exporting

    results, folder = _results("population", snapshot, experiment, home), local_path(folder)
    manifest = exporting.export(
        results, folder, raw=raw, selection=[select] if isinstance(select, str) else select
    )
    return [folder / name for name in manifest.files]


def _day(day: date | str) -> date:
    try:
        return date.fromisoformat(str(day)[:10])
    except ValueError:
        raise UserError(f"A snapshot is a date such as 2024-06-12, not {day!r}.") from None


def _require_known(model: str) -> None:
    known = [*MODELS, TRACKER.name]
    if model not in known:
        raise UserError(f"There is no model {model!r}, only {', '.join(known)}.")


def _rows_of(model: str, table: pl.DataFrame) -> pl.DataFrame:
    """Return one model's rows of a stored table, which must have some."""
    if model not in table["model"]:
        others = ", ".join(table["model"].unique(maintain_order=True))
        raise UserError(f"That version has no model {model!r}" + (f", only {others}." if others else "."))
    return table.filter(model=model)


def _results(
    asset: str, snapshot: Day, experiment: str | None, home: Folder, run: str | None = None
) -> Results:
    """Return the results around an asset, and warn of whatever could mislead in them."""
    ledger, day = open_ledger(experiment, Home.open(home)), _day(snapshot) if snapshot else None
    results = (
        Results(ledger, find_record(ledger, asset, day, run)) if run else Results.open(ledger, asset, day)
    )
    record = results.record
    if record.simulated:
        _warn(f"{asset} was built on simulated data.")
    if run:  # whoever names a run knows that it may be old
        return results
    if results.built_later:
        _warn(f"{about_the_date(record, results.built_later)} `snapshot=` chooses.")
    if record.overrides and not experiment:
        given = format_settings({name: record.choices[name] for name in record.overrides})
        _warn(f"{asset} is from a run with {given}, not the home's own settings.")
    if reason := results.stale_because():
        _warn(f"{asset} is stale: {reason}.")
    return results


def _warn_if_old(served: ServedSnapshot) -> None:
    """Invented data has no age, and has had its own warning."""
    if served.origin.release_age and not served.origin.simulated:
        _warn(served.origin.release_age)


def _warn(message: str) -> None:
    """Warn at the user's own line, however deep in this module the call is."""
    modules = [frame.frame.f_globals.get("__name__") for frame in inspect.stack(context=0)]
    depth = next(depth for depth, name in enumerate(modules) if name not in (__name__, "contextlib"))
    warnings.warn(message, stacklevel=depth + 1)
