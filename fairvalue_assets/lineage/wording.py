"""An explanation in words that can be pasted into an email."""

from collections.abc import Iterator
from itertools import groupby
from textwrap import shorten
from typing import Any

from fairvalue_assets.lineage.causes import Cause
from fairvalue_assets.lineage.lookup import spell
from fairvalue_assets.lineage.why import Explanation
from fairvalue_assets.terminal import as_lines

_CELLS_SHOWN, _LONGEST_CELL = 8, 90
_PARTS = {
    "left": "players who left the population",
    "entered": "players who entered it",
    "changed_values": "players whose {facts} changed",
    "changed_predictions": "players whose prediction changed",
}


def as_text(explanation: Explanation) -> str:
    heading = [explanation.asset, f"  before: {explanation.before}", f"  after:  {explanation.after}"]
    if explanation.identical:
        return as_lines(*heading, "", "Nothing moved: the two versions are identical.")
    moved = [split for split in explanation.attribution if split["before"] != split["after"]]
    shown = moved or explanation.attribution
    sections = [
        heading,
        explanation.notes,
        ["What moved", *_moves(explanation)],
        ["Why", *_causes(explanation.causes)],
        *(list(_split(split)) for split in shown if split["model"] == shown[0]["model"]),
    ]
    return "\n\n".join(as_lines(*section) for section in sections if section)


def _moves(explanation: Explanation) -> Iterator[str]:
    key_numbers = [change for change in explanation.changes if "row" not in change]
    for change in key_numbers or explanation.changes[:_CELLS_SHOWN]:
        where = "".join(f"{value}, " for value in change.get("row", {}).values())
        by = "" if change["change"] is None else f" ({_number(change['change'], '+')})"
        yield f"  {where}{change['name']}: {_number(change['before'])} → {_number(change['after'])}{by}"
    if explanation.rows:
        yield f"  In the whole table: {_counts(explanation.rows)}."
    elif not explanation.changes:
        yield "  Its content differs; as a document, or with a version pruned, it is not compared row by row."


def _causes(causes: list[Cause]) -> Iterator[str]:
    for path, alike in groupby(causes, key=lambda cause: cause["path"]):
        yield from (line for cause in alike for line in _cause(cause))
        yield f"    Path: {' → '.join(path)}"


def _cause(cause: Cause) -> Iterator[str]:
    kind, name = cause["kind"], cause["name"]
    if kind == "data":
        yield f"  The table {name} changed" + (f": {_counts(cause)}." if "added" in cause else ".")
        yield from (f"      {example}" for example in cause["examples"])
    elif name == "FairValue":
        yield f"  FairValue changed: {cause['before']} → {cause['after']}."
    elif kind == "code":
        yield f"  The code of {name} changed."
    else:
        subject = {"snapshot": "The snapshot date", "set of snapshots": "The set of snapshots"}.get(
            name, f"The {kind} {name}"
        )
        yield f"  {subject} changed: {spell(cause['before'])} → {spell(cause['after'])}."


def _split(split: dict[str, Any]) -> Iterator[str]:
    subject, facts = f"The {split['model']} model's log RMSE", "market value"
    if "group" in split:
        scope = f"{split['scope']}, within {split['within']}s, {split.get('stratum', 'all')}".removesuffix(
            ", all"
        )
        subject = subject.replace("log RMSE", split["metric"].replace("_", " "))
        subject += f" ({split['group']} less {split['reference']}; {scope})"
        facts += f", {split['within']} or group"
    if split["before"] == split["after"]:
        yield f"{subject} did not move."
        return
    yield f"{subject} went from {split['before']:.4f} to {split['after']:.4f} ({split['change']:+.4f})"
    for part, words in _PARTS.items():
        who = words.format(facts=facts)
        yield f"  {split['parts'][part]:+.4f} from {split['players_in_parts'][part]:,} {who}"
    if len(set(split["algorithms"])) > 1:
        yield f"  The selected algorithm changed from {' to '.join(split['algorithms'])}."
    yield f"  {split['changed_fold']:,} of the players who stayed changed fold."
    for who, key in [("players", "name"), ("leagues", "league")]:
        movers = ", ".join(f"{mover[key]} ({mover['change']:+.4f})" for mover in split[who])
        yield f"  The {who} that moved it most: {movers}."
    verdict = "larger than" if split["beyond_noise"] else "within"
    yield f"  The move is {verdict} sampling noise (±{split['noise']:.4f} at 95%)."


def _counts(rows: dict[str, Any]) -> str:
    return f"rows added {rows['added']:,}, removed {rows['removed']:,}, changed {rows['changed']:,}"


def _number(value: Any, sign: str = "") -> str:
    if isinstance(value, float):
        return f"{value:{sign},.0f}" if abs(value) >= 1000 else f"{value:{sign}.4f}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:{sign},}"
    return "missing" if value is None else shorten(str(value), _LONGEST_CELL, placeholder="…")
