"""Why a number changed: what moved, the root causes, and the players behind it."""

import json
from collections.abc import Mapping
from typing import Any

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.causes import root_causes
from fairvalue_assets.lineage.differences import compare
from fairvalue_assets.lineage.explanation import Attribution, EstimateChange, Explanation, NumberChange
from fairvalue_assets.lineage.finished import FinishedRuns
from fairvalue_assets.lineage.lookup import label
from fairvalue_assets.lineage.names import with_names
from fairvalue_assets.lineage.picking import pick_in_both
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.orchestration.objects import TABLE
from fairvalue_assets.orchestration.records import Ledger, Record
from fairvalue_assets.settings import MODEL_NAMES

_MOST_CELLS = 100
_SPLIT_AMONG_PLAYERS = ("group_gaps", "fairness_metrics", "model_metrics", "oof_predictions")


def explain(
    ledger: Ledger,
    before: Record,
    after: Record,
    where: Mapping[str, str] | None = None,
    finished: FinishedRuns | None = None,
) -> Explanation:
    """Return what differs between two versions, and why. `where` narrows it to rows with those values."""
    where = dict(where or {})
    old_lineage, new_lineage = ledger.ancestors(before), ledger.ancestors(after)
    tables = _picked_tables(ledger, before, after, where)
    difference = compare(*tables, after.key_columns) if tables else None
    explanation = Explanation(
        asset=after.asset,
        before=label(before),
        after=label(after),
        identical=before.version == after.version,
        where=where,
        rows=difference.counts() if difference else None,
        key_numbers=[] if where else _changed_key_numbers(before, after),
        cells=with_names(ledger, new_lineage, difference.cells(_MOST_CELLS) if difference else []),
        notes=_not_like_for_like(ledger, old_lineage, new_lineage),
    )
    if not explanation.moved:
        return explanation

    explanation.causes = root_causes(ledger, before, after, _models_behind(after, tables or ()))
    if not explanation.causes:
        explanation.notes.append(
            "No cause is on record: an earlier run was deleted, or a step does not repeat itself exactly."
        )
    try:
        if "player_id" in where:
            explanation.player = _one_player(ledger, before, after, where, finished)
        else:
            explanation.attribution = attribute(ledger, before, after, where, finished)
    except UserError as error:
        explanation.notes.append(f"The move is not split into parts. {error}")
    return explanation


def baseline(ledger: Ledger, record: Record) -> Record | None:
    """Return what a fresh version is compared with: its snapshot's last one, else the snapshot before."""
    return next(ledger.before(record), None) or of_the_snapshot_before(ledger, record)


def of_the_snapshot_before(ledger: Ledger, record: Record) -> Record | None:
    """Return the asset's latest version at the nearest earlier date that still has one."""
    earlier_dates = [day for day in ledger.snapshots() if record.snapshot and day < record.snapshot]
    for day in reversed(earlier_dates):
        alike = (old for old in ledger.records(record.asset, day) if old.simulated == record.simulated)
        if (latest := next(alike, None)) and ledger.kept(latest):
            return latest
    return None


def _picked_tables(
    ledger: Ledger, before: Record, after: Record, where: Mapping[str, str]
) -> tuple[pl.DataFrame, pl.DataFrame] | None:
    """Return each version's chosen rows, or None for a document or a version that has been pruned."""
    if after.suffix == TABLE and ledger.kept(before) and ledger.kept(after):
        fits_as_hashes = pl.selectors.binary().hash().cast(pl.String)  # so that a refit counts as a change
        old, new = (ledger.table(record).with_columns(fits_as_hashes) for record in (before, after))
        return pick_in_both(old, new, after.key_columns, where)
    if where:
        reason = "one of the two versions has been pruned" if after.suffix == TABLE else "it is no table"
        raise UserError(f"Rows of {after.asset} cannot be picked, as {reason}.")
    return None


def _models_behind(record: Record, tables: tuple[pl.DataFrame, ...]) -> set[str]:
    """Return the models whose fits can have moved these rows."""
    is_by_model = "model" in record.key_columns or record.asset == "player_estimates"
    if not (tables and is_by_model and all("model" in table for table in tables)):
        return set(MODEL_NAMES)
    named = {model for table in tables for model in table["model"].unique()}
    sets_two_against_each_other = any(
        "signed_gap_a_minus_b" in table.get_column("metric", default=()) for table in tables
    )
    return named if named <= set(MODEL_NAMES) and not sets_two_against_each_other else set(MODEL_NAMES)


def _changed_key_numbers(before: Record, after: Record) -> list[NumberChange]:
    changes = []
    for name in {**after.numbers, **before.numbers}:
        old, new = before.numbers.get(name), after.numbers.get(name)
        if old != new:
            changes.append(NumberChange(name, old, new, _subtract(new, old)))
    return changes


def _subtract(new: Any, old: Any) -> float | None:
    return new - old if isinstance(new, int | float) and isinstance(old, int | float) else None


def attribute(
    ledger: Ledger,
    before: Record,
    after: Record,
    where: Mapping[str, str],
    finished: FinishedRuns | None = None,
) -> list[Attribution]:
    """Return the move in each of the asset's errors or gaps, split among players. Most assets have none.

    It raises a UserError if the rows picked cannot be split, or a table behind them is gone.
    """
    if after.asset not in _SPLIT_AMONG_PLAYERS or not _descend_from_predictions(ledger, before, after):
        return []
    from fairvalue_assets.lineage.movers import split_moves  # the audit's code is slow to import

    old, new = _results(ledger, before, after, finished)
    return list(split_moves(after.asset, old, new, where))


def _one_player(
    ledger: Ledger, before: Record, after: Record, where: Mapping[str, str], finished: FinishedRuns | None
) -> EstimateChange | None:
    """Return why the held-out estimate of the player whom `where` names has moved."""
    if not _descend_from_predictions(ledger, before, after):
        return None
    from fairvalue_assets.lineage.one_player import split_estimate

    return split_estimate(where, *_results(ledger, before, after, finished))


def _descend_from_predictions(ledger: Ledger, *records: Record) -> bool:
    return all("oof_predictions" in ledger.ancestors(record) for record in records)


def _results(
    ledger: Ledger, before: Record, after: Record, finished: FinishedRuns | None
) -> tuple[Results, Results]:
    """Return the results around each version. Those of this ledger share one reading of its log."""
    finished = finished or FinishedRuns(ledger)

    def around(record: Record) -> Results:
        return Results(
            ledger.of(record), record, finished if record.experiment == ledger.experiment else None
        )

    return around(before), around(after)


def _not_like_for_like(ledger: Ledger, before: dict[str, Record], after: dict[str, Record]) -> list[str]:
    """Return a warning if the two lineages placed players in leagues by different rules."""
    old, new = _league_rule(ledger, before), _league_rule(ledger, after)
    if old is None or new is None or old == new:
        return []
    return [f"Not like for like: leagues come from the `{old}` rule before and the `{new}` rule after."]


def _league_rule(ledger: Ledger, lineage: dict[str, Record]) -> str | None:
    settings = lineage.get("population_settings")
    if settings is None or not ledger.kept(settings):
        return None
    return json.loads(ledger.table(settings).filter(setting="league_rule")["value"].item())
