"""Why a number changed: what moved, the root causes, and the players behind it."""

import json
from typing import Any

from pydantic import BaseModel

from fairvalue_assets.lineage.attribution import RMSE, SIGNED_GAP, scored_players, split_move
from fairvalue_assets.lineage.causes import Cause, root_causes
from fairvalue_assets.lineage.differences import compare
from fairvalue_assets.lineage.lookup import label
from fairvalue_assets.settings import MODEL_NAMES
from fairvalue_assets.store.objects import TABLE
from fairvalue_assets.store.records import Ledger, Record

_MEASURES = {"model_metrics": RMSE, "oof_predictions": RMSE, "fairness_metrics": SIGNED_GAP}
_MOST_CELLS = 100


class Explanation(BaseModel):
    asset: str
    before: str
    after: str
    identical: bool
    rows: dict[str, int]  # added, removed and changed
    changes: list[dict[str, Any]]  # key numbers, which have no `row`, and then cells
    causes: list[Cause]
    attribution: list[dict[str, Any]]  # one a model, Model A first
    notes: list[str]


def explain(ledger: Ledger, before: Record, after: Record) -> Explanation:
    lineages = [ledger.ancestors(before), ledger.ancestors(after)]
    comparable = after.suffix == TABLE and ledger.kept(before) and ledger.kept(after)
    difference = compare(ledger.table(before), ledger.table(after), after.key_columns) if comparable else None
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
        changes=_key_numbers(before, after) + (difference.cells(_MOST_CELLS) if difference else []),
        causes=causes,
        attribution=[] if identical else _attribution(ledger, after.asset, lineages),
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


def _attribution(ledger: Ledger, asset: str, lineages: list[dict[str, Record]]) -> list[dict[str, Any]]:
    if asset not in _MEASURES:
        return []
    needed = [
        "oof_predictions",
        "population",
        "raw_players",
        *["audit_groups"] * (asset == "fairness_metrics"),
    ]
    if not all(name in lineage and ledger.kept(lineage[name]) for lineage in lineages for name in needed):
        return []
    before, after = (scored_players(ledger, lineage) for lineage in lineages)
    return [
        split_move(_MEASURES[asset], before.filter(model=model), after.filter(model=model))
        for model in MODEL_NAMES
        if model in before["model"] and model in after["model"]
        # A gap that was withheld on either side has no move to split.
        if asset != "fairness_metrics" or all(f"signed_gap_{model}" in one[asset].numbers for one in lineages)
    ]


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
