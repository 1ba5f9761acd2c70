"""Why a number changed: what moved, the root causes, and the players behind it."""

import json
from collections.abc import Mapping
from typing import Any

import polars as pl
from pydantic import BaseModel

from fairvalue_assets.errors import UserError
from fairvalue_assets.league_names import spellings
from fairvalue_assets.lineage.causes import Cause, root_causes
from fairvalue_assets.lineage.differences import compare
from fairvalue_assets.lineage.lookup import label, spell_settings
from fairvalue_assets.lineage.names import name_players
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.orchestration.objects import TABLE
from fairvalue_assets.orchestration.records import Ledger, Record

_MOST_CELLS = 100
_LEADING = ("estimate_eur", "estimate", "predicted_log_value")  # their intervals only follow them


class Explanation(BaseModel):
    asset: str
    before: str
    after: str
    identical: bool
    rows: dict[str, int]  # added, removed and changed
    changes: list[dict[str, Any]]  # key numbers, which have no `row`, and then cells
    causes: list[Cause]
    attribution: list[dict[str, Any]]  # one a model or gap, the leading one first
    notes: list[str]
    player: dict[str, Any] | None = None  # if one was asked about
    shares: list[dict[str, Any]] | None = None  # if the causes were isolated


def explain(
    ledger: Ledger, before: Record, after: Record, where: Mapping[str, str] | None = None
) -> Explanation:
    """`where` narrows it to the rows that have those values."""
    where = where or {}
    lineages = [ledger.ancestors(before), ledger.ancestors(after)]
    comparable = after.suffix == TABLE and ledger.kept(before) and ledger.kept(after)
    tables = [picked(ledger.table(record), where) for record in (before, after) if comparable]
    if where and not any(table.height for table in tables):
        raise UserError(f"{after.asset} has no row with {spell_settings(dict(where))}.")
    difference = compare(tables[0], tables[1], after.key_columns) if tables else None
    cells = difference.cells(_MOST_CELLS, _LEADING) if difference else []
    name_players(ledger, lineages[1], cells)
    identical = before.version == after.version
    causes = root_causes(ledger, before, after)
    notes = _notes(ledger, *lineages)
    if not identical and not causes:
        notes.append(
            "No cause is on record: an earlier run was deleted, or a step does not repeat itself exactly."
        )
    return Explanation(
        asset=after.asset,
        before=label(before),
        after=label(after),
        identical=identical,
        rows=difference.counts() if difference else {},
        changes=([] if where else _key_numbers(before, after)) + cells,
        player=_one_player(ledger, before, after, where),
        causes=causes,
        attribution=[] if identical else attribute(ledger, before, after, where),
        notes=notes,
    )


def baseline(ledger: Ledger, record: Record) -> Record | None:
    """What a fresh version is compared with: its snapshot's last one, else the snapshot before."""
    others = ledger.latest_by_snapshot(record.asset, simulated=record.simulated) if record.snapshot else []
    earlier = [other for other in others if str(other.snapshot) < str(record.snapshot)]
    return next(ledger.before(record), None) or next(reversed(earlier), None)


def _key_numbers(before: Record, after: Record) -> list[dict[str, Any]]:
    pairs = {
        name: (before.numbers.get(name), after.numbers.get(name))
        for name in {**after.numbers, **before.numbers}
    }
    return [
        {"name": name, "before": old, "after": new, "change": _subtract(new, old)}
        for name, (old, new) in pairs.items()
        if old != new
    ]


def _subtract(new: Any, old: Any) -> float | None:
    return new - old if isinstance(new, int | float) and isinstance(old, int | float) else None


def attribute(
    ledger: Ledger, before: Record, after: Record, where: Mapping[str, str]
) -> list[dict[str, Any]]:
    from fairvalue_assets.lineage.movers import split_moves  # most commands never need the audit's code

    if not (versions := _with_predictions(ledger, before, after)):
        return []
    try:
        return list(split_moves(after.asset, versions, where))
    except UserError:  # a table behind it has been pruned, or an earlier FairValue did not build it
        return []


def _one_player(
    ledger: Ledger, before: Record, after: Record, where: Mapping[str, str]
) -> dict[str, Any] | None:
    if not ("player_id" in where and (versions := _with_predictions(ledger, before, after))):
        return None
    from fairvalue_assets.lineage.one_player import split_estimate

    return split_estimate(int(where["player_id"]), *versions)


def _with_predictions(ledger: Ledger, *records: Record) -> list[Results]:
    """Return the results around each record, or none unless they all descend from predictions."""
    if not all("oof_predictions" in ledger.ancestors(record) for record in records):
        return []
    return [Results(ledger.of(record), record) for record in records]


def picked(table: pl.DataFrame, where: Mapping[str, str]) -> pl.DataFrame:
    for name in sorted(where.keys() - set(table.columns)):
        raise UserError(f"There is no column {name!r}, only {', '.join(table.columns)}.")
    return table.filter(
        True, *(pl.col(name).cast(pl.String).is_in(spellings(name, value)) for name, value in where.items())
    )


def _notes(ledger: Ledger, before: dict[str, Record], after: dict[str, Record]) -> list[str]:
    rules = [
        json.loads(ledger.table(lineage["population_settings"]).filter(setting="league_rule")["value"].item())
        for lineage in (before, after)
        if "population_settings" in lineage and ledger.kept(lineage["population_settings"])
    ]
    if len(set(rules)) < 2:
        return []
    return [
        f"Not like for like: leagues come from the `{rules[0]}` rule before and the `{rules[1]}` rule after."
    ]
