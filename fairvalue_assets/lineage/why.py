"""Why a number changed: what moved, the root causes, and the players behind it."""

import json
from collections.abc import Mapping
from typing import Any

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.league_names import spellings
from fairvalue_assets.lineage.causes import root_causes
from fairvalue_assets.lineage.differences import Difference, compare
from fairvalue_assets.lineage.explanation import Attribution, EstimateChange, Explanation, NumberChange
from fairvalue_assets.lineage.lookup import format_settings, label
from fairvalue_assets.lineage.names import with_names
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.orchestration.objects import TABLE
from fairvalue_assets.orchestration.records import Ledger, Record

_MOST_CELLS = 100
_LEADING_COLUMNS = ("estimate_eur", "estimate", "predicted_log_value")  # their intervals only follow them


def explain(
    ledger: Ledger, before: Record, after: Record, where: Mapping[str, str] | None = None
) -> Explanation:
    """Return what differs between two versions, and why. `where` narrows it to rows with those values."""
    where = where or {}
    old_lineage, new_lineage = ledger.ancestors(before), ledger.ancestors(after)
    difference = _table_difference(ledger, before, after, where)
    cells = difference.cells(_MOST_CELLS, _LEADING_COLUMNS) if difference else []
    identical = before.version == after.version
    causes = root_causes(ledger, before, after)
    notes = _not_like_for_like(ledger, old_lineage, new_lineage)
    if not identical and not causes:
        notes.append(
            "No cause is on record: an earlier run was deleted, or a step does not repeat itself exactly."
        )
    return Explanation(
        asset=after.asset,
        before=label(before),
        after=label(after),
        identical=identical,
        rows=difference.counts() if difference else None,
        key_numbers=[] if where else _changed_key_numbers(before, after),
        cells=with_names(ledger, new_lineage, cells),
        player=_one_player(ledger, before, after, where),
        causes=causes,
        attribution=[] if identical else attribute(ledger, before, after, where),
        notes=notes,
    )


def baseline(ledger: Ledger, record: Record) -> Record | None:
    """Return what a fresh version is compared with: its snapshot's last one, else the snapshot before."""
    if last_version := next(ledger.before(record), None):
        return last_version
    if record.snapshot is None:
        return None
    oldest_first = ledger.latest_by_snapshot(record.asset, simulated=record.simulated)
    earlier = [other for other in oldest_first if other.snapshot and other.snapshot < record.snapshot]
    return earlier[-1] if earlier else None


def rows_where(table: pl.DataFrame, where: Mapping[str, str]) -> pl.DataFrame:
    """Return the rows that have these values, as a user typed them."""
    if unknown := where.keys() - set(table.columns):
        raise UserError(f"There is no column {min(unknown)!r}, only {', '.join(table.columns)}.")
    for name, value in where.items():
        table = table.filter(pl.col(name).cast(pl.String).is_in(spellings(name, value)))
    return table


def _table_difference(
    ledger: Ledger, before: Record, after: Record, where: Mapping[str, str]
) -> Difference | None:
    """Return how the chosen rows differ, or None for a document or a version that has been pruned."""
    difference, has_rows = None, False
    if after.suffix == TABLE and ledger.kept(before) and ledger.kept(after):
        old_rows, new_rows = rows_where(ledger.table(before), where), rows_where(ledger.table(after), where)
        has_rows = old_rows.height > 0 or new_rows.height > 0
        difference = compare(old_rows, new_rows, after.key_columns)
    if where and not has_rows:
        raise UserError(f"{after.asset} has no row with {format_settings(dict(where))}.")
    return difference


def _changed_key_numbers(before: Record, after: Record) -> list[NumberChange]:
    changes = []
    for name in {**after.numbers, **before.numbers}:
        old, new = before.numbers.get(name), after.numbers.get(name)
        if old != new:
            changes.append(NumberChange(name, old, new, _subtract(new, old)))
    return changes


def _subtract(new: Any, old: Any) -> float | None:
    return new - old if isinstance(new, int | float) and isinstance(old, int | float) else None


def attribute(ledger: Ledger, before: Record, after: Record, where: Mapping[str, str]) -> list[Attribution]:
    """Return the move in each of the asset's errors or gaps, split among players. Most assets have none."""
    from fairvalue_assets.lineage.movers import split_moves  # most commands never need the audit's code

    if not _descend_from_predictions(ledger, before, after):
        return []
    try:
        return list(split_moves(after.asset, _results(ledger, before), _results(ledger, after), where))
    except UserError:  # a table behind it has been pruned, or an earlier FairValue did not build it
        return []


def _one_player(
    ledger: Ledger, before: Record, after: Record, where: Mapping[str, str]
) -> EstimateChange | None:
    """Return why one player's estimate moved, if `where` names a player."""
    if "player_id" not in where or not _descend_from_predictions(ledger, before, after):
        return None
    from fairvalue_assets.lineage.one_player import split_estimate

    return split_estimate(int(where["player_id"]), _results(ledger, before), _results(ledger, after))


def _descend_from_predictions(ledger: Ledger, *records: Record) -> bool:
    return all("oof_predictions" in ledger.ancestors(record) for record in records)


def _results(ledger: Ledger, record: Record) -> Results:
    return Results(ledger.of(record), record)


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
